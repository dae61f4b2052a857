//! The opcodes.

use crate::ir::Flags;

/// The family of an opcode: those of one shape are written, typed and checked alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Terminator,
    IntBinary,
    FloatBinary,
    Cast,
    DebugRecord,
    Other,
}

macro_rules! opcodes {
    ($($(#[$meta:meta])* $variant:ident = $code:literal $text:literal $shape:ident [$($flag:ident)*] $help:literal,)*) => {
        keywords! {
            /// What an instruction does. Each variant's comment lists its operands; a binary operator has two and a
            /// cast one.
            pub enum Opcode {
                $($(#[$meta])* $variant = $code $text,)*
            }
        }

        impl Opcode {
            #[inline]
            pub const fn shape(self) -> Shape {
                match self {
                    $(Self::$variant => Shape::$shape,)*
                }
            }

            /// The flags that this opcode may carry.
            #[inline]
            pub const fn flags(self) -> Flags {
                match self {
                    $(Self::$variant => Flags::empty()$(.union(Flags::$flag))*,)*
                }
            }

            /// One line on what it does.
            pub const fn help(self) -> &'static str {
                match self {
                    $(Self::$variant => $help,)*
                }
            }
        }
    };
}

opcodes! {
    /// A row of a loaded chunk that holds nothing.
    Erased = 0 "<erased>" Other [] "no longer in the function",
    /// `[]` or `[value]`.
    Ret = 1 "ret" Terminator [] "returns to the caller",
    /// `[target]` or `[condition, if true, if false]`.
    Br = 2 "br" Terminator [] "jumps to a block, or to one of two",
    /// `[value, default, (case, target)...]`.
    Switch = 3 "switch" Terminator [] "jumps to the block whose case equals the value",
    /// `[address, target...]`.
    IndirectBr = 4 "indirectbr" Terminator [] "jumps to a block whose address was taken",
    /// `[argument..., bundle input..., normal, unwind, callee]`.
    Invoke = 5 "invoke" Terminator [] "calls, then goes to one block on return and another on an exception",
    /// `[exception]`.
    Resume = 6 "resume" Terminator [] "carries on unwinding with an exception",
    /// `[]`.
    Unreachable = 7 "unreachable" Terminator [] "promises that control never gets here",
    /// `[pad]` or `[pad, unwind]`.
    CleanupRet = 8 "cleanupret" Terminator [] "ends a cleanup and carries on unwinding",
    /// `[pad, target]`.
    CatchRet = 9 "catchret" Terminator [] "ends a catch handler and goes back to normal flow",
    /// `[parent pad, unwind (if marked), handler...]`.
    CatchSwitch = 10 "catchswitch" Terminator [] "offers an exception to a list of handlers",
    /// `[argument..., bundle input..., default, indirect..., callee]`.
    CallBr = 11 "callbr" Terminator [] "runs inline assembly that may jump to other blocks",
    /// `[value]`.
    FNeg = 12 "fneg" Other [FAST] "flips the sign of a float",
    Add = 13 "add" IntBinary [NUW NSW] "adds integers",
    FAdd = 14 "fadd" FloatBinary [FAST] "adds floats",
    Sub = 15 "sub" IntBinary [NUW NSW] "subtracts integers",
    FSub = 16 "fsub" FloatBinary [FAST] "subtracts floats",
    Mul = 17 "mul" IntBinary [NUW NSW] "multiplies integers",
    FMul = 18 "fmul" FloatBinary [FAST] "multiplies floats",
    UDiv = 19 "udiv" IntBinary [EXACT] "divides unsigned integers",
    SDiv = 20 "sdiv" IntBinary [EXACT] "divides signed integers",
    FDiv = 21 "fdiv" FloatBinary [FAST] "divides floats",
    URem = 22 "urem" IntBinary [] "takes the remainder of an unsigned division",
    SRem = 23 "srem" IntBinary [] "takes the remainder of a signed division",
    FRem = 24 "frem" FloatBinary [FAST] "takes the remainder of a float division",
    Shl = 25 "shl" IntBinary [NUW NSW] "shifts left",
    LShr = 26 "lshr" IntBinary [EXACT] "shifts right, filling with zeros",
    AShr = 27 "ashr" IntBinary [EXACT] "shifts right, filling with the sign",
    And = 28 "and" IntBinary [] "keeps the bits set in both",
    Or = 29 "or" IntBinary [DISJOINT] "keeps the bits set in either",
    Xor = 30 "xor" IntBinary [] "keeps the bits set in exactly one",
    /// `[count]`; the detail's type is what it allocates.
    Alloca = 31 "alloca" Other [INALLOCA SWIFTERROR] "reserves a stack slot until the function returns",
    /// `[pointer]`.
    Load = 32 "load" Other [VOLATILE] "reads memory",
    /// `[value, pointer]`.
    Store = 33 "store" Other [VOLATILE] "writes memory",
    /// `[pointer, index...]`; the detail's type is the source type.
    GetElementPtr = 34 "getelementptr" Other [INBOUNDS NUSW NUW] "offsets a pointer without touching memory",
    /// `[]`.
    Fence = 35 "fence" Other [] "orders memory accesses between threads",
    /// `[pointer, expected, new]`.
    CmpXchg = 36 "cmpxchg" Other [WEAK VOLATILE] "atomically writes memory if it holds an expected value",
    /// `[pointer, value]`.
    AtomicRmw = 37 "atomicrmw" Other [VOLATILE] "atomically reads, changes and writes memory",
    Trunc = 38 "trunc" Cast [NUW NSW] "drops an integer's high bits",
    ZExt = 39 "zext" Cast [NNEG] "widens an integer with zeros",
    SExt = 40 "sext" Cast [] "widens an integer with its sign",
    FpToUi = 41 "fptoui" Cast [] "converts a float to an unsigned integer",
    FpToSi = 42 "fptosi" Cast [] "converts a float to a signed integer",
    UiToFp = 43 "uitofp" Cast [NNEG] "converts an unsigned integer to a float",
    SiToFp = 44 "sitofp" Cast [] "converts a signed integer to a float",
    FpTrunc = 45 "fptrunc" Cast [FAST] "rounds a float to a narrower kind",
    FpExt = 46 "fpext" Cast [FAST] "widens a float",
    PtrToInt = 47 "ptrtoint" Cast [] "turns a pointer into an integer, exposing its provenance",
    PtrToAddr = 48 "ptrtoaddr" Cast [] "takes a pointer's address without its provenance",
    IntToPtr = 49 "inttoptr" Cast [] "turns an integer into a pointer",
    BitCast = 50 "bitcast" Cast [] "reads the same bits as another type",
    AddrSpaceCast = 51 "addrspacecast" Cast [] "moves a pointer to another address space",
    /// `[argument..., parent pad]`.
    CleanupPad = 52 "cleanuppad" Other [] "starts a cleanup that runs during unwinding",
    /// `[argument..., catchswitch]`.
    CatchPad = 53 "catchpad" Other [] "starts a handler, if the exception matches",
    /// `[left, right]`.
    ICmp = 54 "icmp" Other [SAMESIGN] "compares integers or pointers",
    /// `[left, right]`.
    FCmp = 55 "fcmp" Other [FAST] "compares floats",
    /// `[(value, block)...]`.
    Phi = 56 "phi" Other [FAST] "picks the value that belongs to the edge taken",
    /// `[argument..., bundle input..., callee]`; the detail's type is the function type.
    Call = 57 "call" Other [FAST] "calls a function",
    /// `[condition, if true, if false]`.
    Select = 58 "select" Other [FAST] "picks one of two values without branching",
    /// `[list]`.
    VaArg = 59 "va_arg" Other [] "takes the next variadic argument",
    /// `[vector, index]`.
    ExtractElement = 60 "extractelement" Other [] "reads one lane of a vector",
    /// `[vector, element, index]`.
    InsertElement = 61 "insertelement" Other [] "gives a vector with one lane replaced",
    /// `[left, right, mask]`.
    ShuffleVector = 62 "shufflevector" Other [] "builds a vector from the lanes of two",
    /// `[aggregate]`.
    ExtractValue = 63 "extractvalue" Other [] "reads one member of a struct or array value",
    /// `[aggregate, value]`.
    InsertValue = 64 "insertvalue" Other [] "gives a struct or array value with one member replaced",
    /// `[clause...]`; a clause of array type is a filter, any other a catch.
    LandingPad = 65 "landingpad" Other [] "receives an exception from an invoke",
    /// `[value]`.
    Freeze = 66 "freeze" Other [] "turns undef or poison into some fixed value",
    /// `[variable, expression, location...]`.
    DbgValue = 67 "#dbg_value" DebugRecord [] "gives a source variable's value from here on",
    /// `[variable, expression, location]`.
    DbgDeclare = 68 "#dbg_declare" DebugRecord [] "gives the address where a source variable lives",
    /// `[variable, expression, assign id, address, address expression, location...]`.
    DbgAssign = 69 "#dbg_assign" DebugRecord [] "ties a source variable's value to the store that assigns it",
    /// `[label]`.
    DbgLabel = 70 "#dbg_label" DebugRecord [] "marks the place of a source label",
    /// `[variable, expression, location]`.
    DbgDeclareValue = 71 "#dbg_declare_value" DebugRecord [] "gives the value that a source variable always has",
}

impl Opcode {
    #[inline]
    pub const fn is_terminator(self) -> bool {
        matches!(self.shape(), Shape::Terminator)
    }

    /// Debug records are rows among the instructions, but have no result and no effect, and do not keep a value alive.
    #[inline]
    pub const fn is_debug_record(self) -> bool {
        matches!(self.shape(), Shape::DebugRecord)
    }

    #[inline]
    pub const fn is_cast(self) -> bool {
        matches!(self.shape(), Shape::Cast)
    }

    #[inline]
    pub const fn is_binary(self) -> bool {
        matches!(self.shape(), Shape::IntBinary | Shape::FloatBinary)
    }

    /// `call`, `invoke` or `callbr`.
    #[inline]
    pub const fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallBr)
    }

    /// An instruction that unwinding leads to.
    #[inline]
    pub const fn is_exception_pad(self) -> bool {
        matches!(self, Self::LandingPad | Self::CatchSwitch | Self::CatchPad | Self::CleanupPad)
    }
}
