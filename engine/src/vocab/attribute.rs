//! The attributes.

/// What follows an attribute's keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrPayload {
    None,
    Type,
    /// A number, packed as bitcode packs it.
    Int,
    Range,
    RangeList,
    /// A key and a value, both strings.
    Text,
}

bitflags::bitflags! {
    /// Where an attribute may stand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AttrPlaces: u8 {
        const FN = 1;
        const PARAM = 2;
        const RET = 4;
    }
}

macro_rules! attributes {
    ($($variant:ident = $code:literal $text:literal $payload:ident [$($place:ident)*] $help:literal,)*) => {
        keywords! {
            /// An attribute's keyword, numbered as in bitcode and declared in the order that LLVM prints.
            pub enum AttrKind {
                $(#[doc = $help] $variant = $code $text,)*
            }
        }

        impl AttrKind {
            #[inline]
            pub const fn payload(self) -> AttrPayload {
                match self {
                    $(Self::$variant => AttrPayload::$payload,)*
                }
            }

            #[inline]
            pub const fn places(self) -> AttrPlaces {
                match self {
                    $(Self::$variant => AttrPlaces::empty()$(.union(AttrPlaces::$place))*,)*
                }
            }

            /// Its place in printed order.
            #[inline]
            pub const fn rank(self) -> u8 {
                enum Rank { $($variant,)* }
                match self {
                    $(Self::$variant => Rank::$variant as u8,)*
                }
            }

            /// One line on what it means.
            pub const fn help(self) -> &'static str {
                match self {
                    $(Self::$variant => $help,)*
                }
            }
        }
    };
}

attributes! {
    AllocAlign = 80 "allocalign" None [PARAM] "gives the alignment that this allocator's result has",
    AllocPtr = 81 "allocptr" None [PARAM] "is the block that this allocator frees or resizes",
    AlwaysInline = 2 "alwaysinline" None [FN] "is inlined wherever that is possible",
    Builtin = 35 "builtin" None [FN] "may be treated as the library function it names, despite nobuiltin",
    Cold = 36 "cold" None [FN] "is rarely called",
    Convergent = 43 "convergent" None [FN] "must not be made to depend on further control flow",
    CoroOnlyDestroyWhenComplete = 90 "coro_only_destroy_when_complete" None [FN] "is a coroutine destroyed only once finished",
    CoroElideSafe = 98 "coro_elide_safe" None [FN] "starts a coroutine whose frame may live in the caller's",
    DeadOnReturn = 103 "dead_on_return" None [PARAM] "points to memory that the caller does not read after the call",
    DeadOnUnwind = 91 "dead_on_unwind" None [PARAM] "points to memory that nobody reads if the call unwinds",
    DisableSanitizerInstrumentation = 78 "disable_sanitizer_instrumentation" None [FN] "is skipped by every sanitizer",
    FnRetThunkExtern = 84 "fn_ret_thunk_extern" None [FN] "returns by jumping to an external thunk",
    Hot = 72 "hot" None [FN] "is called often",
    HybridPatchable = 95 "hybrid_patchable" None [FN] "can be patched at run time on ARM64EC",
    ImmArg = 60 "immarg" None [PARAM] "must be a literal constant",
    InReg = 5 "inreg" None [PARAM RET] "is passed in a register, as the target sees fit",
    InlineHint = 4 "inlinehint" None [FN] "was marked inline in the source",
    JumpTable = 40 "jumptable" None [FN] "has its address taken through a jump table",
    MinSize = 6 "minsize" None [FN] "is made as small as possible, at any cost in speed",
    MustProgress = 70 "mustprogress" None [FN] "returns, unwinds or has a visible effect in the end",
    Naked = 7 "naked" None [FN] "gets no prologue or epilogue",
    Nest = 8 "nest" None [PARAM] "is the static chain that a trampoline supplies",
    NoAlias = 9 "noalias" None [PARAM RET] "is the only way to the memory that it reaches",
    NoBuiltin = 10 "nobuiltin" None [FN] "is not treated as the library function it names",
    NoCallback = 71 "nocallback" None [FN] "never calls back into this module",
    NoCfCheck = 56 "nocf_check" None [FN] "is exempt from control-flow protection",
    NoCreateUndefOrPoison = 105 "nocreateundeforpoison" None [FN] "gives undef or poison only if an argument is",
    NoDivergenceSource = 100 "nodivergencesource" None [FN] "gives all threads the same result for the same arguments",
    NoDuplicate = 12 "noduplicate" None [FN] "has calls that must not be copied",
    NoExt = 99 "noext" None [PARAM RET] "is deliberately not widened to a register",
    NoFree = 62 "nofree" None [FN PARAM] "frees no memory that existed before the call",
    NoImplicitFloat = 13 "noimplicitfloat" None [FN] "uses float and vector registers only where the code does",
    NoInline = 14 "noinline" None [FN] "is never inlined",
    NoMerge = 66 "nomerge" None [FN] "has calls that must not be merged with each other",
    NoProfile = 73 "noprofile" None [FN] "gets no profiling code",
    NoRecurse = 48 "norecurse" None [FN] "never calls itself, directly or not",
    NoRedZone = 16 "noredzone" None [FN] "does not use the area below the stack pointer",
    NoReturn = 17 "noreturn" None [FN] "never returns normally",
    NoSanitizeBounds = 79 "nosanitize_bounds" None [FN] "gets no bounds checks",
    NoSanitizeCoverage = 76 "nosanitize_coverage" None [FN] "gets no coverage counters",
    NoSync = 63 "nosync" None [FN] "does not synchronise with other threads",
    NoUndef = 68 "noundef" None [PARAM RET] "is neither undef nor poison, or behaviour is undefined",
    NoUnwind = 18 "nounwind" None [FN] "never throws an exception",
    NonLazyBind = 15 "nonlazybind" None [FN] "is bound when the program loads, not at the first call",
    NonNull = 39 "nonnull" None [PARAM RET] "is not null, or it is poison",
    NullPointerIsValid = 67 "null_pointer_is_valid" None [FN] "may read and write through a null pointer",
    OptForFuzzing = 57 "optforfuzzing" None [FN] "keeps its branches, so that a fuzzer sees them",
    OptDebug = 88 "optdebug" None [FN] "is optimised only in ways that keep it debuggable",
    OptSize = 19 "optsize" None [FN] "is optimised for size",
    OptNone = 37 "optnone" None [FN] "is left alone by optimisations",
    PresplitCoroutine = 83 "presplitcoroutine" None [FN] "is a coroutine not yet split at its suspension points",
    ReadNone = 20 "readnone" None [PARAM] "is neither read nor written through",
    ReadOnly = 21 "readonly" None [PARAM] "is not written through",
    Returned = 22 "returned" None [PARAM] "is what the function returns",
    ReturnsTwice = 23 "returns_twice" None [FN] "may return more than once, like setjmp",
    SignExt = 24 "signext" None [PARAM RET] "is widened to a register with its sign",
    SafeStack = 44 "safestack" None [FN] "keeps unsafe objects on a separate stack",
    SanitizeAddress = 30 "sanitize_address" None [FN] "is checked by AddressSanitizer",
    SanitizeAllocToken = 104 "sanitize_alloc_token" None [FN] "passes a token to each allocation",
    SanitizeHwAddress = 55 "sanitize_hwaddress" None [FN] "is checked by HWAddressSanitizer",
    SanitizeMemTag = 64 "sanitize_memtag" None [FN] "is checked by hardware memory tags",
    SanitizeMemory = 32 "sanitize_memory" None [FN] "is checked by MemorySanitizer",
    SanitizeNumericalStability = 93 "sanitize_numerical_stability" None [FN] "is checked for loss of float precision",
    SanitizeRealtime = 96 "sanitize_realtime" None [FN] "is checked for calls that could block",
    SanitizeRealtimeBlocking = 97 "sanitize_realtime_blocking" None [FN] "counts as blocking in real-time code",
    SanitizeThread = 31 "sanitize_thread" None [FN] "is checked by ThreadSanitizer",
    SanitizeType = 101 "sanitize_type" None [FN] "is checked by TypeSanitizer",
    ShadowCallStack = 58 "shadowcallstack" None [FN] "keeps its return address on a second stack",
    SkipProfile = 85 "skipprofile" None [FN] "gets no profiling code, but may be inlined into code that does",
    Speculatable = 53 "speculatable" None [FN] "has no effects and no undefined behaviour, so may be called early",
    SpeculativeLoadHardening = 59 "speculative_load_hardening" None [FN] "is hardened against speculative leaks",
    Ssp = 26 "ssp" None [FN] "gets a stack canary if it has character buffers",
    SspReq = 27 "sspreq" None [FN] "always gets a stack canary",
    SspStrong = 28 "sspstrong" None [FN] "gets a stack canary if it has arrays or slots whose address is taken",
    StrictFp = 54 "strictfp" None [FN] "depends on the rounding mode and float exception flags",
    SwiftAsync = 75 "swiftasync" None [PARAM] "is Swift's async context",
    SwiftError = 47 "swifterror" None [PARAM] "is where Swift passes an error back",
    SwiftSelf = 46 "swiftself" None [PARAM] "is Swift's self",
    WillReturn = 61 "willreturn" None [FN] "comes back to its caller, by returning or unwinding",
    Writable = 89 "writable" None [PARAM] "may be written through, as far as it is dereferenceable",
    WriteOnly = 52 "writeonly" None [PARAM] "is not read through",
    ZeroExt = 34 "zeroext" None [PARAM RET] "is widened to a register with zeros",
    ByRef = 69 "byref" Type [PARAM] "points to an argument that the ABI passes in memory, without a copy",
    ByVal = 3 "byval" Type [PARAM] "points to a value that is copied for the callee",
    ElementType = 77 "elementtype" Type [PARAM] "gives the pointee type to an intrinsic or to assembly",
    InAlloca = 38 "inalloca" Type [PARAM] "points to the outgoing arguments, already on the stack",
    Preallocated = 65 "preallocated" Type [FN PARAM] "points to an argument built in place before the call",
    SRet = 29 "sret" Type [PARAM] "points to where the result goes",
    Align = 1 "align" Int [PARAM RET] "is aligned to this many bytes, or it is poison",
    AllocKind = 82 "allockind" Int [FN] "allocates, resizes or frees memory",
    AllocSize = 51 "allocsize" Int [FN] "returns as many bytes as these arguments multiply to",
    Captures = 102 "captures" Int [PARAM] "lets no more than this of the pointer outlive the call",
    Dereferenceable = 41 "dereferenceable" Int [PARAM RET] "points to at least this many readable bytes",
    DereferenceableOrNull = 42 "dereferenceable_or_null" Int [PARAM RET] "is null or points to this many readable bytes",
    Memory = 86 "memory" Int [FN] "touches memory in no other way than this",
    NoFpClass = 87 "nofpclass" Int [PARAM RET] "is none of these classes of float, or it is poison",
    AlignStack = 25 "alignstack" Int [FN PARAM RET] "is aligned to this many bytes on the stack",
    UwTable = 33 "uwtable" Int [FN] "gets an unwind table even if it cannot throw",
    VScaleRange = 74 "vscale_range" Int [FN] "runs with vscale between these bounds",
    Range = 92 "range" Range [PARAM RET] "lies in this half-open range, or it is poison",
    Initializes = 94 "initializes" RangeList [PARAM] "has these byte ranges written before anything reads them",
    Text = 0 "" Text [FN PARAM RET] "is a key and value that a target or a tool interprets",
}
