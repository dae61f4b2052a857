//! The rules of each opcode, other than those of calls and exception pads.

use super::body::{Body, Features};
use super::fault::Check;
use super::operations::Operation;
use super::types::Class;
use crate::ir::*;
use crate::tables::{Atomic, AttrPosition, Type};
use crate::vocab::{AttrKind, Opcode, Ordering, RmwOp};

impl Body<'_> {
    #[inline]
    pub(super) fn check_opcode(&mut self, inst: InstId, operation: &Operation<'_>) -> Check {
        let (types, opcode, result) = (&self.context.types, operation.op.opcode(), operation.result);
        let gives = |expected: TypeId| types.expect("the result", result, expected);
        match opcode {
            Opcode::Load => {
                types.expect_pointer("the address", operation.inputs::<1>()?[0])?;
                self.check_access(inst, result, Ordering::Release)
            }
            Opcode::Store => {
                let [value, address] = operation.inputs()?;
                types.expect_pointer("the address", address)?;
                self.check_access(inst, value, Ordering::Acquire)?;
                gives(TypeId::VOID)
            }
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.check_call(inst, operation),
            Opcode::Alloca => self.check_alloca(operation),
            Opcode::Br => {
                match *operation.inputs {
                    [_] => self.check_targets(operation.operands.iter())?,
                    [condition, _, _] => {
                        types.expect("the condition", condition, TypeId::I1)?;
                        self.check_targets(operation.operands[1..].iter())?;
                    }
                    _ => refuse!("`br` takes one block, or a condition and two"),
                }
                gives(TypeId::VOID)
            }
            Opcode::Ret => {
                let given = if operation.inputs.is_empty() { TypeId::VOID } else { operation.inputs::<1>()?[0] };
                types.expect("what this function returns", given, self.function.ret)?;
                gives(TypeId::VOID)
            }
            Opcode::Switch => self.check_switch(operation).and_then(|()| gives(TypeId::VOID)),
            Opcode::IndirectBr => {
                types.expect_pointer("the address", operation.inputs.first().copied().unwrap_or(TypeId::VOID))?;
                self.check_targets(operation.operands[1..].iter())?;
                gives(TypeId::VOID)
            }
            Opcode::Unreachable => operation.inputs::<0>().and_then(|_| gives(TypeId::VOID)),
            Opcode::Phi => self.check_phi(inst, operation),
            Opcode::Fence => {
                let ordering = self.view.atomic(inst).map_or(Ordering::NotAtomic, |atomic| atomic.ordering);
                ensure!(ordering >= Ordering::Acquire, "a fence must be `acquire`, `release`, `acq_rel` or `seq_cst`");
                operation.inputs::<0>().and_then(|_| gives(TypeId::VOID))
            }
            Opcode::CmpXchg => self.check_exchange(inst, operation),
            Opcode::AtomicRmw => self.check_update(inst, operation),
            Opcode::ExtractValue => gives(self.member_type(inst, operation.inputs::<1>()?[0])?),
            Opcode::InsertValue => {
                let [aggregate, member] = operation.inputs()?;
                types.expect("the inserted value", member, self.member_type(inst, aggregate)?)?;
                gives(aggregate)
            }
            Opcode::VaArg => {
                ensure!(result != TypeId::VOID, "`va_arg` must give a value");
                operation.inputs::<1>().map(drop)
            }
            Opcode::LandingPad
            | Opcode::Resume
            | Opcode::CatchSwitch
            | Opcode::CatchPad
            | Opcode::CleanupPad
            | Opcode::CatchRet
            | Opcode::CleanupRet => self.check_unwinding(inst, operation),
            _ => {
                types.check_operation(operation)?;
                self.context.check_address_width(opcode, operation.inputs[0], result)
            }
        }
    }

    #[inline]
    pub(super) fn check_targets<'v>(&self, mut targets: impl Iterator<Item = &'v Value>) -> Check {
        ensure!(targets.all(|target| target.as_block().is_some()), "only a block can be branched to");
        Ok(())
    }

    fn check_switch(&mut self, operation: &Operation<'_>) -> Check {
        let (context, (pairs, rest)) = (self.context, operation.operands.as_chunks::<2>());
        ensure!(
            !pairs.is_empty() && rest.is_empty(),
            "`switch` takes a value, a default block and pairs of case and block"
        );
        let ty = operation.inputs[0];
        ensure!(context.types.info(ty).is_scalar(Class::INT), "`switch` works on an integer, not {}", context.show(ty));
        self.check_targets(pairs.iter().map(|[_, target]| target))?;
        self.pairs.clear();
        for (&[case, _], &case_ty) in pairs.iter().zip(operation.inputs.iter().step_by(2)).skip(1) {
            ensure!(context.is_int(case), "a case must be an integer literal");
            context.types.expect("each case", case_ty, ty)?;
            self.pairs.push((case, Value::NONE));
        }
        self.pairs.sort_unstable();
        if let Some(same) = self.pairs.windows(2).find(|pair| pair[0] == pair[1]) {
            refuse!("there are two cases for {}", context.tables.signed(same[0].0).unwrap_or_default());
        }
        Ok(())
    }

    fn check_phi(&mut self, inst: InstId, operation: &Operation<'_>) -> Check {
        let (types, block) = (&self.context.types, self.view.parent(inst));
        ensure!(
            self.view.prev(inst).is_none_or(|prev| self.view.opcode(prev) == Opcode::Phi),
            "phis must come before everything else in their block"
        );
        ensure!(
            operation.result != TypeId::VOID && !types.info(operation.result).is(Class::TOKEN_LIKE),
            "a phi cannot give {}",
            types.show(operation.result)
        );
        let (entries, rest) = operation.operands.as_chunks::<2>();
        ensure!(
            rest.is_empty() && entries.iter().all(|[_, source]| source.as_block().is_some()),
            "a phi takes pairs of value and block"
        );
        operation
            .inputs
            .iter()
            .step_by(2)
            .try_for_each(|&ty| types.expect("each incoming value", ty, operation.result))?;
        let mut pairs = std::mem::take(&mut self.pairs);
        pairs.clear();
        pairs.extend(entries.iter().map(|&[value, source]| (source, value)));
        pairs.sort_unstable();
        let sources = self.cfg().predecessors(block);
        ensure!(
            pairs.len() == sources.len(),
            "the phi has {} entries, but {} edges lead to its block",
            pairs.len(),
            sources.len()
        );
        ensure!(
            pairs.iter().zip(sources).all(|(entry, &source)| entry.0 == source.into()),
            "the phi's blocks are not those that branch to its own"
        );
        ensure!(
            pairs.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1),
            "the phi has two different values for one block"
        );
        self.pairs = pairs;
        Ok(())
    }

    fn check_alloca(&mut self, operation: &Operation<'_>) -> Check {
        let (types, [count], ty) = (&self.context.types, operation.inputs()?, operation.source);
        let info = types.info(ty);
        ensure!(info.is(Class::SIZED), "{} has no size, so it cannot be allocated", types.show(ty));
        ensure!(!info.is(Class::NOT_LOCAL), "{} cannot be on the stack", types.show(ty));
        ensure!(types.info(count).is_scalar(Class::INT), "the count must be an integer, not {}", types.show(count));
        if operation.op.flags().contains(Flags::SWIFTERROR) {
            self.function.has |= Features::SWIFT_ERROR;
            types.expect_pointer("what a `swifterror` slot holds", ty)?;
            ensure!(types.tables.as_u64(operation.operands[0]) == Some(1), "a `swifterror` slot cannot be an array");
        }
        ensure!(Align::from_log2(operation.op.align().log2()).is_some(), "an alignment is at most 2^32");
        types.expect_pointer("the result", operation.result)
    }

    /// A `load` or `store` of `ty`, which cannot have the `opposite` ordering.
    #[inline]
    fn check_access(&self, inst: InstId, ty: TypeId, opposite: Ordering) -> Check {
        let (types, op) = (&self.context.types, self.view.op(inst));
        ensure!(types.info(ty).is(Class::SIZED), "{} has no size, so it cannot be in memory", types.show(ty));
        ensure!(Align::from_log2(op.align().log2()).is_some(), "an alignment is at most 2^32");
        match self.view.detail(inst).extra.some().and_then(|_| self.view.atomic(inst)) {
            Some(Atomic { ordering: Ordering::NotAtomic, scope, .. }) => {
                ensure!(scope.is_none(), "only an atomic access has a `syncscope`");
                Ok(())
            }
            Some(Atomic { ordering, .. }) => {
                ensure!(
                    ordering != opposite && ordering != Ordering::AcqRel,
                    "`{}` cannot be `{ordering}`",
                    op.opcode()
                );
                self.check_atomic_type(ty, types.info(ty).is(Class::INT | Class::FLOAT | Class::PTR))
            }
            None => Ok(()),
        }
    }

    fn check_atomic_type(&self, ty: TypeId, suits_operation: bool) -> Check {
        let context = self.context;
        let is_fixed = !context.types.info(ty).is(Class::SCALABLE);
        ensure!(suits_operation && is_fixed, "this atomic operation does not work on {}", context.show(ty));
        let bits = context.layout.of(context.tables, ty).bits;
        ensure!(
            bits >= 8 && bits.is_power_of_two(),
            "an atomic access must be a power of two of bytes, not {bits} bits"
        );
        Ok(())
    }

    /// The orderings of an instruction that reads and writes at once.
    fn ordered(&self, inst: InstId) -> Check<Atomic> {
        match self.view.atomic(inst) {
            Some(atomic) if atomic.ordering >= Ordering::Monotonic => Ok(atomic),
            _ => refuse!("`{}` must be at least `monotonic`", self.view.opcode(inst)),
        }
    }

    fn check_exchange(&self, inst: InstId, operation: &Operation<'_>) -> Check {
        let (types, [address, expected, new]) = (&self.context.types, operation.inputs()?);
        types.expect_pointer("the address", address)?;
        types.expect("the new value", new, expected)?;
        ensure!(
            matches!(self.ordered(inst)?.failure, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst),
            "the failure ordering must be `monotonic`, `acquire` or `seq_cst`"
        );
        ensure!(
            matches!(types.tables.ty(operation.result), Type::Struct(pair) if pair.fields == [expected, TypeId::I1]),
            "`cmpxchg` gives the old value and an `i1`"
        );
        self.check_atomic_type(expected, types.info(expected).is_scalar(Class::INT | Class::PTR))
    }

    fn check_update(&self, inst: InstId, operation: &Operation<'_>) -> Check {
        let (types, [address, ty]) = (&self.context.types, operation.inputs()?);
        types.expect_pointer("the address", address)?;
        let suits = match self.ordered(inst)?.rmw {
            RmwOp::Xchg => types.info(ty).is_scalar(Class::INT | Class::FLOAT | Class::PTR),
            RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum => {
                types.info(ty).is(Class::FLOAT)
            }
            _ => types.info(ty).is_scalar(Class::INT),
        };
        self.check_atomic_type(ty, suits)?;
        types.expect("the result", operation.result, ty)
    }

    /// The type that the indices of `extractvalue` or `insertvalue` lead to.
    fn member_type(&self, inst: InstId, aggregate: TypeId) -> Check<TypeId> {
        let (context, mut indices) = (self.context, self.view.indices(inst));
        ensure!(indices.len() > 0, "`{}` needs at least one index", self.view.opcode(inst));
        indices.try_fold(aggregate, |outer, index| match context.tables.member_type(outer, index.into()) {
            Some(member) => Ok(member),
            None => refuse!("{} has no member {index}", context.show(outer)),
        })
    }

    pub(super) fn is_swift_error(&self, value: Value) -> bool {
        match value.kind() {
            ValueKind::Inst(inst) => self.view.op(inst).flags().contains(Flags::SWIFTERROR),
            ValueKind::Arg(arg) => self.arg_has(arg, AttrKind::SwiftError),
            _ => false,
        }
    }

    pub(super) fn arg_has(&self, arg: ArgId, kind: AttrKind) -> bool {
        let position = AttrPosition::Param(self.view.arg_number(arg) as u32);
        self.context.tables.attrs_at(self.function.symbol.attrs, position).has(kind)
    }

    pub(super) fn check_swift_error_uses(&self, inst: InstId) -> Check {
        for (position, &operand) in self.view.operands(inst).iter().enumerate() {
            let allowed = match (self.view.opcode(inst), self.view.call(inst)) {
                (Opcode::Load, _) => true,
                (Opcode::Store, _) => position == 1,
                (_, Some(call)) if position >= call.args.len() => true,
                (_, Some(call)) => {
                    self.param_attr(&call, position, AttrKind::SwiftError).is_some()
                        || self.takes_metadata(&call, position)
                }
                _ => false,
            };
            ensure!(
                allowed || !self.is_swift_error(operand),
                "a `swifterror` slot can only be loaded from, stored to or passed as `swifterror`"
            );
        }
        Ok(())
    }
}
