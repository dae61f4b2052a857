//! Every target-independent intrinsic of LLVM 22, grouped by signature and attributes.

use super::Pattern::*;
use super::{Description, Pattern};
use crate::ir::TypeId;
use crate::vocab::{AttrKind, MemoryEffects, MemoryPlace, ModRef};

const I1: Pattern = Fixed(TypeId::I1);
const I8: Pattern = Fixed(TypeId::I8);
const I16: Pattern = Fixed(TypeId::I16);
const I32: Pattern = Fixed(TypeId::I32);
const I64: Pattern = Fixed(TypeId::I64);
const DOUBLE: Pattern = Fixed(TypeId::DOUBLE);
const PTR: Pattern = Fixed(TypeId::PTR);
const TOKEN: Pattern = Fixed(TypeId::TOKEN);
const METADATA: Pattern = Fixed(TypeId::METADATA);

const ANYWHERE: MemoryEffects = MemoryEffects::UNKNOWN;
const ARGS: MemoryEffects = MemoryEffects::NONE.with(MemoryPlace::Arg, ModRef::ReadWrite);
const HIDDEN: MemoryEffects = MemoryEffects::NONE.with(MemoryPlace::Inaccessible, ModRef::ReadWrite);
const ARGS_OR_HIDDEN: MemoryEffects = ARGS.union(HIDDEN);

/// What most intrinsics promise.
const TAME: &[AttrKind] =
    &[AttrKind::NoCallback, AttrKind::NoFree, AttrKind::NoSync, AttrKind::NoUnwind, AttrKind::WillReturn];
const WILD: &[AttrKind] = &[];

/// A group is `(parameter: attributes, ...) -> (results) attributes; access place, promises [more] { members }`.
macro_rules! intrinsics {
    ($(
        ($($param:ident $(($($param_of:literal),*))? $(: $($param_attr:ident)*)?),*) -> ($($result:expr),*)
        $($result_attr:ident)*; $access:ident $place:ident, $promises:ident [$($attr:ident)*]
        { $($variant:ident $name:literal),* }
    )*) => {
        /// A function that LLVM defines, whatever types it is overloaded on. These numbers are not stored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Intrinsic {
            $($(#[doc = concat!("`llvm.", $name, "`")] $variant,)*)*
        }

        impl Intrinsic {
            pub const ALL: &'static [Self] = &[$($(Self::$variant,)*)*];

            /// The name, without the suffixes of overloaded types.
            pub const fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => concat!("llvm.", $name),)*)*
                }
            }

            pub(super) const fn description(self) -> &'static Description {
                match self {
                    $($(Self::$variant)|* => &const {
                        Description {
                            results: &[$($result),*],
                            params: &[$($param $(($($param_of),*))?),*],
                            result_attrs: &[$(AttrKind::$result_attr),*],
                            param_attrs: &[$(&[$($(AttrKind::$param_attr),*)?]),*],
                            fn_attrs: [$promises, &[$(AttrKind::$attr),*]],
                            memory: $place.intersection(MemoryEffects::everywhere(ModRef::$access)),
                        }
                    },)*
                }
            }
        }
    };
}

intrinsics! {
    (Same(0), I1: ImmArg) -> (AnyInt); None ANYWHERE, TAME [Speculatable] { Abs "abs", Ctlz "ctlz", Cttz "cttz" }
    (Same(0)) -> (AnyFloat); None ANYWHERE, TAME [Speculatable]
        { Acos "acos", Asin "asin", Atan "atan", Cosh "cosh", Sinh "sinh", Tan "tan", Tanh "tanh" }
    () -> (AnyPtr); None ANYWHERE, TAME []
        { Addressofreturnaddress "addressofreturnaddress", Sponentry "sponentry", ThreadPointer "thread.pointer" }
    (PTR) -> (PTR); Read ARGS, TAME [] { AdjustTrampoline "adjust.trampoline" }
    (METADATA) -> (AnyInt) NoUndef; None ANYWHERE, TAME [] { AllocTokenId "alloc.token.id" }
    (METADATA) -> (I1) NoUndef; ReadWrite HIDDEN, TAME [] { AllowRuntimeCheck "allow.runtime.check" }
    () -> (I1) NoUndef; ReadWrite HIDDEN, TAME []
        { AllowSanitizeAddress "allow.sanitize.address", AllowSanitizeHwaddress "allow.sanitize.hwaddress",
          AllowSanitizeMemory "allow.sanitize.memory", AllowSanitizeThread "allow.sanitize.thread" }
    (I8: ImmArg) -> (I1) NoUndef; ReadWrite HIDDEN, TAME [] { AllowUbsanCheck "allow.ubsan.check" }
    (Same(0), AnyPtr, Same(1), I32) -> (AnyInt); ReadWrite HIDDEN, TAME [] { Annotation "annotation" }
    (Same(0)) -> (AnyFloat); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { ArithmeticFence "arithmetic.fence", Canonicalize "canonicalize", Ceil "ceil", Cos "cos", Exp "exp",
          Exp10 "exp10", Exp2 "exp2", Fabs "fabs", Floor "floor", Log "log", Log10 "log10", Log2 "log2",
          Nearbyint "nearbyint", Rint "rint", Round "round", Roundeven "roundeven", Sin "sin", Sqrt "sqrt",
          Trunc "trunc" }
    (PTR, I32: ImmArg) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { AsanCheckMemaccess "asan.check.memaccess" }
    (I1: NoUndef) -> (); Write HIDDEN, TAME [] { Assume "assume" }
    (Same(0), Same(0)) -> (AnyFloat); None ANYWHERE, TAME [Speculatable] { Atan2 "atan2" }
    (Same(0)) -> (AnyInt); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { Bitreverse "bitreverse", Bswap "bswap", Ctpop "ctpop" }
    (TOKEN, I32: ImmArg) -> (PTR); ReadWrite ANYWHERE, TAME [] { CallPreallocatedArg "call.preallocated.arg" }
    (I32: ImmArg) -> (TOKEN); ReadWrite ANYWHERE, TAME [] { CallPreallocatedSetup "call.preallocated.setup" }
    (TOKEN) -> (); ReadWrite ANYWHERE, TAME [] { CallPreallocatedTeardown "call.preallocated.teardown" }
    (Same(0)) -> (Any); ReadWrite ANYWHERE, WILD [NoUnwind NoMerge] { CallbrLandingpad "callbr.landingpad" }
    (PTR, PTR) -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { ClearCache "clear_cache", CoroAsyncSizeReplace "coro.async.size.replace", GcRoot "gcroot",
          ObjcArcAnnotationBottomupBbend "objc.arc.annotation.bottomup.bbend",
          ObjcArcAnnotationBottomupBbstart "objc.arc.annotation.bottomup.bbstart",
          ObjcArcAnnotationTopdownBbend "objc.arc.annotation.topdown.bbend",
          ObjcArcAnnotationTopdownBbstart "objc.arc.annotation.topdown.bbstart", ObjcCopyWeak "objc.copyWeak",
          ObjcMoveWeak "objc.moveWeak", ObjcStoreStrong "objc.storeStrong" }
    (Same(0), Same(0)) -> (AnyInt); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { Clmul "clmul", SaddSat "sadd.sat", Smax "smax", Smin "smin", SsubSat "ssub.sat", UaddSat "uadd.sat",
          Umax "umax", Umin "umin", UsubSat "usub.sat" }
    (METADATA) -> (); ReadWrite HIDDEN, TAME [NoDuplicate] { CodeviewAnnotation "codeview.annotation" }
    (I16) -> (AnyFloat); None ANYWHERE, TAME [] { ConvertFromFp16 "convert.from.fp16" }
    (AnyFloat) -> (I16); None ANYWHERE, TAME [] { ConvertToFp16 "convert.to.fp16" }
    (Same(0), Same(0)) -> (AnyFloat); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { Copysign "copysign", Maximum "maximum", Maximumnum "maximumnum", Maxnum "maxnum", Minimum "minimum",
          Minimumnum "minimumnum", Minnum "minnum", Pow "pow" }
    () -> (AnyInt); None ANYWHERE, WILD [NoUnwind] { CoroAlign "coro.align", CoroSize "coro.size" }
    (TOKEN) -> (I1); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroAlloc "coro.alloc" }
    (AnyInt, I32) -> (TOKEN); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroAllocaAlloc "coro.alloca.alloc" }
    (TOKEN) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroAllocaFree "coro.alloca.free" }
    (TOKEN) -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroAllocaGet "coro.alloca.get" }
    (PTR, PTR) -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind]
        { CoroAsyncContextAlloc "coro.async.context.alloc", ObjcInitWeak "objc.initWeak",
          ObjcStoreWeak "objc.storeWeak" }
    (PTR) -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { CoroAsyncContextDealloc "coro.async.context.dealloc", EhSjljFunctioncontext "eh.sjlj.functioncontext",
          ObjcAutoreleasePoolPop "objc.autoreleasePoolPop", ObjcDestroyWeak "objc.destroyWeak",
          ObjcRelease "objc.release" }
    () -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind NoMerge] { CoroAsyncResume "coro.async.resume" }
    (PTR, PTR, PTR) -> (I1); ReadWrite ANYWHERE, WILD [] { CoroAwaitSuspendBool "coro.await.suspend.bool" }
    (PTR, PTR, PTR) -> (); ReadWrite ANYWHERE, WILD []
        { CoroAwaitSuspendHandle "coro.await.suspend.handle", CoroAwaitSuspendVoid "coro.await.suspend.void" }
    (TOKEN, PTR: WriteOnly) -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroBegin "coro.begin" }
    (TOKEN, PTR: WriteOnly, I32) -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind]
        { CoroBeginCustomAbi "coro.begin.custom.abi" }
    (PTR) -> (); ReadWrite ANYWHERE, WILD [] { CoroDestroy "coro.destroy", CoroResume "coro.resume" }
    (PTR: Captures ReadOnly) -> (I1); ReadWrite ARGS, WILD [NoUnwind] { CoroDone "coro.done" }
    (PTR, I1, TOKEN) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroEnd "coro.end" }
    (PTR, I1, Rest) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroEndAsync "coro.end.async" }
    (Rest) -> (TOKEN); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroEndResults "coro.end.results" }
    () -> (PTR); None ANYWHERE, WILD [NoUnwind]
        { CoroFrame "coro.frame", CoroNoop "coro.noop", EhSjljLsda "eh.sjlj.lsda" }
    (TOKEN, PTR: Captures ReadOnly) -> (PTR); Read ARGS, WILD [NoUnwind] { CoroFree "coro.free" }
    (I32, PTR: ReadNone, PTR: Captures ReadOnly, PTR) -> (TOKEN); Read ARGS, TAME [] { CoroId "coro.id" }
    (I32, I32, I32, PTR) -> (TOKEN); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroIdAsync "coro.id.async" }
    (I32, I32, PTR, PTR, PTR, PTR) -> (TOKEN); ReadWrite ANYWHERE, WILD [NoUnwind]
        { CoroIdRetcon "coro.id.retcon", CoroIdRetconOnce "coro.id.retcon.once" }
    () -> (I1); None ANYWHERE, WILD [NoUnwind] { CoroIsInRamp "coro.is_in_ramp" }
    (PTR) -> (PTR); None ANYWHERE, WILD [NoUnwind]
        { CoroPrepareAsync "coro.prepare.async", CoroPrepareRetcon "coro.prepare.retcon" }
    (PTR: Captures, I32, I1) -> (PTR); None ANYWHERE, WILD [NoUnwind] { CoroPromise "coro.promise" }
    (PTR) -> (TOKEN); ReadWrite ANYWHERE, WILD [NoUnwind NoMerge] { CoroSave "coro.save" }
    (PTR: Captures ReadOnly, I8) -> (PTR); Read ARGS, TAME [] { CoroSubfnAddr "coro.subfn.addr" }
    (TOKEN, I1) -> (I8); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroSuspend "coro.suspend" }
    (I32, PTR, PTR, Rest) -> (Any); ReadWrite ANYWHERE, WILD [NoUnwind NoMerge]
        { CoroSuspendAsync "coro.suspend.async" }
    (Rest) -> (Any); ReadWrite ANYWHERE, WILD [NoUnwind] { CoroSuspendRetcon "coro.suspend.retcon" }
    (METADATA, METADATA, METADATA, METADATA, METADATA, METADATA) -> (); None ANYWHERE, TAME [Speculatable]
        { DbgAssign "dbg.assign" }
    (METADATA, METADATA, METADATA) -> (); None ANYWHERE, TAME [Speculatable]
        { DbgDeclare "dbg.declare", DbgValue "dbg.value" }
    (METADATA) -> (); None ANYWHERE, TAME [Speculatable] { DbgLabel "dbg.label" }
    () -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { Debugtrap "debugtrap", EhSjljSetupDispatch "eh.sjlj.setup.dispatch", EhUnwindInit "eh.unwind.init" }
    () -> (); None ANYWHERE, TAME [] { DoNothing "donothing" }
    (I32) -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind] { EhDwarfCfa "eh.dwarf.cfa" }
    (TOKEN) -> (I32); None ANYWHERE, WILD [NoUnwind] { EhExceptioncode "eh.exceptioncode" }
    (TOKEN) -> (AnyPtr); None ANYWHERE, WILD [NoUnwind] { EhExceptionpointer "eh.exceptionpointer" }
    (PTR, PTR) -> (PTR); None ANYWHERE, TAME [] { EhRecoverfp "eh.recoverfp" }
    (I32, PTR) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { EhReturnI32 "eh.return.i32" }
    (I64, PTR) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { EhReturnI64 "eh.return.i64" }
    (I32: ImmArg) -> (); None ANYWHERE, WILD [NoUnwind] { EhSjljCallsite "eh.sjlj.callsite" }
    (PTR) -> (); ReadWrite ANYWHERE, WILD [NoUnwind NoReturn] { EhSjljLongjmp "eh.sjlj.longjmp" }
    (PTR) -> (I32); ReadWrite ANYWHERE, WILD [NoUnwind]
        { EhSjljSetjmp "eh.sjlj.setjmp", ObjcSyncEnter "objc.sync.enter", ObjcSyncExit "objc.sync.exit" }
    (AnyPtr) -> (I32); None ANYWHERE, WILD [NoUnwind] { EhTypeidFor "eh.typeid.for" }
    (Same(0), Same(0)) -> (AnyInt); None ANYWHERE, TAME [] { Expect "expect" }
    (Same(0), Same(0), DOUBLE: ImmArg) -> (AnyInt); None ANYWHERE, TAME []
        { ExpectWithProbability "expect.with.probability" }
    (Same(0), METADATA, METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedAcos "experimental.constrained.acos", ConstrainedAsin "experimental.constrained.asin",
          ConstrainedAtan "experimental.constrained.atan", ConstrainedCos "experimental.constrained.cos",
          ConstrainedCosh "experimental.constrained.cosh", ConstrainedExp "experimental.constrained.exp",
          ConstrainedExp2 "experimental.constrained.exp2", ConstrainedLog "experimental.constrained.log",
          ConstrainedLog10 "experimental.constrained.log10", ConstrainedLog2 "experimental.constrained.log2",
          ConstrainedNearbyint "experimental.constrained.nearbyint", ConstrainedRint "experimental.constrained.rint",
          ConstrainedSin "experimental.constrained.sin", ConstrainedSinh "experimental.constrained.sinh",
          ConstrainedSqrt "experimental.constrained.sqrt", ConstrainedTan "experimental.constrained.tan",
          ConstrainedTanh "experimental.constrained.tanh" }
    (Same(0), Same(0), METADATA, METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedAtan2 "experimental.constrained.atan2", ConstrainedFadd "experimental.constrained.fadd",
          ConstrainedFdiv "experimental.constrained.fdiv", ConstrainedFmul "experimental.constrained.fmul",
          ConstrainedFrem "experimental.constrained.frem", ConstrainedFsub "experimental.constrained.fsub",
          ConstrainedPow "experimental.constrained.pow" }
    (Same(0), METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedCeil "experimental.constrained.ceil", ConstrainedFloor "experimental.constrained.floor",
          ConstrainedRound "experimental.constrained.round", ConstrainedRoundeven "experimental.constrained.roundeven",
          ConstrainedTrunc "experimental.constrained.trunc" }
    (AnyFloat, Same(0), METADATA, METADATA) -> (MaskOf(0)); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedFcmp "experimental.constrained.fcmp", ConstrainedFcmps "experimental.constrained.fcmps" }
    (Same(0), Same(0), Same(0), METADATA, METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedFma "experimental.constrained.fma", ConstrainedFmuladd "experimental.constrained.fmuladd" }
    (AnyFloat, METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedFpext "experimental.constrained.fpext" }
    (AnyFloat, METADATA) -> (AnyInt); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedFptosi "experimental.constrained.fptosi", ConstrainedFptoui "experimental.constrained.fptoui",
          ConstrainedLlround "experimental.constrained.llround", ConstrainedLround "experimental.constrained.lround" }
    (AnyFloat, METADATA, METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedFptrunc "experimental.constrained.fptrunc" }
    (Same(0), AnyInt, METADATA, METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedLdexp "experimental.constrained.ldexp" }
    (AnyFloat, METADATA, METADATA) -> (AnyInt); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedLlrint "experimental.constrained.llrint", ConstrainedLrint "experimental.constrained.lrint" }
    (Same(0), Same(0), METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedMaximum "experimental.constrained.maximum", ConstrainedMaxnum "experimental.constrained.maxnum",
          ConstrainedMinimum "experimental.constrained.minimum", ConstrainedMinnum "experimental.constrained.minnum" }
    (Same(0), I32, METADATA, METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedPowi "experimental.constrained.powi" }
    (AnyInt, METADATA, METADATA) -> (AnyFloat); ReadWrite HIDDEN, TAME [StrictFp]
        { ConstrainedSitofp "experimental.constrained.sitofp", ConstrainedUitofp "experimental.constrained.uitofp" }
    () -> (TOKEN); None ANYWHERE, TAME [Convergent]
        { ConvergenceAnchor "experimental.convergence.anchor", ConvergenceEntry "experimental.convergence.entry",
          ConvergenceLoop "experimental.convergence.loop" }
    (AnyVector, I1: ImmArg) -> (AnyInt); None ANYWHERE, TAME [Speculatable] { CttzElts "experimental.cttz.elts" }
    (Rest) -> (Any); ReadWrite ANYWHERE, WILD [] { Deoptimize "experimental.deoptimize" }
    (AnyPtr: Captures ReadNone) -> (AnyPtr); None ANYWHERE, TAME []
        { GcGetPointerBase "experimental.gc.get.pointer.base" }
    (AnyPtr: Captures ReadNone) -> (I64); None ANYWHERE, TAME []
        { GcGetPointerOffset "experimental.gc.get.pointer.offset" }
    (TOKEN, I32: ImmArg, I32: ImmArg) -> (Any); None ANYWHERE, TAME [] { GcRelocate "experimental.gc.relocate" }
    (TOKEN) -> (Any); None ANYWHERE, TAME [] { GcResult "experimental.gc.result" }
    (I64: ImmArg, I32: ImmArg, AnyPtr, I32: ImmArg, I32: ImmArg, Rest) -> (TOKEN); ReadWrite ANYWHERE, WILD []
        { GcStatepoint "experimental.gc.statepoint" }
    (AnyInt, I32: ImmArg, I1: ImmArg) -> (I32); None ANYWHERE, TAME [Speculatable]
        { GetVectorLength "experimental.get.vector.length" }
    (I1, Rest) -> (); ReadWrite ANYWHERE, WILD [] { Guard "experimental.guard" }
    (AnyPtr: Captures WriteOnly, Any, AnyInt, I1: ImmArg) -> (); Write ARGS, WILD [NoUnwind WillReturn NoFree
    NoCallback]
        { MemsetPattern "experimental.memset.pattern" }
    (METADATA) -> (); ReadWrite HIDDEN, TAME [] { NoAliasScopeDecl "experimental.noalias.scope.decl" }
    (I64: ImmArg, I32: ImmArg, PTR, I32: ImmArg, Rest) -> (Any); ReadWrite ANYWHERE, WILD []
        { Patchpoint "experimental.patchpoint" }
    (I64: ImmArg, I32: ImmArg, PTR, I32: ImmArg, Rest) -> (); ReadWrite ANYWHERE, WILD []
        { PatchpointVoid "experimental.patchpoint.void" }
    (I64: ImmArg, I32: ImmArg, Rest) -> (); ReadWrite ANYWHERE, WILD [WillReturn NoFree NoCallback NoSync]
        { Stackmap "experimental.stackmap" }
    (Same(0), MaskOf(0), Same(0)) -> (AnyVector); None ANYWHERE, TAME []
        { VectorCompress "experimental.vector.compress" }
    (AnyVector, MaskOf(0), LaneOf(0)) -> (LaneOf(0)); None ANYWHERE, TAME [Speculatable]
        { VectorExtractLastActive "experimental.vector.extract.last.active" }
    (AnyVector, AnyInt, MaskOf(0)) -> (); ReadWrite ARGS, TAME []
        { VectorHistogramAdd "experimental.vector.histogram.add",
          VectorHistogramUaddSat "experimental.vector.histogram.uadd.sat",
          VectorHistogramUmax "experimental.vector.histogram.umax",
          VectorHistogramUmin "experimental.vector.histogram.umin" }
    (AnyVector, AnyVector, MaskOf(0)) -> (MaskOf(0)); None ANYWHERE, TAME [Speculatable]
        { VectorMatch "experimental.vector.match" }
    (Same(0), MaskOf(0), I32) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VpReverse "experimental.vp.reverse", VpBitreverse "vp.bitreverse", VpBswap "vp.bswap", VpCeil "vp.ceil",
          VpCtpop "vp.ctpop", VpFabs "vp.fabs", VpFloor "vp.floor", VpFneg "vp.fneg", VpNearbyint "vp.nearbyint",
          VpRint "vp.rint", VpRound "vp.round", VpRoundeven "vp.roundeven", VpRoundtozero "vp.roundtozero",
          VpSqrt "vp.sqrt" }
    (Same(0), Same(0), I32: ImmArg, MaskOf(0), I32, I32) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VpSplice "experimental.vp.splice" }
    (AnyPtr: Captures, AnyInt, MaskOf(0), I32) -> (AnyVector); Read ARGS, TAME []
        { VpStridedLoad "experimental.vp.strided.load" }
    (AnyVector, AnyPtr: Captures, AnyInt, MaskOf(0), I32) -> (); Write ARGS, TAME []
        { VpStridedStore "experimental.vp.strided.store" }
    () -> (I1) NoUndef; ReadWrite HIDDEN, TAME [Speculatable] { WidenableCondition "experimental.widenable.condition" }
    (Rest) -> (); ReadWrite HIDDEN, TAME [] { FakeUse "fake.use", ObjcClangArcNoopUse "objc.clang.arc.noop.use" }
    (Same(0), Same(0), Same(0)) -> (AnyFloat); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { Fma "fma", Fmuladd "fmuladd" }
    (AnyFloat) -> (AnyInt); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { FptosiSat "fptosi.sat", FptouiSat "fptoui.sat", Llrint "llrint", Llround "llround", Lrint "lrint",
          Lround "lround" }
    (AnyFloat, METADATA) -> (AnyFloat); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { FptruncRound "fptrunc.round" }
    (I32: ImmArg) -> (AnyPtr); None ANYWHERE, TAME [] { Frameaddress "frameaddress" }
    (Same(0)) -> (AnyFloat, AnyInt); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison] { Frexp "frexp" }
    (Same(0), Same(0), Same(0)) -> (AnyInt); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { Fshl "fshl", Fshr "fshr" }
    (PTR, PTR) -> (PTR); Read ARGS, WILD [NoUnwind] { GcRead "gcread" }
    (PTR, PTR: Captures, PTR: Captures) -> (); ReadWrite ARGS, WILD [NoUnwind] { GcWrite "gcwrite" }
    (AnyInt, Same(1)) -> (AnyVector); None ANYWHERE, TAME [Speculatable] { GetActiveLaneMask "get.active.lane.mask" }
    () -> (AnyInt); ReadWrite ANYWHERE, TAME [] { GetDynamicAreaOffset "get.dynamic.area.offset" }
    () -> (AnyInt); ReadWrite HIDDEN, TAME [] { GetFpenv "get.fpenv", GetFpmode "get.fpmode" }
    () -> (I32); ReadWrite HIDDEN, TAME [] { GetRounding "get.rounding" }
    (PTR, PTR, I32: ImmArg) -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { HwasanCheckMemaccess "hwasan.check.memaccess",
          HwasanCheckMemaccessShortgranules "hwasan.check.memaccess.shortgranules" }
    (PTR, I32: ImmArg, I64: ImmArg) -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { HwasanCheckMemaccessFixedshadow "hwasan.check.memaccess.fixedshadow",
          HwasanCheckMemaccessShortgranulesFixedshadow "hwasan.check.memaccess.shortgranules.fixedshadow" }
    (Rest) -> (); ReadWrite ANYWHERE, TAME [] { IcallBranchFunnel "icall.branch.funnel", LocalEscape "localescape" }
    (PTR: Captures WriteOnly, PTR: ReadNone, PTR: ReadNone) -> (); ReadWrite ARGS, TAME []
        { InitTrampoline "init.trampoline" }
    (PTR, I64, I32, I32, PTR) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { InstrprofCallsite "instrprof.callsite" }
    (PTR, I64, I32, I32) -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { InstrprofCover "instrprof.cover", InstrprofIncrement "instrprof.increment",
          InstrprofTimestamp "instrprof.timestamp" }
    (PTR, I64, I32, I32, I64) -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { InstrprofIncrementStep "instrprof.increment.step" }
    (PTR, I64, I32) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { InstrprofMcdcParameters "instrprof.mcdc.parameters" }
    (PTR, I64, I32, PTR) -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { InstrprofMcdcTvbitmapUpdate "instrprof.mcdc.tvbitmap.update" }
    (PTR, I64, I64, I32, I32) -> (); ReadWrite ANYWHERE, WILD [NoUnwind]
        { InstrprofValueProfile "instrprof.value.profile" }
    (PTR, I64: ImmArg, AnyPtr: Captures) -> (); ReadWrite ARGS, TAME [] { InvariantEnd "invariant.end" }
    (I64: ImmArg, AnyPtr: Captures) -> (PTR); ReadWrite ARGS, TAME [] { InvariantStart "invariant.start" }
    (Any) -> (I1); None ANYWHERE, TAME [Convergent] { IsConstant "is.constant" }
    (AnyFloat, I32: ImmArg) -> (MaskOf(0)); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { IsFpclass "is.fpclass" }
    (Same(0)) -> (AnyPtr); ReadWrite HIDDEN, TAME [Speculatable] { LaunderInvariantGroup "launder.invariant.group" }
    (Same(0), AnyInt) -> (AnyFloat); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { Ldexp "ldexp", Powi "powi" }
    (AnyPtr: Captures) -> (); ReadWrite ARGS, TAME [] { LifetimeEnd "lifetime.end", LifetimeStart "lifetime.start" }
    (PTR, AnyInt) -> (PTR); Read ARGS, TAME [] { LoadRelative "load.relative" }
    () -> (PTR); None ANYWHERE, TAME [] { Localaddress "localaddress" }
    (PTR, PTR, I32: ImmArg) -> (PTR); None ANYWHERE, TAME [] { LocalRecover "localrecover" }
    (AnyInt) -> (I1); ReadWrite ANYWHERE, TAME [NoDuplicate]
        { LoopDecrement "loop.decrement", TestSetLoopIterations "test.set.loop.iterations" }
    (Same(0), Same(0)) -> (AnyInt); ReadWrite ANYWHERE, TAME [NoDuplicate] { LoopDecrementReg "loop.decrement.reg" }
    (PTR, PTR, I64: ImmArg) -> (AnyVector); None ANYWHERE, TAME []
        { LoopDependenceRawMask "loop.dependence.raw.mask", LoopDependenceWarMask "loop.dependence.war.mask" }
    (AnyVector, PTR: Captures, MaskOf(0)) -> (); Write ARGS, TAME [] { MaskedCompressstore "masked.compressstore" }
    (PTR: Captures, MaskOf(0), Same(0)) -> (AnyVector); Read ANYWHERE, TAME [] { MaskedExpandload "masked.expandload" }
    (PointersLike(0), MaskOf(0), Same(0)) -> (AnyVector); Read ANYWHERE, TAME [] { MaskedGather "masked.gather" }
    (AnyPtr: Captures, MaskOf(0), Same(0)) -> (AnyVector); Read ARGS, TAME [] { MaskedLoad "masked.load" }
    (AnyVector, PointersLike(0), MaskOf(0)) -> (); Write ANYWHERE, TAME [] { MaskedScatter "masked.scatter" }
    (AnyVector, AnyPtr: Captures, MaskOf(0)) -> (); Write ARGS, TAME [] { MaskedStore "masked.store" }
    (PTR: Captures, AnyInt, I1: ImmArg, I32: ImmArg, I32: ImmArg) -> (AnyVector); Read ARGS, TAME []
        { MatrixColumnMajorLoad "matrix.column.major.load" }
    (AnyVector, PTR: Captures WriteOnly, AnyInt, I1: ImmArg, I32: ImmArg, I32: ImmArg) -> (); Write ARGS, TAME []
        { MatrixColumnMajorStore "matrix.column.major.store" }
    (AnyVector, AnyVector, I32: ImmArg, I32: ImmArg, I32: ImmArg) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { MatrixMultiply "matrix.multiply" }
    (Same(0), I32: ImmArg, I32: ImmArg) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { MatrixTranspose "matrix.transpose" }
    (AnyPtr: Captures NoAlias WriteOnly, AnyPtr: Captures NoAlias ReadOnly, AnyInt, I1: ImmArg) -> (); ReadWrite ARGS,
    WILD [NoUnwind WillReturn NoFree NoCallback]
        { Memcpy "memcpy", MemcpyInline "memcpy.inline" }
    (AnyPtr: Captures WriteOnly, AnyPtr: Captures ReadOnly, AnyInt, I32: ImmArg) -> (); ReadWrite ARGS, WILD [NoUnwind
    WillReturn NoSync]
        { MemcpyElementUnorderedAtomic "memcpy.element.unordered.atomic",
          MemmoveElementUnorderedAtomic "memmove.element.unordered.atomic" }
    (AnyPtr: Captures WriteOnly, AnyPtr: Captures ReadOnly, AnyInt, I1: ImmArg) -> (); ReadWrite ARGS, WILD [NoUnwind
    WillReturn NoFree NoCallback]
        { Memmove "memmove" }
    (AnyPtr: Captures WriteOnly, I8, AnyInt, I1: ImmArg) -> (); Write ARGS, WILD [NoUnwind WillReturn NoFree NoCallback]
        { Memset "memset", MemsetInline "memset.inline" }
    (AnyPtr: Captures WriteOnly, I8, AnyInt, I32: ImmArg) -> (); Write ARGS, WILD [NoUnwind WillReturn NoSync]
        { MemsetElementUnorderedAtomic "memset.element.unordered.atomic" }
    (AnyFloat) -> (Same(0), Same(0)); None ANYWHERE, TAME [Speculatable]
        { Modf "modf", Sincos "sincos", Sincospi "sincospi" }
    (PTR: Returned) -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind]
        { ObjcAutorelease "objc.autorelease", ObjcAutoreleaseReturnValue "objc.autoreleaseReturnValue",
          ObjcRetain "objc.retain", ObjcRetainAutorelease "objc.retainAutorelease",
          ObjcRetainAutoreleaseReturnValue "objc.retainAutoreleaseReturnValue",
          ObjcRetainThenAutorelease "objc.retain.autorelease" }
    () -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind]
        { ObjcAutoreleasePoolPush "objc.autoreleasePoolPush", SwiftAsyncContextAddr "swift.async.context.addr" }
    (PTR) -> (PTR); ReadWrite ANYWHERE, WILD [NoUnwind]
        { ObjcClaimAutoreleasedReturnValue "objc.claimAutoreleasedReturnValue", ObjcLoadWeak "objc.loadWeak",
          ObjcLoadWeakRetained "objc.loadWeakRetained",
          ObjcRetainAutoreleasedReturnValue "objc.retainAutoreleasedReturnValue", ObjcRetainBlock "objc.retainBlock",
          ObjcRetainedObject "objc.retainedObject", ObjcUnretainedObject "objc.unretainedObject",
          ObjcUnretainedPointer "objc.unretainedPointer",
          ObjcUnsafeClaimAutoreleasedReturnValue "objc.unsafeClaimAutoreleasedReturnValue" }
    (Rest) -> (); ReadWrite ANYWHERE, WILD [NoUnwind] { ObjcClangArcUse "objc.clang.arc.use" }
    (AnyPtr, I1: ImmArg, I1: ImmArg, I1: ImmArg) -> (AnyInt); None ANYWHERE, TAME [Speculatable]
        { ObjectSize "objectsize" }
    (I32) -> (); ReadWrite ANYWHERE, TAME [] { Pcmarker "pcmarker" }
    (AnyPtr: Captures ReadOnly, I32: ImmArg, I32: ImmArg, I32: ImmArg) -> (); ReadWrite ARGS_OR_HIDDEN, TAME []
        { Prefetch "prefetch" }
    (AnyPtr, I32: ImmArg, I32: ImmArg) -> (AnyPtr); None ANYWHERE, TAME []
        { PreserveArrayAccessIndex "preserve.array.access.index",
          PreserveStructAccessIndex "preserve.struct.access.index" }
    (PTR: ReadNone) -> (PTR); None ANYWHERE, TAME [Speculatable] { PreserveStaticOffset "preserve.static.offset" }
    (AnyPtr, I32: ImmArg) -> (AnyPtr); None ANYWHERE, TAME [] { PreserveUnionAccessIndex "preserve.union.access.index" }
    (Same(0), I64, I1: ImmArg) -> (AnyPtr); None ANYWHERE, TAME [] { ProtectedFieldPtr "protected.field.ptr" }
    (I64, I64, I32, I64) -> (); ReadWrite HIDDEN, TAME [] { PseudoProbe "pseudoprobe" }
    (Same(0), AnyPtr, Same(1), I32, Same(1)) -> (AnyPtr); ReadWrite HIDDEN, TAME [] { PtrAnnotation "ptr.annotation" }
    (I64, I32: ImmArg, I64) -> (I64); None ANYWHERE, WILD [NoUnwind] { PtrauthAuth "ptrauth.auth" }
    (I64, I64) -> (I64); None ANYWHERE, TAME []
        { PtrauthBlend "ptrauth.blend", PtrauthSignGeneric "ptrauth.sign.generic" }
    (I64, I32: ImmArg, I64, I32: ImmArg, I64) -> (I64); None ANYWHERE, WILD [NoUnwind]
        { PtrauthResign "ptrauth.resign" }
    (I64, I32: ImmArg, I64) -> (I64); None ANYWHERE, TAME [] { PtrauthSign "ptrauth.sign" }
    (I64, I32: ImmArg) -> (I64); None ANYWHERE, TAME [] { PtrauthStrip "ptrauth.strip" }
    (Same(0), AnyInt) -> (Any); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison] { Ptrmask "ptrmask" }
    (PTR, METADATA) -> (I1); None ANYWHERE, TAME [Speculatable]
        { PublicTypeTest "public.type.test", TypeTest "type.test" }
    (METADATA) -> (AnyInt); Read ANYWHERE, TAME [] { ReadRegister "read_register" }
    (METADATA) -> (AnyInt); ReadWrite ANYWHERE, WILD [NoUnwind] { ReadVolatileRegister "read_volatile_register" }
    () -> (I64); ReadWrite ANYWHERE, TAME []
        { Readcyclecounter "readcyclecounter", Readsteadycounter "readsteadycounter" }
    (METADATA) -> (); ReadWrite ANYWHERE, TAME [] { RelocNone "reloc.none" }
    () -> (); ReadWrite HIDDEN, TAME []
        { ResetFpenv "reset.fpenv", ResetFpmode "reset.fpmode", SideEffect "sideeffect" }
    (I32: ImmArg) -> (PTR); None ANYWHERE, TAME [] { Returnaddress "returnaddress" }
    (Same(0), Same(0)) -> (AnyInt, MaskOf(0)); None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { SaddWithOverflow "sadd.with.overflow", SmulWithOverflow "smul.with.overflow",
          SsubWithOverflow "ssub.with.overflow", UaddWithOverflow "uadd.with.overflow",
          UmulWithOverflow "umul.with.overflow", UsubWithOverflow "usub.with.overflow" }
    (AnyInt, Same(1)) -> (AnyInt) Range; None ANYWHERE, TAME [Speculatable NoCreateUndefOrPoison]
        { Scmp "scmp", Ucmp "ucmp" }
    (Same(0), Same(0), I32: ImmArg) -> (AnyInt); None ANYWHERE, TAME []
        { SdivFix "sdiv.fix", SdivFixSat "sdiv.fix.sat", UdivFix "udiv.fix", UdivFixSat "udiv.fix.sat" }
    () -> (); None ANYWHERE, WILD [NoUnwind] { SehScopeBegin "seh.scope.begin", SehScopeEnd "seh.scope.end" }
    () -> (); Write ANYWHERE, WILD [NoUnwind WillReturn] { SehTryBegin "seh.try.begin", SehTryEnd "seh.try.end" }
    (AnyInt) -> (); ReadWrite HIDDEN, TAME [] { SetFpenv "set.fpenv", SetFpmode "set.fpmode" }
    (AnyInt) -> (); ReadWrite ANYWHERE, TAME [NoDuplicate] { SetLoopIterations "set.loop.iterations" }
    (I32) -> (); ReadWrite HIDDEN, TAME [] { SetRounding "set.rounding" }
    (Same(0), Same(0), I32: ImmArg) -> (AnyInt); None ANYWHERE, TAME [Speculatable]
        { SmulFix "smul.fix", SmulFixSat "smul.fix.sat", UmulFix "umul.fix", UmulFixSat "umul.fix.sat" }
    (Same(0): Returned) -> (Any); None ANYWHERE, TAME [] { SsaCopy "ssa.copy" }
    (Same(0), Same(0)) -> (AnyInt); None ANYWHERE, TAME [Speculatable] { SshlSat "sshl.sat", UshlSat "ushl.sat" }
    () -> (AnyPtr); ReadWrite ANYWHERE, TAME [] { Stackaddress "stackaddress", StackSave "stacksave" }
    () -> (PTR); ReadWrite ANYWHERE, TAME [] { Stackguard "stackguard" }
    (PTR, PTR) -> (); ReadWrite ANYWHERE, TAME [] { StackProtector "stackprotector" }
    (AnyPtr) -> (); ReadWrite ANYWHERE, TAME [] { StackRestore "stackrestore", VaEnd "va_end", VaStart "va_start" }
    (Same(0)) -> (AnyInt); ReadWrite ANYWHERE, TAME [NoDuplicate] { StartLoopIterations "start.loop.iterations" }
    () -> (AnyVector); None ANYWHERE, TAME [] { Stepvector "stepvector" }
    (Same(0)) -> (AnyPtr); None ANYWHERE, TAME [Speculatable] { StripInvariantGroup "strip.invariant.group" }
    (Same(0)) -> (AnyInt, I1); ReadWrite ANYWHERE, TAME [NoDuplicate]
        { TestStartLoopIterations "test.start.loop.iterations" }
    (Same(0): NonNull) -> (AnyPtr) NonNull; None ANYWHERE, TAME [Speculatable]
        { ThreadlocalAddress "threadlocal.address" }
    () -> (); Write HIDDEN, WILD [NoUnwind NoReturn Cold] { Trap "trap" }
    (PTR, I32, METADATA) -> (PTR, I1); None ANYWHERE, TAME []
        { TypeCheckedLoad "type.checked.load", TypeCheckedLoadRelative "type.checked.load.relative" }
    (I8: ImmArg) -> (); Write HIDDEN, WILD [NoUnwind NoReturn Cold] { Ubsantrap "ubsantrap" }
    (AnyPtr, Same(0)) -> (); ReadWrite ANYWHERE, TAME [] { VaCopy "va_copy" }
    (AnyPtr, AnyPtr, Same(1), I32, Same(1)) -> (); ReadWrite HIDDEN, TAME [] { VarAnnotation "var.annotation" }
    (AnyVector) -> (PartOf(0, 2), PartOf(0, 2)); None ANYWHERE, TAME [Speculatable]
        { VectorDeinterleave2 "vector.deinterleave2" }
    (AnyVector) -> (PartOf(0, 3), PartOf(0, 3), PartOf(0, 3)); None ANYWHERE, TAME [Speculatable]
        { VectorDeinterleave3 "vector.deinterleave3" }
    (AnyVector) -> (PartOf(0, 4), PartOf(0, 4), PartOf(0, 4), PartOf(0, 4)); None ANYWHERE, TAME [Speculatable]
        { VectorDeinterleave4 "vector.deinterleave4" }
    (AnyVector) -> (PartOf(0, 5), PartOf(0, 5), PartOf(0, 5), PartOf(0, 5), PartOf(0, 5)); None ANYWHERE, TAME
    [Speculatable]
        { VectorDeinterleave5 "vector.deinterleave5" }
    (AnyVector) -> (PartOf(0, 6), PartOf(0, 6), PartOf(0, 6), PartOf(0, 6), PartOf(0, 6), PartOf(0, 6)); None ANYWHERE,
    TAME [Speculatable]
        { VectorDeinterleave6 "vector.deinterleave6" }
    (AnyVector) -> (PartOf(0, 7), PartOf(0, 7), PartOf(0, 7), PartOf(0, 7), PartOf(0, 7), PartOf(0, 7), PartOf(0, 7));
    None ANYWHERE, TAME [Speculatable]
        { VectorDeinterleave7 "vector.deinterleave7" }
    (AnyVector) -> (PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8),
    PartOf(0, 8)); None ANYWHERE, TAME [Speculatable]
        { VectorDeinterleave8 "vector.deinterleave8" }
    (AnyVector, I64: ImmArg) -> (AnyVector); None ANYWHERE, TAME [Speculatable] { VectorExtract "vector.extract" }
    (Same(0), AnyVector, I64: ImmArg) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VectorInsert "vector.insert" }
    (PartOf(0, 2), PartOf(0, 2)) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VectorInterleave2 "vector.interleave2" }
    (PartOf(0, 3), PartOf(0, 3), PartOf(0, 3)) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VectorInterleave3 "vector.interleave3" }
    (PartOf(0, 4), PartOf(0, 4), PartOf(0, 4), PartOf(0, 4)) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VectorInterleave4 "vector.interleave4" }
    (PartOf(0, 5), PartOf(0, 5), PartOf(0, 5), PartOf(0, 5), PartOf(0, 5)) -> (AnyVector); None ANYWHERE, TAME
    [Speculatable]
        { VectorInterleave5 "vector.interleave5" }
    (PartOf(0, 6), PartOf(0, 6), PartOf(0, 6), PartOf(0, 6), PartOf(0, 6), PartOf(0, 6)) -> (AnyVector); None ANYWHERE,
    TAME [Speculatable]
        { VectorInterleave6 "vector.interleave6" }
    (PartOf(0, 7), PartOf(0, 7), PartOf(0, 7), PartOf(0, 7), PartOf(0, 7), PartOf(0, 7), PartOf(0, 7)) -> (AnyVector);
    None ANYWHERE, TAME [Speculatable]
        { VectorInterleave7 "vector.interleave7" }
    (PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8), PartOf(0, 8)) ->
    (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VectorInterleave8 "vector.interleave8" }
    (AnyVector, AnyVector) -> (Same(0)); None ANYWHERE, TAME [Speculatable]
        { VectorPartialReduceAdd "vector.partial.reduce.add" }
    (AnyFloat, AnyFloat) -> (Same(0)); None ANYWHERE, TAME [] { VectorPartialReduceFadd "vector.partial.reduce.fadd" }
    (AnyVector) -> (LaneOf(0)); None ANYWHERE, TAME [Speculatable]
        { VectorReduceAdd "vector.reduce.add", VectorReduceAnd "vector.reduce.and",
          VectorReduceFmax "vector.reduce.fmax", VectorReduceFmaximum "vector.reduce.fmaximum",
          VectorReduceFmin "vector.reduce.fmin", VectorReduceFminimum "vector.reduce.fminimum",
          VectorReduceMul "vector.reduce.mul", VectorReduceOr "vector.reduce.or", VectorReduceSmax "vector.reduce.smax",
          VectorReduceSmin "vector.reduce.smin", VectorReduceUmax "vector.reduce.umax",
          VectorReduceUmin "vector.reduce.umin", VectorReduceXor "vector.reduce.xor" }
    (LaneOf(0), AnyVector) -> (LaneOf(0)); None ANYWHERE, TAME [Speculatable]
        { VectorReduceFadd "vector.reduce.fadd", VectorReduceFmul "vector.reduce.fmul" }
    (Same(0)) -> (AnyVector); None ANYWHERE, TAME [Speculatable] { VectorReverse "vector.reverse" }
    (Same(0), Same(0), I32: ImmArg) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VectorSpliceLeft "vector.splice.left", VectorSpliceRight "vector.splice.right" }
    (Same(0), I1, MaskOf(0), I32) -> (AnyVector); None ANYWHERE, TAME [Speculatable] { VpAbs "vp.abs" }
    (Same(0), Same(0), MaskOf(0), I32) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VpAdd "vp.add", VpAnd "vp.and", VpAshr "vp.ashr", VpCopysign "vp.copysign", VpFadd "vp.fadd",
          VpFdiv "vp.fdiv", VpFmul "vp.fmul", VpFrem "vp.frem", VpFsub "vp.fsub", VpLshr "vp.lshr",
          VpMaximum "vp.maximum", VpMaxnum "vp.maxnum", VpMinimum "vp.minimum", VpMinnum "vp.minnum", VpMul "vp.mul",
          VpOr "vp.or", VpSaddSat "vp.sadd.sat", VpShl "vp.shl", VpSmax "vp.smax", VpSmin "vp.smin",
          VpSsubSat "vp.ssub.sat", VpSub "vp.sub", VpUaddSat "vp.uadd.sat", VpUmax "vp.umax", VpUmin "vp.umin",
          VpUsubSat "vp.usub.sat", VpXor "vp.xor" }
    (Same(0), I1: ImmArg, MaskOf(0), I32) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VpCtlz "vp.ctlz", VpCttz "vp.cttz" }
    (AnyVector, I1: ImmArg, MaskOf(1), I32) -> (AnyInt); None ANYWHERE, TAME [Speculatable]
        { VpCttzElts "vp.cttz.elts" }
    (AnyVector, Same(0), METADATA, MaskOf(0), I32) -> (MaskOf(0)); None ANYWHERE, TAME [Speculatable]
        { VpFcmp "vp.fcmp", VpIcmp "vp.icmp" }
    (Same(0), Same(0), Same(0), MaskOf(0), I32) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VpFma "vp.fma", VpFmuladd "vp.fmuladd", VpFshl "vp.fshl", VpFshr "vp.fshr" }
    (AnyVector, MaskOf(0), I32) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VpFpext "vp.fpext", VpFptosi "vp.fptosi", VpFptoui "vp.fptoui", VpFptrunc "vp.fptrunc",
          VpInttoptr "vp.inttoptr", VpLlrint "vp.llrint", VpLrint "vp.lrint", VpPtrtoint "vp.ptrtoint",
          VpSext "vp.sext", VpSitofp "vp.sitofp", VpTrunc "vp.trunc", VpUitofp "vp.uitofp", VpZext "vp.zext" }
    (PointersLike(0), MaskOf(0), I32) -> (AnyVector); Read ANYWHERE, TAME [] { VpGather "vp.gather" }
    (AnyVector, I32: ImmArg, MaskOf(0), I32) -> (MaskOf(0)); None ANYWHERE, TAME [Speculatable]
        { VpIsFpclass "vp.is.fpclass" }
    (AnyPtr: Captures, MaskOf(0), I32) -> (AnyVector); Read ARGS, TAME [] { VpLoad "vp.load" }
    (AnyPtr: Captures, MaskOf(0), I32) -> (AnyVector, I32); Read ARGS, TAME [] { VpLoadFf "vp.load.ff" }
    (MaskOf(0), Same(0), Same(0), I32) -> (AnyVector); None ANYWHERE, TAME [Speculatable]
        { VpMerge "vp.merge", VpSelect "vp.select" }
    (LaneOf(0), AnyVector, MaskOf(0), I32) -> (LaneOf(0)); None ANYWHERE, TAME [Speculatable]
        { VpReduceAdd "vp.reduce.add", VpReduceAnd "vp.reduce.and", VpReduceFadd "vp.reduce.fadd",
          VpReduceFmax "vp.reduce.fmax", VpReduceFmaximum "vp.reduce.fmaximum", VpReduceFmin "vp.reduce.fmin",
          VpReduceFminimum "vp.reduce.fminimum", VpReduceFmul "vp.reduce.fmul", VpReduceMul "vp.reduce.mul",
          VpReduceOr "vp.reduce.or", VpReduceSmax "vp.reduce.smax", VpReduceSmin "vp.reduce.smin",
          VpReduceUmax "vp.reduce.umax", VpReduceUmin "vp.reduce.umin", VpReduceXor "vp.reduce.xor" }
    (AnyVector, PointersLike(0), MaskOf(0), I32) -> (); ReadWrite ANYWHERE, TAME [] { VpScatter "vp.scatter" }
    (Same(0), Same(0), MaskOf(0), I32) -> (AnyVector); None ANYWHERE, TAME []
        { VpSdiv "vp.sdiv", VpSrem "vp.srem", VpUdiv "vp.udiv", VpUrem "vp.urem" }
    (AnyVector, AnyPtr: Captures, MaskOf(0), I32) -> (); Write ARGS, TAME [] { VpStore "vp.store" }
    () -> (AnyInt); None ANYWHERE, TAME [Speculatable] { Vscale "vscale" }
    (METADATA, AnyInt) -> (); ReadWrite ANYWHERE, WILD [NoUnwind NoCallback] { WriteRegister "write_register" }
    (PTR: Captures ReadOnly, I64) -> (); Write ANYWHERE, WILD [NoUnwind] { XrayCustomevent "xray.customevent" }
    (I64, PTR: Captures ReadOnly, I64) -> (); Write ANYWHERE, WILD [NoUnwind] { XrayTypedevent "xray.typedevent" }
}
