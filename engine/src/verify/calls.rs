//! Calls: arguments against signatures, attributes at call sites, operand bundles and `musttail`.

use super::body::{Body, Features};
use super::constants::State;
use super::context::{Rule, Symbol};
use super::fault::{Check, Flaw};
use super::intrinsics::Role;
use super::operations::Operation;
use super::types::Class;
use crate::ir::*;
use crate::tables::{Attr, AttrPosition, Const, FnType, GlobalKind, Type};
use crate::vocab::{AttrKind, AttrPlaces, CallConv, Intrinsic, Opcode, TailKind};

/// The bundles that a call may have only one of.
const UNIQUE_BUNDLES: [&[u8]; 10] = [
    b"deopt",
    b"gc-transition",
    b"funclet",
    b"cfguardtarget",
    b"ptrauth",
    b"kcfi",
    b"preallocated",
    b"gc-live",
    b"clang.arc.attachedcall",
    b"convergencectrl",
];

/// The attributes that change how an argument is passed.
const PASSING: [AttrKind; 10] = {
    use AttrKind::*;
    [InAlloca, InReg, SwiftError, Preallocated, ByRef, SRet, ByVal, AlignStack, SwiftSelf, SwiftAsync]
};

impl<'a> Body<'a> {
    /// The function that a call names, or a symbol that is absent.
    #[inline]
    fn callee(&self, call: &Call<'_>) -> Symbol {
        let symbol = call.callee.as_global().map(|global| self.context.symbol(global));
        symbol.filter(|symbol| symbol.kind == GlobalKind::Function).unwrap_or_default()
    }

    /// The intrinsic that `inst` calls, if that is declared as it should be.
    pub(super) fn called_intrinsic(&self, inst: InstId) -> Option<Intrinsic> {
        match self.context.symbol(self.view.direct_callee(inst)?).role {
            Role::Known(intrinsic) => Some(intrinsic),
            _ => None,
        }
    }

    /// An argument's attribute, from the call or else from the function that it names.
    pub(super) fn param_attr(&self, call: &Call<'_>, number: usize, kind: AttrKind) -> Option<&'a Attr> {
        let (callee, position) = (self.callee(call), AttrPosition::Param(number as u32));
        let lists = [call.attrs, if callee.value_ty == call.fn_ty { callee.attrs } else { AttrListId::NONE }];
        lists
            .into_iter()
            .filter(|list| list.is_some())
            .find_map(|list| self.context.tables.attrs_at(list, position).get(kind))
    }

    pub(super) fn has_fn_attr(&self, call: &Call<'_>, kind: AttrKind) -> bool {
        let (callee, tables) = (self.callee(call), self.context.tables);
        matches!(callee.role, Role::Known(intrinsic) if intrinsic.has_attr(kind))
            || [call.attrs, callee.attrs]
                .into_iter()
                .any(|list| tables.attrs_at(list, AttrPosition::Function).has(kind))
    }

    pub(super) fn bundle<'c>(&self, call: &Call<'c>, name: &[u8]) -> Option<&'c [Value]> {
        call.bundle(self.view.tables, name)
    }

    pub(super) fn takes_metadata(&self, call: &Call<'_>, position: usize) -> bool {
        self.context.tables.fn_type(call.fn_ty).and_then(|signature| signature.params.get(position))
            == Some(&TypeId::METADATA)
    }

    /// Whether an operand that no ordinary use could have is all the same in its place: an intrinsic or assembly that
    /// is called, or a value that is only mentioned as metadata.
    pub(super) fn is_exempt(&self, user: InstId, position: usize, operand: Value) -> bool {
        let context = self.context;
        let Some(call) = self.view.call(user).filter(|_| context.types.check(self.view.detail(user).ty).is_ok()) else {
            return false;
        };
        let is_callee = position + 1 == self.view.operands(user).len();
        let is_mentioned = !is_callee && self.takes_metadata(&call, position);
        match operand.kind() {
            ValueKind::Global(global) if !matches!(context.symbol(global).role, Role::Ordinary | Role::LinkerList) => {
                let is_attached = || self.bundle(&call, b"clang.arc.attachedcall") == Some(&[operand]);
                is_callee || is_mentioned || (position >= call.args.len() && is_attached())
            }
            ValueKind::Const(id) if is_callee => {
                context.constants.get(id.index()).is_some_and(|info| info.state == State::Asm)
            }
            ValueKind::Const(id) => is_mentioned && context.mention_constant(id).is_ok(),
            _ => is_mentioned && operand.is_local(),
        }
    }

    pub(super) fn check_call(&mut self, inst: InstId, operation: &Operation<'_>) -> Check {
        let (context, opcode) = (self.context, operation.op.opcode());
        let (types, tables) = (&context.types, context.tables);
        let Some(call) = self.view.call(inst) else { refuse!("`{opcode}` has too few operands") };
        let Some(signature) = tables.fn_type(call.fn_ty) else { refuse!("`{opcode}` needs a function type") };
        types.expect_pointer("what is called", operation.inputs[operation.inputs.len() - 1])?;
        types.expect("the result", operation.result, signature.ret)?;
        self.check_targets(call.targets.iter())?;
        let (given, fixed) = (call.args.len(), signature.params.len());
        ensure!(
            given == fixed || (signature.variadic && given > fixed),
            "{} takes {}{fixed} arguments, not {given}",
            types.show(call.fn_ty),
            if signature.variadic { "at least " } else { "" }
        );
        for (number, (&actual, &expected)) in operation.inputs.iter().zip(signature.params).enumerate() {
            ensure!(
                actual == expected || expected == TypeId::METADATA,
                "argument {} must be {}, not {}",
                number + 1,
                types.show(expected),
                types.show(actual)
            );
        }
        context.check_attrs(call.attrs, call.fn_ty)?;
        let callee = self.callee(&call);
        if given > fixed {
            self.check_variadic_args(&call, signature, &operation.inputs[..given], callee.role)?;
        }
        if context.has_call_site_rules(call.attrs) || context.has_call_site_rules(callee.attrs) {
            self.check_call_site_attrs(inst, &call, callee)?;
        }
        if call.conv != CallConv::C {
            let name = call.conv.name().unwrap_or_default();
            let is_entry_point =
                name == "spir_kernel" || (name.starts_with("amdgpu_") && !name.starts_with("amdgpu_gfx"));
            ensure!(!is_entry_point, "a function in `{name}` cannot be called");
        }
        if !call.bundle_shapes.is_empty() {
            self.check_bundles(&call, callee, operation.result)?;
        }
        if callee.role == Role::Ordinary {
            context.passed.once(Rule::Call, TypeId::NONE, call.fn_ty, || self.check_ordinary_call(signature))?;
            let is_direct = callee.kind == GlobalKind::Function && callee.value_ty == call.fn_ty;
            ensure!(
                is_direct || !types.info(signature.ret).is(Class::TOKEN_LIKE),
                "an indirect call cannot give a token"
            );
            match tables.as_const(call.callee) {
                Some(Const::Asm(asm)) => self.check_asm(opcode, &call, signature, asm)?,
                _ => ensure!(opcode != Opcode::CallBr, "`callbr` can only run inline assembly or an intrinsic"),
            }
        } else {
            if callee.role != Role::Retired {
                types.expect("the type in a call to an intrinsic", call.fn_ty, callee.value_ty)?;
            }
            self.check_intrinsic(inst, &call, operation, callee.role)?;
        }
        ensure!(opcode != Opcode::CallBr || !call.targets.is_empty(), "`callbr` needs a block to go on to");
        if opcode == Opcode::Call && operation.op.tail() == TailKind::MustTail {
            self.check_must_tail(inst, &call, signature, callee)?;
        }
        if self.view.loc(inst).is_none()
            && self.function.subprogram.is_some()
            && callee.subprogram.is_some()
            && !callee.is_interposable
        {
            return Err(Flaw::new(format_args!("a call that can be inlined needs a `!dbg` location")).in_debug_info());
        }
        Ok(())
    }

    fn check_ordinary_call(&self, signature: FnType<'_>) -> Check {
        let context = self.context;
        for &ty in signature.params {
            let is_special = ty == TypeId::METADATA || context.types.info(ty).is(Class::TOKEN_LIKE);
            ensure!(!is_special, "only an intrinsic can take {}", context.show(ty));
        }
        ensure!(context.tables.ty(signature.ret) != Type::X86Amx, "only an intrinsic can return `x86_amx`");
        for &ty in signature.params.iter().chain([&signature.ret]) {
            let info = context.types.info(ty);
            let is_huge = info.is_vector() && info.is(Class::INT | Class::FLOAT) && info.bits().0 > 8 << 32;
            ensure!(!is_huge, "{} needs more alignment than a call can give it", context.show(ty));
        }
        Ok(())
    }

    fn check_variadic_args(&self, call: &Call<'_>, signature: FnType<'_>, inputs: &[TypeId], role: Role) -> Check {
        let (context, sets) = (self.context, self.context.tables.attr_list(call.attrs).params());
        ensure!(sets.len() <= inputs.len(), "there are attributes for more arguments than there are");
        let mut unique_counts = [(AttrKind::Nest, 0), (AttrKind::Returned, 0)];
        for (number, (&set, &ty)) in sets.iter().zip(inputs).enumerate() {
            let attrs = context.tables.attr_set(set);
            for (kind, count) in &mut unique_counts {
                *count += usize::from(attrs.has(*kind));
                ensure!(*count < 2, "only one argument can be `{kind}`");
            }
            if number >= signature.params.len() {
                context.check_value_attrs(attrs, AttrPlaces::PARAM, ty)?;
                context.check_returned(attrs, ty, signature.ret)?;
                let forwards = role == Role::Known(Intrinsic::GcStatepoint);
                ensure!(forwards || !attrs.has(AttrKind::SRet), "a variadic argument cannot be `sret`");
                ensure!(
                    !attrs.has(AttrKind::InAlloca) || number + 1 == inputs.len(),
                    "only the last argument can be `inalloca`"
                );
            }
        }
        Ok(())
    }

    /// The attributes that say something of the values passed or of the callee. See `has_call_site_rules`.
    fn check_call_site_attrs(&mut self, inst: InstId, call: &Call<'_>, callee: Symbol) -> Check {
        let tables = self.context.tables;
        let own = tables.attrs_at(call.attrs, AttrPosition::Function);
        ensure!(
            !own.has(AttrKind::Speculatable)
                || self.has_fn_attr(&Call { attrs: AttrListId::NONE, ..*call }, AttrKind::Speculatable),
            "a call can be `speculatable` only if its callee is"
        );
        ensure!(
            !own.has(AttrKind::Preallocated) || callee.role == Role::Known(Intrinsic::CallPreallocatedArg),
            "only a call to `llvm.call.preallocated.arg` can itself be `preallocated`"
        );
        let declared = if callee.value_ty == call.fn_ty { callee.attrs } else { AttrListId::NONE };
        for (number, &arg) in call.args.iter().enumerate() {
            let [own, declared] =
                [call.attrs, declared].map(|list| tables.attrs_at(list, AttrPosition::Param(number as u32)));
            let has = |kind: AttrKind| own.has(kind) || declared.has(kind);
            if has(AttrKind::InAlloca) && self.opcode_of(arg) == Some(Opcode::Alloca) {
                let flags = self.view.op(InstId(arg.0)).flags();
                ensure!(flags.contains(Flags::INALLOCA), "the slot passed as `inalloca` must be `alloca inalloca`");
            }
            ensure!(
                !has(AttrKind::SwiftError) || self.is_swift_error(arg),
                "a `swifterror` argument must be a slot or parameter that is `swifterror`"
            );
            ensure!(!own.has(AttrKind::ImmArg) || callee.role != Role::Ordinary, "`immarg` applies only to intrinsics");
            ensure!(
                !own.has(AttrKind::ElementType)
                    || callee.role != Role::Ordinary
                    || matches!(tables.as_const(call.callee), Some(Const::Asm(_))),
                "`elementtype` applies only to intrinsics and inline assembly"
            );
            if has(AttrKind::ImmArg) && callee.role != Role::Retired {
                self.check_immediate(call, number)?;
            }
            let is_tail = self.view.opcode(inst) == Opcode::Call && self.view.op(inst).tail() == TailKind::MustTail;
            ensure!(
                !has(AttrKind::Preallocated) || is_tail != self.bundle(call, b"preallocated").is_some(),
                "a call with a `preallocated` argument needs either that bundle or `musttail`"
            );
        }
        Ok(())
    }

    pub(super) fn check_immediate(&self, call: &Call<'_>, number: usize) -> Check {
        let (tables, arg) = (self.context.tables, call.args[number]);
        ensure!(
            matches!(tables.as_const(arg), Some(Const::Int(_) | Const::Float(_))),
            "argument {} must be a literal",
            number + 1
        );
        if let Some(range) = self.param_attr(call, number, AttrKind::Range)
            && let [Some(value), Some(start), Some(end)] =
                [arg, range.range()[0], range.range()[1]].map(|int| tables.signed(int))
        {
            let inside = if start <= end { start <= value && value < end } else { start <= value || value < end };
            ensure!(inside, "argument {} must be from {start} up to {end}, not {value}", number + 1);
        }
        Ok(())
    }

    fn check_bundles(&mut self, call: &Call<'_>, callee: Symbol, result: TypeId) -> Check {
        let (context, mut seen) = (self.context, [false; UNIQUE_BUNDLES.len()]);
        for (tag, inputs) in call.bundles() {
            let name = context.tables.str(tag);
            if let Some(which) = UNIQUE_BUNDLES.iter().position(|&unique| unique == name) {
                ensure!(
                    !std::mem::replace(&mut seen[which], true),
                    "a call can have only one \"{}\" bundle",
                    context.text(tag)
                );
            }
            let is_key = |key: Value| context.is_int(key) && self.view.type_of(key) == TypeId::I32;
            let intrinsic = |value: &Value| self.called_intrinsic(value.as_inst()?);
            let (valid, expected) = match name {
                b"funclet" => (
                    matches!(inputs, &[pad] if matches!(self.opcode_of(pad), Some(Opcode::CatchPad | Opcode::CleanupPad))),
                    "one `catchpad` or `cleanuppad`",
                ),
                b"cfguardtarget" => (inputs.len() == 1, "one value"),
                b"kcfi" => (matches!(inputs, &[key] if is_key(key)), "one `i32` literal"),
                b"ptrauth" => (
                    matches!(inputs, &[key, extra] if is_key(key) && self.view.type_of(extra) == TypeId::I64)
                        && (callee.kind != GlobalKind::Function || callee.value_ty != call.fn_ty),
                    "an `i32` literal and an `i64`, on an indirect call",
                ),
                b"preallocated" => (
                    matches!(inputs, [token] if intrinsic(token) == Some(Intrinsic::CallPreallocatedSetup)),
                    "the token of one `llvm.call.preallocated.setup`",
                ),
                b"clang.arc.attachedcall" => {
                    let returns =
                        context.types.info(result).is_scalar(Class::PTR) || self.has_fn_attr(call, AttrKind::NoReturn);
                    let is_runtime =
                        |id: GlobalId| context.tables.global_name(id).ends_with(b"AutoreleasedReturnValue");
                    (
                        returns
                            && inputs.len() < 2
                            && inputs.iter().all(|function| function.as_global().is_some_and(is_runtime)),
                        "a function that retains or claims the pointer that the call returns",
                    )
                }
                b"convergencectrl" => {
                    self.function.has |= Features::CONVERGENCE;
                    continue;
                }
                _ => continue,
            };
            ensure!(valid, "the \"{}\" bundle must hold {expected}", context.text(tag));
        }
        Ok(())
    }

    /// The instructions after `inst` in its block.
    pub(super) fn following(&self, inst: InstId) -> impl Iterator<Item = InstId> {
        let rest = self.view.between(inst, self.view.block(self.view.parent(inst)).last).skip(1);
        rest.filter(|&inst| !self.view.opcode(inst).is_debug_record())
    }

    fn check_must_tail(&self, inst: InstId, call: &Call<'_>, signature: FnType<'_>, callee: Symbol) -> Check {
        let (tables, caller) = (self.context.tables, &self.function.symbol);
        ensure!(!matches!(tables.as_const(call.callee), Some(Const::Asm(_))), "inline assembly cannot be `musttail`");
        ensure!(
            signature.variadic == self.function.variadic,
            "`musttail` needs caller and callee both variadic or neither"
        );
        self.context.types.expect("what a `musttail` callee returns", signature.ret, self.function.ret)?;
        ensure!(call.conv == caller.conv, "`musttail` needs the caller's calling convention");
        let (mut rest, mut result) = (self.following(inst).peekable(), Value::from(inst));
        if let Some(cast) =
            rest.next_if(|&cast| self.view.opcode(cast) == Opcode::BitCast && self.view.operands(cast) == [result])
        {
            result = cast.into();
        }
        let is_result = |&value: &Value| {
            value == result
                || (self.context.use_constant(value).is_ok()
                    && matches!(tables.as_const(value), Some(Const::Undef | Const::Poison)))
        };
        ensure!(
            rest.next().is_some_and(
                |ret| self.view.opcode(ret) == Opcode::Ret && self.view.operands(ret).iter().all(is_result)
            ),
            "a `musttail` call must be followed by a `ret` of its result"
        );
        let passing = |list: AttrListId, number: usize| {
            let attrs = tables.attrs_at(list, AttrPosition::Param(number as u32));
            let in_memory = attrs.has(AttrKind::ByVal) || attrs.has(AttrKind::ByRef);
            (PASSING.map(|kind| attrs.get(kind)), attrs.get(AttrKind::Align).filter(|_| in_memory))
        };
        let own_params = tables.fn_type(caller.value_ty).map_or(&[][..], |own| own.params);
        if let Some(name @ ("tailcc" | "swifttailcc")) = call.conv.name() {
            ensure!(!signature.variadic, "`musttail` in `{name}` cannot be variadic");
            for (list, count) in [(caller.attrs, own_params.len()), (call.attrs, signature.params.len())] {
                if let Some(attr) =
                    (0..count).find_map(|number| passing(list, number).0.into_iter().take(5).flatten().next())
                {
                    refuse!("`musttail` in `{name}` does not allow `{}`", attr.kind());
                }
            }
            return Ok(());
        }
        ensure!(
            callee.role != Role::Ordinary || own_params == signature.params,
            "`musttail` needs the caller's parameter types"
        );
        ensure!(
            (0..own_params.len()).all(|number| passing(caller.attrs, number) == passing(call.attrs, number)),
            "`musttail` needs each argument to be passed as the caller's was"
        );
        Ok(())
    }
}
