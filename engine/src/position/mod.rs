//! The places in a module that an attribute or a deduced fact can describe.
//!
//! A position has an *anchor*, the function, argument or instruction that it is attached to, and an *associated* value,
//! which is what it describes. The two differ for a call-site argument, whose anchor is the call.

mod attrs;
mod call_site;
#[cfg(test)]
mod tests;
mod text;

use bevy_ecs::component::Component;
pub use call_site::{CallSite, Callback};
pub use text::ParsePositionError;

use crate::ir::*;
use crate::store::{Tag, Word};
use crate::tables::{GlobalKind, Tables};

keywords! {
    #[derive(Default)]
    pub enum PositionKind {
        #[default]
        Invalid = 0 "invalid",
        /// A value that has no place in an attribute list.
        Floating = 1 "floating",
        Returned = 2 "returned",
        CallSiteReturned = 3 "call-site returned",
        Function = 4 "function",
        CallSite = 5 "call site",
        Argument = 6 "argument",
        CallSiteArgument = 7 "call-site argument",
    }
}

/// A place in a module. It names locals by their [`Origin`], so it stays valid from stage to stage.
///
/// ```
/// use ecsir_engine::position::Position;
/// use ecsir_engine::{AttrKind, text};
///
/// let module = text::read(b"declare void @f(ptr nonnull)")?;
/// let argument = Position::argument(module.find_global(b"f").ok_or("no @f")?, 0);
/// assert!(argument.attrs(&module).has(AttrKind::NonNull));
/// assert_eq!(Position::parse("@f/arg0", &module)?, argument);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The function that holds the anchor; `NONE` for a floating constant.
    scope: GlobalId,
    /// An origin tagged `Inst`, a constant, or `NONE` for a part of a function's interface.
    anchor: Word,
    kind: PositionKind,
    /// Of an argument or a call-site argument.
    number: u32,
    /// The caller and the origin of the call through which the scope is seen.
    context: (GlobalId, Origin),
}

/// A local value with the view in which its id has meaning.
pub type InView<'a, T> = (View<'a>, T);

impl Position {
    pub const INVALID: Self = Self::interface(PositionKind::Invalid, GlobalId::NONE, 0);

    const fn interface(kind: PositionKind, scope: GlobalId, number: u32) -> Self {
        Self { scope, anchor: Word::NONE, kind, number, context: (GlobalId::NONE, Origin::new(0)) }
    }

    const fn at(kind: PositionKind, scope: GlobalId, origin: Origin, number: u32) -> Self {
        Self { anchor: Word::new(Tag::Inst, origin.index()), ..Self::interface(kind, scope, number) }
    }

    fn at_inst(kind: PositionKind, view: &View<'_>, inst: InstId, number: u32) -> Self {
        Self::at(kind, view.func(view.func_of(inst)).global, view.origin(inst), number)
    }

    pub const fn function(function: GlobalId) -> Self {
        Self::interface(PositionKind::Function, function, 0)
    }

    pub const fn returned(function: GlobalId) -> Self {
        Self::interface(PositionKind::Returned, function, 0)
    }

    pub const fn argument(function: GlobalId, number: u32) -> Self {
        Self::interface(PositionKind::Argument, function, number)
    }

    /// The position that describes `value`: an argument, a call's result, or else a floating one.
    pub fn value(view: &View<'_>, value: Value) -> Self {
        match value.kind() {
            ValueKind::Arg(arg) => Self::argument(view.func(view.arg(arg).func).global, view.arg_number(arg) as u32),
            ValueKind::Inst(inst) if view.opcode(inst).is_call() => Self::call_site_returned(view, inst),
            ValueKind::Inst(inst) => Self::inst(view, inst),
            _ => Self::constant(value),
        }
    }

    /// The floating position of a constant or a global's address.
    pub const fn constant(value: Value) -> Self {
        if !value.is_constant() {
            return Self::INVALID;
        }
        Self { anchor: value.0, ..Self::interface(PositionKind::Floating, GlobalId::NONE, 0) }
    }

    /// The floating position of an instruction, even if it is a call.
    pub fn inst(view: &View<'_>, inst: InstId) -> Self {
        Self::at_inst(PositionKind::Floating, view, inst, 0)
    }

    /// The floating position of the instruction of `function` that has this origin.
    pub const fn floating(function: GlobalId, origin: Origin) -> Self {
        Self::at(PositionKind::Floating, function, origin, 0)
    }

    /// Invalid unless `inst` is a call.
    pub fn call_site(view: &View<'_>, inst: InstId) -> Self {
        view.call(inst).map_or(Self::INVALID, |_| Self::at_inst(PositionKind::CallSite, view, inst, 0))
    }

    /// Invalid unless `inst` is a call.
    pub fn call_site_returned(view: &View<'_>, inst: InstId) -> Self {
        view.call(inst).map_or(Self::INVALID, |_| Self::at_inst(PositionKind::CallSiteReturned, view, inst, 0))
    }

    /// Invalid unless `inst` is a call with such an argument.
    pub fn call_site_argument(view: &View<'_>, inst: InstId, number: u32) -> Self {
        let call = view.call(inst).filter(|call| (number as usize) < call.args.len());
        call.map_or(Self::INVALID, |_| Self::at_inst(PositionKind::CallSiteArgument, view, inst, number))
    }

    /// The operand that `site` passes as its callee's argument `number`; invalid where a callback does not say.
    pub fn passed_by(view: &View<'_>, site: &CallSite, number: u32) -> Self {
        site.operand_number(view, number)
            .map_or(Self::INVALID, |operand| Self::call_site_argument(view, site.inst, operand))
    }

    /// The call site of a call-site position, and otherwise the function that holds the position.
    pub fn function_scope(self) -> Self {
        match self.kind {
            _ if self.is_any_call_site() => Self { kind: PositionKind::CallSite, number: 0, ..self },
            _ if self.scope.is_none() => Self::INVALID,
            _ => Self { context: self.context, ..Self::function(self.scope) },
        }
    }

    pub const fn kind(self) -> PositionKind {
        self.kind
    }

    /// A function, its return value or one of its arguments.
    pub const fn is_function_interface(self) -> bool {
        matches!(self.kind, PositionKind::Function | PositionKind::Returned | PositionKind::Argument)
    }

    /// A function or a call site as a whole.
    pub const fn is_function_scope(self) -> bool {
        matches!(self.kind, PositionKind::Function | PositionKind::CallSite)
    }

    pub const fn is_any_call_site(self) -> bool {
        matches!(self.kind, PositionKind::CallSite | PositionKind::CallSiteReturned | PositionKind::CallSiteArgument)
    }

    /// An argument or a call-site argument.
    pub const fn is_argument(self) -> bool {
        matches!(self.kind, PositionKind::Argument | PositionKind::CallSiteArgument)
    }

    /// The function that is or holds the anchor.
    pub const fn anchor_scope(self) -> Option<GlobalId> {
        self.scope.some()
    }

    /// The origin of the anchor, if that is an instruction.
    pub fn anchor_origin(self) -> Option<Origin> {
        (self.anchor.tag() == Tag::Inst).then(|| Origin::new(self.anchor.index()))
    }

    /// The anchor, if it is an instruction that `module` still has.
    pub fn anchor_inst(self, module: &Module) -> Option<InView<'_, InstId>> {
        find_inst(module, self.scope.some()?, self.anchor_origin()?)
    }

    /// What the position is attached to. A local belongs to the scope's chunk; a declaration's argument is no value.
    pub fn anchor_value(self, module: &Module) -> Option<Value> {
        match self.kind {
            PositionKind::Invalid => None,
            PositionKind::Function | PositionKind::Returned => Some(self.scope.into()),
            PositionKind::Argument => self.scope_argument(module, self.number),
            _ if self.scope.is_none() => Some(Value(self.anchor)),
            _ => self.anchor_inst(module).map(|(_, inst)| inst.into()),
        }
    }

    /// What the position describes: the operand of a call-site argument, and otherwise the anchor.
    pub fn associated_value(self, module: &Module) -> Option<Value> {
        if self.kind == PositionKind::CallSiteArgument {
            self.scope_argument(module, self.number)
        } else {
            self.anchor_value(module)
        }
    }

    /// The type of what the position describes; for a returned position, the return type.
    pub fn associated_type(self, module: &Module) -> Option<TypeId> {
        let signature = || signature(&module.tables, self.scope);
        match self.kind {
            PositionKind::Returned => Some(signature()?.ret),
            PositionKind::Argument => signature()?.params.get(self.number as usize).copied(),
            _ => match self.associated_value(module)? {
                local if local.is_local() => Some(module.body(self.scope)?.0.type_of(local)),
                constant => Some(module.tables.type_of(constant)),
            },
        }
    }

    /// For a call-site position the function that is called, or called back with this operand; otherwise the scope.
    pub fn associated_function(self, module: &Module) -> Option<GlobalId> {
        if !self.is_any_call_site() {
            return self.anchor_scope();
        }
        if let Some(argument) = self.associated_argument(module) {
            return argument.anchor_scope();
        }
        let (view, inst) = self.anchor_inst(module)?;
        CallSite::direct(inst).callee(&view)
    }

    /// The argument that this position is, or that receives it. An operand that a broker hands to exactly one
    /// argument of its callbacks is associated with that argument, not with the broker's.
    pub fn associated_argument(self, module: &Module) -> Option<Self> {
        if self.kind != PositionKind::CallSiteArgument {
            return (self.kind == PositionKind::Argument).then(|| self.strip_call_base_context());
        }
        let (view, inst) = self.anchor_inst(module)?;
        let receivers = |site: CallSite| {
            let callee = site.callee(&view).unwrap_or_default();
            let count = signature(&module.tables, callee).map_or(0, |ty| ty.params.len() as u32);
            (0..count)
                .filter(move |&number| site.operand_number(&view, number) == Some(self.number))
                .map(move |number| Self::argument(callee, number))
        };
        let mut called_back = CallSite::callbacks(&view, inst).flat_map(receivers);
        match (called_back.next(), called_back.next()) {
            (Some(only), None) => Some(only),
            _ => receivers(CallSite::direct(inst)).next(),
        }
    }

    /// The anchor if it is an instruction, and otherwise the first instruction of the scope.
    pub fn context_inst(self, module: &Module) -> Option<InView<'_, InstId>> {
        if !self.is_function_interface() {
            return self.anchor_inst(module);
        }
        let (view, func) = module.body(self.scope)?;
        Some((view, view.insts(view.func(func).entry).next()?))
    }

    /// The number of the argument in the function that receives it.
    pub fn callee_argument_number(self, module: &Module) -> Option<u32> {
        self.associated_argument(module).unwrap_or(self).call_site_argument_number()
    }

    /// The number of the argument among the operands of the call.
    pub fn call_site_argument_number(self) -> Option<u32> {
        self.is_argument().then_some(self.number)
    }

    /// How many arguments the function or call has that this position is a part of.
    pub fn scope_argument_count(self, module: &Module) -> usize {
        if self.is_function_interface() {
            signature(&module.tables, self.scope).map_or(0, |ty| ty.params.len())
        } else {
            self.call(module).map_or(0, |call| call.args.len())
        }
    }

    /// Argument `number` of the function or call that this position is a part of.
    pub fn scope_argument(self, module: &Module, number: u32) -> Option<Value> {
        if self.is_function_interface() {
            let (view, func) = module.body(self.scope)?;
            view.args(func).nth(number as usize).map(Value::from)
        } else {
            self.call(module)?.args.get(number as usize).copied()
        }
    }

    /// The function or call that this position is a part of, its result unless that is `void`, and its arguments.
    pub fn siblings(self, module: &Module) -> Vec<Self> {
        let (returned, argument) = match self.kind {
            PositionKind::Invalid | PositionKind::Floating => return Vec::new(),
            _ if self.is_any_call_site() => (PositionKind::CallSiteReturned, PositionKind::CallSiteArgument),
            _ => (PositionKind::Returned, PositionKind::Argument),
        };
        let result = Self { kind: returned, number: 0, ..self };
        let has_result = result.associated_type(module).is_some_and(|ty| ty != TypeId::VOID);
        let arguments =
            (0..self.scope_argument_count(module) as u32).map(|number| Self { kind: argument, number, ..self });
        [self.function_scope()].into_iter().chain(has_result.then_some(result)).chain(arguments).collect()
    }

    /// This position as it is during the call of `call_site`, any position of that call.
    pub fn with_call_base_context(self, call_site: Self) -> Self {
        match call_site.anchor_origin() {
            Some(origin) if call_site.is_any_call_site() && self.kind != PositionKind::Invalid => {
                Self { context: (call_site.scope, origin), ..self }
            }
            _ => self.strip_call_base_context(),
        }
    }

    /// The call site through which this position is seen.
    pub fn call_base_context(self) -> Option<Self> {
        self.context.0.some().map(|caller| Self::at(PositionKind::CallSite, caller, self.context.1, 0))
    }

    pub const fn strip_call_base_context(self) -> Self {
        Self { context: Self::INVALID.context, ..self }
    }

    fn call(self, module: &Module) -> Option<Call<'_>> {
        let (view, inst) = self.anchor_inst(module).filter(|_| self.is_any_call_site())?;
        view.call(inst)
    }
}

fn signature(tables: &Tables, function: GlobalId) -> Option<crate::FnType<'_>> {
    let global = tables.global(function.some()?);
    tables.fn_type(global.value_ty).filter(|_| global.kind == GlobalKind::Function)
}

fn find_inst(module: &Module, function: GlobalId, origin: Origin) -> Option<InView<'_, InstId>> {
    let (view, func) = module.body(function)?;
    let rows = view.packed_rows(func);
    let origins = &view.columns.origins[rows.clone()];
    // Origins ascend with the rows until a pass adds or moves instructions.
    let offset = origins.binary_search(&origin).ok().or_else(|| origins.iter().position(|&own| own == origin))?;
    Some((view, InstId::new(rows.start + offset)))
}
