//! The small enumerations of the IR. An empty spelling is the default, which text leaves out.

keywords! {
    /// How `fcmp` (the first sixteen) or `icmp` compares, numbered as in bitcode.
    pub enum Predicate {
        False = 0 "false", Oeq = 1 "oeq", Ogt = 2 "ogt", Oge = 3 "oge", Olt = 4 "olt", Ole = 5 "ole", One = 6 "one",
        Ord = 7 "ord", Uno = 8 "uno", Ueq = 9 "ueq", FloatUgt = 10 "ugt", FloatUge = 11 "uge", FloatUlt = 12 "ult",
        FloatUle = 13 "ule", Une = 14 "une", True = 15 "true",
        Eq = 32 "eq", Ne = 33 "ne", Ugt = 34 "ugt", Uge = 35 "uge", Ult = 36 "ult", Ule = 37 "ule", Sgt = 38 "sgt",
        Sge = 39 "sge", Slt = 40 "slt", Sle = 41 "sle",
    }

    pub enum TailKind {
        None = 0 "", Tail = 1 "tail", MustTail = 2 "musttail", NoTail = 3 "notail",
    }

    /// An atomic ordering, numbered as in bitcode.
    pub enum Ordering {
        NotAtomic = 0 "", Unordered = 1 "unordered", Monotonic = 2 "monotonic", Acquire = 3 "acquire",
        Release = 4 "release", AcqRel = 5 "acq_rel", SeqCst = 6 "seq_cst",
    }

    /// The operation of `atomicrmw`, numbered as in bitcode.
    pub enum RmwOp {
        Xchg = 0 "xchg", Add = 1 "add", Sub = 2 "sub", And = 3 "and", Nand = 4 "nand", Or = 5 "or", Xor = 6 "xor",
        Max = 7 "max", Min = 8 "min", UMax = 9 "umax", UMin = 10 "umin", FAdd = 11 "fadd", FSub = 12 "fsub",
        FMax = 13 "fmax", FMin = 14 "fmin", UIncWrap = 15 "uinc_wrap", UDecWrap = 16 "udec_wrap",
        USubCond = 17 "usub_cond", USubSat = 18 "usub_sat", FMaximum = 19 "fmaximum", FMinimum = 20 "fminimum",
    }

    pub enum FloatKind {
        Half = 0 "half", BFloat = 1 "bfloat", Float = 2 "float", Double = 3 "double", X86Fp80 = 4 "x86_fp80",
        Fp128 = 5 "fp128", PpcFp128 = 6 "ppc_fp128",
    }

    #[derive(Default)]
    pub enum Linkage {
        #[default]
        External = 0 "external", AvailableExternally = 1 "available_externally", LinkOnce = 2 "linkonce",
        LinkOnceOdr = 3 "linkonce_odr", Weak = 4 "weak", WeakOdr = 5 "weak_odr", Appending = 6 "appending",
        Internal = 7 "internal", Private = 8 "private", ExternWeak = 9 "extern_weak", Common = 10 "common",
    }

    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Default = 0 "", Hidden = 1 "hidden", Protected = 2 "protected",
    }

    #[derive(Default)]
    pub enum DllStorage {
        #[default]
        Default = 0 "", Import = 1 "dllimport", Export = 2 "dllexport",
    }

    /// The model in `thread_local(model)`; the general one is written without parentheses.
    #[derive(Default)]
    pub enum ThreadLocal {
        #[default]
        No = 0 "", General = 1 "generaldynamic", LocalDynamic = 2 "localdynamic", InitialExec = 3 "initialexec",
        LocalExec = 4 "localexec",
    }

    #[derive(Default)]
    pub enum UnnamedAddr {
        #[default]
        No = 0 "", Local = 1 "local_unnamed_addr", Global = 2 "unnamed_addr",
    }

    #[derive(Default)]
    pub enum CodeModel {
        #[default]
        Unset = 0 "", Tiny = 1 "tiny", Small = 2 "small", Kernel = 3 "kernel", Medium = 4 "medium", Large = 5 "large",
    }

    /// How the linker chooses between comdats of one name.
    pub enum Selection {
        Any = 0 "any", ExactMatch = 1 "exactmatch", Largest = 2 "largest", NoDeduplicate = 3 "nodeduplicate",
        SameSize = 4 "samesize",
    }

    /// The attachment kinds that LLVM knows, numbered as it does: attachments print in this order.
    pub enum FixedKind {
        Dbg = 0 "dbg", Tbaa = 1 "tbaa", Prof = 2 "prof", FpMath = 3 "fpmath", Range = 4 "range",
        TbaaStruct = 5 "tbaa.struct", InvariantLoad = 6 "invariant.load", AliasScope = 7 "alias.scope",
        NoAlias = 8 "noalias", NonTemporal = 9 "nontemporal", ParallelLoopAccess = 10 "llvm.mem.parallel_loop_access",
        NonNull = 11 "nonnull", Dereferenceable = 12 "dereferenceable",
        DereferenceableOrNull = 13 "dereferenceable_or_null", MakeImplicit = 14 "make.implicit",
        Unpredictable = 15 "unpredictable", InvariantGroup = 16 "invariant.group", Align = 17 "align",
        Loop = 18 "llvm.loop", Type = 19 "type", SectionPrefix = 20 "section_prefix",
        AbsoluteSymbol = 21 "absolute_symbol", Associated = 22 "associated", Callees = 23 "callees",
        IrrLoop = 24 "irr_loop", AccessGroup = 25 "llvm.access.group", Callback = 26 "callback",
        PreserveAccessIndex = 27 "llvm.preserve.access.index", VcallVisibility = 28 "vcall_visibility",
        NoUndef = 29 "noundef", Annotation = 30 "annotation", NoSanitize = 31 "nosanitize",
        FuncSanitize = 32 "func_sanitize", Exclude = 33 "exclude", MemProf = 34 "memprof", CallSite = 35 "callsite",
        KcfiType = 36 "kcfi_type", PcSections = 37 "pcsections", AssignId = 38 "DIAssignID",
        CoroOutsideFrame = 39 "coro.outside.frame", Mmra = 40 "mmra", NoAliasAddrSpace = 41 "noalias.addrspace",
        CalleeType = 42 "callee_type", NoFree = 43 "nofree", Captures = 44 "captures", AllocToken = 45 "alloc_token",
        ImplicitRef = 46 "implicit.ref",
    }
}

impl Predicate {
    pub const FLOAT: &'static [Self] = Self::ALL.split_at(16).0;
    pub const INT: &'static [Self] = Self::ALL.split_at(16).1;

    pub const fn is_float(self) -> bool {
        self as u8 <= Self::True as u8
    }
}

impl FloatKind {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

impl Linkage {
    /// Invisible outside its module.
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }
}
