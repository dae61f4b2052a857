//! Calls to intrinsics.

use super::body::{Body, Features};
use super::context::Context;
use super::fault::Check;
use super::operations::Operation;
use super::types::Class;
use crate::ir::*;
use crate::tables::{AttrPosition, Const, FnType, Global, GlobalKind, StructName, Tables, Type};
use crate::vocab::{AttrKind, Intrinsic, Mismatch, Opcode, ThreadLocal};

/// What a global's name makes of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Ordinary,
    /// `@llvm.used`, `@llvm.global_ctors` and their like.
    LinkerList,
    Known(Intrinsic),
    /// Declared as an earlier LLVM had it, and passed through as it is.
    Outdated(Intrinsic),
    Misdeclared(Intrinsic),
    /// One that LLVM no longer has, and passed through as it is.
    Retired,
    /// One that belongs to a target, or to no LLVM at all.
    Unlisted,
}

/// The role of a global whose name starts with `llvm.`.
pub(super) fn role_of(tables: &Tables, global: &Global) -> Role {
    let name = tables.str(global.name);
    if global.kind != GlobalKind::Function {
        let is_list =
            matches!(name, b"llvm.global_ctors" | b"llvm.global_dtors" | b"llvm.used" | b"llvm.compiler.used");
        return if is_list && global.kind == GlobalKind::Variable { Role::LinkerList } else { Role::Ordinary };
    }
    let (Some(intrinsic), Some(signature)) = (Intrinsic::from_name(name), tables.fn_type(global.value_ty)) else {
        // These have become `atomicrmw`, which takes any operands where they took literals.
        let is_retired = name.starts_with(b"llvm.amdgcn.atomic.") || name.starts_with(b"llvm.amdgcn.ds.f");
        return if is_retired { Role::Retired } else { Role::Unlisted };
    };
    let Err(mismatch) = intrinsic.overloads(tables, global.value_ty) else { return Role::Known(intrinsic) };
    use Intrinsic::*;
    let is_outdated = match (intrinsic, signature.params.len()) {
        (Ctlz | Cttz, 1) | (ObjectSize, 2 | 3) | (Memcpy | Memmove | Memset, 5) | (LifetimeStart | LifetimeEnd, 2) => {
            true
        }
        (MaskedLoad | MaskedStore | MaskedGather | MaskedScatter, 4) | (VarAnnotation | PtrAnnotation, 4) => true,
        (CoroEnd | CoroEndAsync | DbgValue | DbgDeclare | DbgAssign | DbgLabel, _) => true,
        // Several results once came as a struct with a name.
        _ => {
            mismatch == Mismatch::Result
                && matches!(tables.ty(signature.ret), Type::Struct(layout) if layout.packed || layout.name != StructName::Literal)
        }
    };
    if is_outdated { Role::Outdated(intrinsic) } else { Role::Misdeclared(intrinsic) }
}

impl Context<'_> {
    /// How many slots a defined function passes to `llvm.localescape`.
    fn escaped_slots(&self, function: GlobalId) -> Option<usize> {
        let (view, func) = self.body_of(function)?;
        // That function's rows may be in no state to be viewed.
        let entry = view.columns.blocks.get(view.func(func).entry.index())?;
        let rows = view.columns.operands.get(entry.first.index()..=entry.last.index()).unwrap_or_default();
        let mut calls = rows.iter().filter_map(|operands| view.columns.uses.get(operands.rows())?.split_last());
        let escapes = |callee: &Value| {
            callee.as_global().is_some_and(|callee| self.symbol(callee).role == Role::Known(Intrinsic::LocalEscape))
        };
        Some(calls.find(|(callee, _)| escapes(callee)).map_or(0, |(_, slots)| slots.len()))
    }
}

impl Body<'_> {
    pub(super) fn check_intrinsic(
        &mut self,
        inst: InstId,
        call: &Call<'_>,
        operation: &Operation<'_>,
        role: Role,
    ) -> Check {
        let (context, tables, opcode) = (self.context, self.context.tables, operation.op.opcode());
        let intrinsic = match role {
            Role::Known(intrinsic) => intrinsic,
            Role::Misdeclared(intrinsic) => match intrinsic.overloads(tables, call.fn_ty) {
                Err(Mismatch::Param(number)) => {
                    refuse!("parameter {} does not suit `{}`", number + 1, intrinsic.name())
                }
                Err(Mismatch::ParamCount { fixed, variadic }) => {
                    refuse!("`{}` has {fixed} parameters{}", intrinsic.name(), if variadic { " and `...`" } else { "" })
                }
                _ => refuse!("`{}` cannot return {}", intrinsic.name(), context.show(operation.result)),
            },
            Role::Outdated(intrinsic) => return self.check_outdated(intrinsic, call, operation),
            _ => return self.check_unlisted(call),
        };
        use Intrinsic::*;
        let can_be_invoked = !intrinsic.has_attr(AttrKind::NoUnwind) && !matches!(intrinsic, Deoptimize | Guard)
            || matches!(intrinsic, DoNothing | SehTryBegin | SehTryEnd | SehScopeBegin | SehScopeEnd);
        ensure!(
            opcode == Opcode::Call || (opcode == Opcode::Invoke && can_be_invoked),
            "`{}` cannot be the callee of `{opcode}`",
            intrinsic.name()
        );
        for number in (0..call.args.len()).filter(|&number| intrinsic.param_has_attr(number, AttrKind::ImmArg)) {
            self.check_immediate(call, number)?;
        }
        self.check_meaning(inst, intrinsic, call, operation)
            .map_err(|flaw| flaw.within(format_args!("`{}`", intrinsic.name())))
    }

    fn check_outdated(&self, intrinsic: Intrinsic, call: &Call<'_>, operation: &Operation<'_>) -> Check {
        let position = match intrinsic {
            Intrinsic::MaskedLoad | Intrinsic::MaskedGather => 1,
            Intrinsic::MaskedStore | Intrinsic::MaskedScatter => 2,
            _ => return Ok(()),
        };
        let align = call.args.get(position).and_then(|&align| self.context.tables.as_u64(align));
        ensure!(align.is_some_and(|align| align.count_ones() < 2), "the alignment must be a literal power of two");
        let params = [&operation.inputs[..position], &operation.inputs[position + 1..call.args.len()]].concat();
        let today = FnType { ret: operation.result, params: &params, variadic: false };
        ensure!(
            intrinsic.overloads_of(self.context.tables, today).is_ok(),
            "these types do not suit `{}`",
            intrinsic.name()
        );
        Ok(())
    }

    /// Of the unlisted intrinsics, the older splice and the exclusive loads and stores have rules that need no signature.
    fn check_unlisted(&self, call: &Call<'_>) -> Check {
        let name = call.callee.as_global().map_or(&[][..], |callee| self.context.tables.global_name(callee));
        let mut parts = name.split(|&byte| byte == b'.').skip(1);
        match (parts.next(), parts.next()) {
            (Some(b"vector"), Some(b"splice")) if call.args.len() == 3 => {
                let ty = self.view.type_of(call.args[0]);
                self.context.tables.as_i64(call.args[2]).map_or(Ok(()), |offset| self.check_splice(ty, offset))
            }
            (Some(b"arm"), Some(b"ldrex" | b"ldaex")) | (Some(b"aarch64"), Some(b"ldxr" | b"ldaxr")) => {
                self.element_type(call, 0).map(drop)
            }
            (Some(b"arm"), Some(b"strex" | b"stlex")) | (Some(b"aarch64"), Some(b"stxr" | b"stlxr")) => {
                self.element_type(call, 1).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// A negative offset counts from the end of the first vector.
    fn check_splice(&self, ty: TypeId, offset: i64) -> Check {
        let vector = self.context.types.info(ty);
        let vscale =
            self.context.tables.attrs_at(self.function.symbol.attrs, AttrPosition::Function).int(AttrKind::VScaleRange);
        let least = u64::from(vector.lanes) * vscale.filter(|_| vector.shape().1).map_or(1, |range| range >> 32);
        ensure!(
            offset.unsigned_abs() < least + u64::from(offset < 0),
            "the offset is past the {least} lanes that the vector is sure to have"
        );
        Ok(())
    }

    pub(super) fn element_type(&self, call: &Call<'_>, number: u32) -> Check<TypeId> {
        match self.context.tables.attrs_at(call.attrs, AttrPosition::Param(number)).get(AttrKind::ElementType) {
            Some(attr) => Ok(attr.ty()),
            None => refuse!("argument {} needs `elementtype`", number + 1),
        }
    }

    /// A literal argument, or the largest number if it is none or too large.
    pub(super) fn literal(&self, arg: Value) -> u64 {
        self.context.tables.as_u64(arg).unwrap_or(u64::MAX)
    }

    fn is_slot(&self, value: Value) -> bool {
        let is_cast = |inst: &InstId| {
            matches!(self.view.opcode(*inst), Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr)
        };
        let source = |inst: &InstId| {
            self.view.operands(*inst).first()?.as_inst().filter(|source| self.function.insts.contains(&source.index()))
        };
        // Unreachable code may cast in a circle.
        let mut chain = std::iter::successors(value.as_inst(), source).take(64);
        chain.find(|inst| !is_cast(inst)).is_some_and(|inst| self.view.opcode(inst) == Opcode::Alloca)
    }

    /// What an intrinsic asks beyond its signature, which the call is known to match.
    fn check_meaning(
        &mut self,
        inst: InstId,
        intrinsic: Intrinsic,
        call: &Call<'_>,
        operation: &Operation<'_>,
    ) -> Check {
        use Intrinsic::*;
        let (context, tables, args) = (self.context, self.context.tables, call.args);
        let result = context.types.info(operation.result);
        match intrinsic {
            LifetimeStart | LifetimeEnd => ensure!(
                self.opcode_of(args[0]) == Some(Opcode::Alloca) || tables.as_const(args[0]) == Some(Const::Poison),
                "the argument must be an `alloca` or `poison`"
            ),
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {}
            MemcpyElementUnorderedAtomic | MemmoveElementUnorderedAtomic | MemsetElementUnorderedAtomic => {
                let size = self.literal(args[3]);
                ensure!(size.is_power_of_two(), "the element size must be a power of two");
                for number in 0..if intrinsic == MemsetElementUnorderedAtomic { 1 } else { 2 } {
                    let align = self.param_attr(call, number, AttrKind::Align);
                    ensure!(
                        align.is_some_and(|align| align.int() >= size),
                        "argument {} must be aligned to the element size",
                        number + 1
                    );
                }
            }
            MemsetPattern => {
                ensure!(context.types.info(operation.inputs[1]).is(Class::SIZED), "the pattern must have a size")
            }
            Assume => self.check_assumptions(call)?,
            NoAliasScopeDecl => {
                ensure!(
                    context.tuple(args[0]).is_some_and(|scopes| scopes.len() == 1),
                    "the argument must list exactly one scope"
                );
                context.check_scope_list(args[0])?;
            }
            VaStart => ensure!(self.function.variadic, "the function is not variadic"),
            GcRoot | GcRead | GcWrite => {
                ensure!(self.function.symbol.gc.is_some(), "the function names no collector");
                ensure!(
                    intrinsic != GcRoot || (self.is_slot(args[0]) && args[1].is_constant()),
                    "it takes an `alloca` and a constant"
                );
                let holds_pointer = |slot: InstId| {
                    self.view.opcode(slot) != Opcode::Alloca
                        || context.types.info(self.view.detail(slot).ty).is_scalar(Class::PTR)
                };
                ensure!(
                    intrinsic != GcRoot || args[0].as_inst().is_some_and(holds_pointer) || !tables.is_zero(args[1]),
                    "a root that is no pointer needs metadata that describes it"
                );
            }
            GcStatepoint | GcResult | GcRelocate | GcGetPointerBase | GcGetPointerOffset => {
                self.check_collection(intrinsic, call, operation)?;
            }
            Guard | Deoptimize => {
                ensure!(self.bundle(call, b"deopt").is_some(), "the call needs a \"deopt\" bundle");
                if intrinsic == Deoptimize {
                    context.types.expect("the result", operation.result, self.function.ret)?;
                    let returns = |ret: InstId| {
                        self.view.opcode(ret) == Opcode::Ret
                            && self.view.operands(ret).iter().all(|&value| value == inst.into())
                    };
                    ensure!(self.following(inst).next().is_some_and(returns), "a `ret` of its result must follow");
                }
            }
            StackProtector => ensure!(self.is_slot(args[1]), "the second argument must be an `alloca`"),
            LocalEscape => {
                ensure!(
                    self.view.parent(inst).index() == self.function.blocks.start,
                    "the call must be in the entry block"
                );
                ensure!(!self.function.has.contains(Features::LOCAL_ESCAPE), "a function can call it only once");
                self.function.has |= Features::LOCAL_ESCAPE;
                ensure!(
                    args.iter().all(|&arg| self.is_slot(arg) || tables.is_zero(arg)),
                    "each argument must be an `alloca`"
                );
            }
            LocalRecover => {
                let Some(escaped) =
                    context.strip_casts(args[0]).as_global().and_then(|parent| context.escaped_slots(parent))
                else {
                    refuse!("the first argument must be a function that is defined here")
                };
                ensure!(self.literal(args[2]) < escaped as u64, "that function lets only {escaped} slots escape");
            }
            RelocNone => ensure!(args[0].as_str().is_some(), "the argument must be a string"),
            VectorSpliceLeft | VectorSpliceRight | VpSplice => {
                let offset = tables.as_i64(args[2]).unwrap_or(i64::MAX);
                ensure!(offset >= 0 || intrinsic == VpSplice, "the offset cannot be negative");
                self.check_splice(operation.result, if intrinsic == VectorSpliceRight { -offset } else { offset })?;
            }
            InitTrampoline => ensure!(
                context
                    .strip_casts(args[1])
                    .as_global()
                    .is_some_and(|callee| context.symbol(callee).kind == GlobalKind::Function),
                "the second argument must be a function"
            ),
            ThreadlocalAddress => ensure!(
                args[0].as_global().is_some_and(|global| tables.global(global).thread_local != ThreadLocal::No),
                "the argument must be a thread-local global"
            ),
            EhExceptioncode | EhExceptionpointer => {
                ensure!(self.opcode_of(args[0]) == Some(Opcode::CatchPad), "the argument must be a `catchpad`");
            }
            CallbrLandingpad => {
                ensure!(self.opcode_of(args[0]) == Some(Opcode::CallBr), "the argument must be a `callbr`");
                let (branch, block) = (InstId(args[0].0), self.view.parent(inst));
                let is_indirect = self
                    .view
                    .call(branch)
                    .is_some_and(|branch| branch.targets.iter().skip(1).any(|&target| target == block.into()));
                let (home, is_first) = (self.view.parent(branch), self.view.insts(block).next() == Some(inst));
                ensure!(
                    is_indirect && is_first && self.cfg().predecessors(block).iter().all(|&source| source == home),
                    "the call must start an indirect block that only its `callbr` leads to"
                );
            }
            Prefetch => ensure!(
                self.literal(args[1]) < 2 && self.literal(args[2]) < 4 && self.literal(args[3]) < 2,
                "the access and the cache must be 0 or 1, and the locality 0 to 3"
            ),
            PreserveArrayAccessIndex | PreserveStructAccessIndex => self.element_type(call, 0).map(drop)?,
            GetDynamicAreaOffset => ensure!(
                !result.is_vector() && result.width == context.layout.pointer_bits(context.layout.alloca_space),
                "the result must be an integer as wide as a stack pointer"
            ),
            CallPreallocatedSetup | CallPreallocatedArg | CallPreallocatedTeardown => {
                self.function.has |= Features::PREALLOCATED
            }
            ConvergenceEntry | ConvergenceAnchor | ConvergenceLoop => self.function.has |= Features::CONVERGENCE,
            _ => context.check_arithmetic(intrinsic, operation)?,
        }
        Ok(())
    }

    fn check_assumptions(&self, call: &Call<'_>) -> Check {
        let context = self.context;
        let is = |value: &Value, class: Class| context.types.info(self.view.type_of(*value)).is_scalar(class);
        for (tag, inputs) in call.bundles() {
            let name = context.tables.str(tag);
            let valid = match (name, AttrKind::from_name(name)) {
                (b"ignore", _) => true,
                (b"separate_storage", _) => inputs.len() == 2 && inputs.iter().all(|input| is(input, Class::PTR)),
                (_, Some(AttrKind::Align | AttrKind::Dereferenceable)) => matches!(
                    inputs,
                    [pointer, numbers @ ..] if is(pointer, Class::PTR)
                        && (numbers.len() == 1 || (numbers.len() == 2 && name == b"align"))
                        && numbers.iter().all(|number| is(number, Class::INT))
                ),
                (_, Some(AttrKind::Text) | None) if name != b"nocapture" => {
                    refuse!("\"{}\" is not an attribute", context.text(tag))
                }
                _ => inputs.len() <= 2,
            };
            ensure!(valid, "the \"{}\" bundle has the wrong inputs", context.text(tag));
        }
        Ok(())
    }
}
