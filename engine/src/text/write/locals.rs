//! Operands, and the numbers of unnamed values.

use ahash::AHashMap;

use super::listing::{Class, Marks};
use super::printer::Printer;
use crate::ir::*;
use crate::tables::GlobalKind;

/// How a local is spelt.
#[derive(Clone, Copy)]
pub(super) enum Label {
    Named(StrId),
    Numbered(u32),
}

/// The numbers of one function's unnamed values, by row of its chunk. Other rows hold leftovers.
#[derive(Default)]
pub(super) struct Locals {
    func: Option<FuncId>,
    args: Vec<u32>,
    blocks: Vec<u32>,
    insts: Vec<u32>,
}

impl Locals {
    fn number(&mut self, view: &View<'_>, func: FuncId) {
        self.func = Some(func);
        let columns = &view.columns;
        for (numbers, rows) in [
            (&mut self.args, columns.args.len()),
            (&mut self.blocks, columns.blocks.len()),
            (&mut self.insts, columns.ops.len()),
        ] {
            numbers.resize(numbers.len().max(rows), 0);
        }
        let mut next = 0;
        let mut assign = |number: &mut u32, is_numbered: bool| {
            *number = next;
            next += u32::from(is_numbered);
        };
        for arg in view.args(func) {
            assign(&mut self.args[arg.index()], view.arg(arg).name.is_none());
        }
        for block in view.blocks(func) {
            assign(&mut self.blocks[block.index()], view.block(block).name.is_none());
            for inst in view.entries(block) {
                let is_numbered = columns.names[inst.index()].0.is_none() & (view.ty(inst) != TypeId::VOID);
                assign(&mut self.insts[inst.index()], is_numbered);
            }
        }
    }

    #[inline(always)]
    fn label(&self, view: &View<'_>, local: Value) -> Label {
        let row = local.0.index();
        let (name, numbers) = match local.kind() {
            ValueKind::Inst(_) => (view.columns.names[row].0, &self.insts),
            ValueKind::Arg(arg) => (view.arg(arg).name, &self.args),
            _ => (view.columns.blocks[row].name, &self.blocks),
        };
        if name.is_some() { Label::Named(name) } else { Label::Numbered(numbers[row]) }
    }
}

impl<'a, M: Marks> Printer<'a, M> {
    /// A value as an instruction names it: `%x`, `@f`, `42`, `!7`. A local must be of `view`.
    pub fn operand(&mut self, view: View<'a>, value: Value) -> &mut Self {
        self.enter_owner(view, value);
        self.value(value);
        self
    }

    /// A value with its type: `i32 %x`.
    pub fn typed_operand(&mut self, view: View<'a>, value: Value) -> &mut Self {
        self.enter_owner(view, value);
        self.typed(value);
        self
    }

    /// A global, a constant or metadata, without its type.
    pub fn shared_operand(&mut self, value: Value) -> &mut Self {
        self.value(value);
        self
    }

    /// Makes `func` the function whose locals are printed, unless it already is.
    pub(super) fn enter(&mut self, view: View<'a>, func: FuncId) {
        if self.locals.func != Some(func) || !self.view.columns.shares(&view.columns) {
            (self.view, self.tables) = (view, view.tables);
            self.locals.number(&view, func);
        }
    }

    fn enter_owner(&mut self, view: View<'a>, value: Value) {
        match value.kind() {
            ValueKind::Inst(inst) => self.enter(view, view.func_of(inst)),
            ValueKind::Arg(arg) => self.enter(view, view.arg(arg).func),
            ValueKind::Block(block) => self.enter(view, view.block(block).func),
            _ => self.tables = view.tables,
        }
    }

    /// Whether the current function takes variadic arguments.
    pub(super) fn is_in_variadic_function(&self) -> bool {
        let signature = self.locals.func.and_then(|func| self.tables.fn_type(self.view.symbol(func).value_ty));
        signature.is_some_and(|signature| signature.variadic)
    }

    pub(super) fn value(&mut self, value: Value) {
        match value.kind() {
            ValueKind::Inst(_) | ValueKind::Arg(_) | ValueKind::Block(_) => self.local(value),
            ValueKind::Global(global) => self.global_name(global),
            ValueKind::Const(constant) => self.constant(constant),
            _ => self.metadata(value),
        }
    }

    pub(super) fn typed(&mut self, value: Value) {
        if let Some(constant) = value.as_const() {
            return self.cached(value.0, |this| {
                this.ty(this.tables.const_type(constant)).out.byte(b' ');
                this.constant(constant);
            });
        }
        self.ty(self.view.type_of(value)).out.byte(b' ');
        if value.is_local() { self.local(value) } else { self.value(value) }
    }

    #[inline(always)]
    pub(super) fn local(&mut self, local: Value) {
        self.token(Class::Local, local, |this| {
            this.out.byte(b'%');
            this.bare_local(local);
        });
    }

    /// A local without its `%`.
    #[inline(always)]
    pub(super) fn bare_local(&mut self, local: Value) {
        self.label(self.locals.label(&self.view, local));
    }

    #[inline(always)]
    fn label(&mut self, label: Label) {
        match label {
            Label::Named(name) => self.out.name(self.tables.str(name)),
            Label::Numbered(number) => self.out.unsigned(number.into()),
        }
    }

    pub(super) fn global_name(&mut self, id: GlobalId) {
        let label = match self.tables.global(id).name.some() {
            Some(name) => Label::Named(name),
            None => Label::Numbered(self.global_number(id)),
        };
        self.token(Class::Global, id.into(), |this| {
            this.out.byte(b'@');
            this.label(label);
        });
    }

    #[cold]
    fn global_number(&mut self, id: GlobalId) -> u32 {
        let numbers = self.unnamed_globals.get_or_insert_with(|| {
            let globals = self.module.into_iter().flat_map(Module::globals);
            let mut unnamed: Vec<(GlobalKind, GlobalId)> =
                globals.filter(|(_, global)| global.name.is_none()).map(|(id, global)| (global.kind, id)).collect();
            unnamed.sort_by_key(|&(kind, _)| kind);
            unnamed.into_iter().map(|(_, id)| id).zip(0..).collect()
        });
        numbers.get(&id).copied().unwrap_or(id.index() as u32)
    }

    /// The block of a `blockaddress`, which may lie in another function.
    pub(super) fn addressed_block(&mut self, function: GlobalId, origin: Origin) {
        let labels = self.addressed_blocks.entry(function).or_insert_with(|| {
            let Some((view, func)) = self.module.and_then(|module| module.body(function)) else {
                return AHashMap::new();
            };
            let mut locals = Locals::default();
            locals.number(&view, func);
            view.blocks(func).map(|block| (view.block(block).origin, locals.label(&view, block.into()))).collect()
        });
        let label = labels.get(&origin).copied().unwrap_or(Label::Numbered(origin.index() as u32));
        self.token(Class::Local, Value::NONE, |this| {
            this.out.byte(b'%');
            this.label(label);
        });
    }
}
