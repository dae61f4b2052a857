//! Intrinsics that a token ties together: statepoints, preallocated calls and convergence control.

use ahash::AHashMap;

use super::body::{Body, Located};
use super::fault::Check;
use super::intrinsics::Role;
use super::operations::Operation;
use super::types::Class;
use crate::ir::*;
use crate::tables::{AttrPosition, Const, FnType};
use crate::vocab::{AttrKind, Intrinsic, Opcode};

/// The arguments of a statepoint before those that it passes on.
const STATEPOINT_HEAD: usize = 5;

impl<'a> Body<'a> {
    pub(super) fn check_collection(
        &mut self,
        intrinsic: Intrinsic,
        call: &Call<'_>,
        operation: &Operation<'_>,
    ) -> Check {
        let types = &self.context.types;
        match intrinsic {
            Intrinsic::GcStatepoint => return self.check_statepoint(call, operation),
            Intrinsic::GcGetPointerBase => return types.expect("the result", operation.result, operation.inputs[0]),
            Intrinsic::GcResult => ensure!(self.function.symbol.gc.is_some(), "the function names no collector"),
            Intrinsic::GcRelocate => {
                ensure!(types.info(operation.result).is(Class::PTR), "the result must be a pointer")
            }
            _ => return Ok(()),
        }
        let Some(statepoint) = self.statepoint_of(call.args[0], intrinsic == Intrinsic::GcRelocate)? else {
            return Ok(());
        };
        if intrinsic == Intrinsic::GcResult {
            return types.expect("the result", operation.result, self.wrapped_signature(&statepoint)?.ret);
        }
        let live = self.bundle(&statepoint, b"gc-live").unwrap_or(statepoint.args);
        let pointer = |index: Value| usize::try_from(self.literal(index)).ok().and_then(|index| live.get(index));
        let (Some(&base), Some(&derived)) = (pointer(call.args[1]), pointer(call.args[2])) else {
            refuse!("an index is past the {} live values of the statepoint", live.len());
        };
        // The statepoint may come later in the function, and so be unchecked.
        let info = |value: Value| {
            self.check_local(value)?;
            let ty = if value.is_constant() { self.context.use_constant(value)? } else { self.view.type_of(value) };
            Ok(types.info(ty))
        };
        let (base, derived, result) = (info(base)?, info(derived)?, types.info(operation.result));
        ensure!(base.is(Class::PTR) && derived.is(Class::PTR), "only pointers can be relocated");
        ensure!(
            (derived.is_vector(), derived.width) == (result.is_vector(), result.width),
            "a relocated pointer keeps its address space, and stays a vector or a scalar"
        );
        let is_known = matches!(types.tables.str(self.function.symbol.gc), b"statepoint-example" | b"coreclr");
        ensure!(!is_known || (base.width, derived.width) == (1, 1), "this collector manages only address space 1");
        Ok(())
    }

    /// The statepoint that `token` stands for; `None` where it was optimised away.
    fn statepoint_of(&mut self, token: Value, may_unwind: bool) -> Check<Option<Call<'a>>> {
        if matches!(self.context.tables.as_const(token), Some(Const::Undef | Const::Poison)) {
            return Ok(None);
        }
        let mut inst = token.as_inst();
        if let Some(pad) = inst.filter(|&pad| may_unwind && self.view.opcode(pad) == Opcode::LandingPad) {
            let block = self.view.parent(pad);
            let &[source] = self.cfg().predecessors(block) else {
                refuse!("a statepoint needs a landing pad of its own")
            };
            inst = Some(self.view.block(source).last);
        }
        let is_statepoint = |&inst: &InstId| self.called_intrinsic(inst) == Some(Intrinsic::GcStatepoint);
        match inst.filter(is_statepoint).and_then(|inst| self.view.call(inst)) {
            Some(statepoint) => Ok(Some(statepoint)),
            None => refuse!("the token must come from a statepoint"),
        }
    }

    fn wrapped_signature(&self, statepoint: &Call<'_>) -> Check<FnType<'a>> {
        match self.context.tables.fn_type(self.element_type(statepoint, 2)?) {
            Some(signature) => Ok(signature),
            None => refuse!("the `elementtype` of a statepoint's target must be a function type"),
        }
    }

    fn check_statepoint(&self, call: &Call<'_>, operation: &Operation<'_>) -> Check {
        let (tables, args) = (self.context.tables, call.args);
        ensure!(self.function.symbol.gc.is_some(), "the function names no collector");
        ensure!(
            tables.attrs_at(call.attrs, AttrPosition::Function).memory().may_write(),
            "a statepoint must be allowed to write memory"
        );
        ensure!(self.literal(args[1]) < 1 << 31, "the number of bytes to patch cannot be negative");
        ensure!(self.literal(args[4]) < 4, "there are flags that have no meaning");
        let (wrapped, count) = (self.wrapped_signature(call)?, self.literal(args[3]) as usize);
        ensure!(!wrapped.variadic || wrapped.ret == TypeId::VOID, "a variadic target must return `void`");
        ensure!(
            count == wrapped.params.len() || (wrapped.variadic && count > wrapped.params.len()),
            "the target takes {} arguments, not {count}",
            wrapped.params.len()
        );
        ensure!(
            matches!(args[STATEPOINT_HEAD..].get(count..), Some(&[first, second]) if self.literal(first) == 0 && self.literal(second) == 0),
            "the target's {count} arguments must be followed by two zeros, with all else in bundles"
        );
        let mut passed = operation.inputs[STATEPOINT_HEAD..].iter().zip(wrapped.params);
        passed.try_for_each(|(&actual, &expected)| {
            self.context.types.expect("this argument of the target", actual, expected)
        })
    }

    pub(super) fn check_preallocated(&self) -> Located {
        let mut consumers = AHashMap::<InstId, InstId>::new();
        self.for_each_inst(|body, inst| {
            let Some(call) = body.view.call(inst) else { return Ok(()) };
            let count_of = |token: Value| {
                let setup = token
                    .as_inst()
                    .filter(|&setup| body.called_intrinsic(setup) == Some(Intrinsic::CallPreallocatedSetup));
                match setup {
                    Some(setup) => Ok(body.literal(body.view.operand(setup, 0))),
                    None => refuse!("the token must come from `llvm.call.preallocated.setup`"),
                }
            };
            match (body.called_intrinsic(inst), body.bundle(&call, b"preallocated")) {
                (Some(Intrinsic::CallPreallocatedArg), _) => {
                    ensure!(
                        body.literal(call.args[1]) < count_of(call.args[0])?,
                        "fewer arguments than this were set up"
                    );
                    ensure!(
                        body.has_fn_attr(&call, AttrKind::Preallocated),
                        "the call needs the attribute `preallocated`"
                    );
                }
                (Some(Intrinsic::CallPreallocatedTeardown), _) => count_of(call.args[0]).map(drop)?,
                (_, Some(&[token])) => {
                    let numbers = 0..call.args.len();
                    let passed = numbers
                        .filter(|&number| body.param_attr(&call, number, AttrKind::Preallocated).is_some())
                        .count();
                    ensure!(
                        passed > 0 && passed as u64 == count_of(token)?,
                        "the call must take each argument that was set up as `preallocated`"
                    );
                    ensure!(
                        consumers.insert(InstId(token.0), inst).is_none(),
                        "only one call can use the arguments that were set up"
                    );
                }
                _ => {}
            }
            Ok(())
        })
    }

    pub(super) fn check_convergence(&self) -> Located {
        use Intrinsic::{ConvergenceAnchor, ConvergenceEntry, ConvergenceLoop};
        let is_control = |inst: InstId| {
            matches!(self.called_intrinsic(inst), Some(ConvergenceAnchor | ConvergenceEntry | ConvergenceLoop))
        };
        let mut last_convergent_block = BlockId::NONE;
        self.for_each_inst(|body, inst| {
            let Some(call) = body.view.call(inst) else { return Ok(()) };
            let (token, block, intrinsic) =
                (body.bundle(&call, b"convergencectrl"), body.view.parent(inst), body.called_intrinsic(inst));
            let is_convergent = body.has_fn_attr(&call, AttrKind::Convergent);
            if let Some(inputs) = token {
                ensure!(
                    matches!(inputs, [token] if token.as_inst().is_some_and(is_control)),
                    "the bundle must hold one token of convergence control"
                );
            }
            if is_control(inst) {
                ensure!(
                    token.is_some() == (intrinsic == Some(ConvergenceLoop)),
                    "of the intrinsics that control convergence, exactly `loop` takes a token"
                );
                ensure!(
                    intrinsic == Some(ConvergenceAnchor) || last_convergent_block != block,
                    "this must be the first convergent call of its block"
                );
            } else if is_convergent
                && !call.callee.as_global().is_some_and(|callee| body.context.symbol(callee).role == Role::Unlisted)
            {
                ensure!(token.is_some(), "where one convergent call is controlled by a token, all must be");
            }
            if intrinsic == Some(ConvergenceEntry) {
                let attrs = body.context.tables.attrs_at(body.function.symbol.attrs, AttrPosition::Function);
                ensure!(
                    attrs.has(AttrKind::Convergent) && block.index() == body.function.blocks.start,
                    "this must be in the entry block of a `convergent` function"
                );
            }
            if is_convergent {
                last_convergent_block = block;
            }
            Ok(())
        })
    }
}
