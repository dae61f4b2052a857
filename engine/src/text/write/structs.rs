//! The identified structs that a module uses, in the order that LLVM finds them.

use ahash::AHashMap;

use super::numbering::{Symbols, push_operands};
use crate::ir::*;
use crate::store::{Tag, Word};
use crate::tables::{Const, Extra, StructName, Tables, Type};
use crate::vocab::AttrPayload;

#[derive(Default)]
pub(super) struct Structs {
    /// The nameless ones, then the named.
    pub order: Vec<TypeId>,
    /// The number of each nameless one.
    pub numbers: AHashMap<TypeId, u32>,
}

impl Structs {
    /// Without `through_metadata`, the constants that nodes hold are not searched.
    pub fn of(module: &Module, symbols: &Symbols, through_metadata: bool) -> Self {
        let tables = &module.tables;
        let mut search = Search::new(tables, through_metadata);
        for &id in symbols.variables.iter().chain(&symbols.aliases).chain(&symbols.ifuncs).chain(&symbols.functions) {
            let global = tables.global(id);
            search.ty(global.value_ty);
            search.attrs(global.attrs);
            global.operands().into_iter().for_each(|operand| search.value(operand));
            if let Some((view, func)) = module.body(id) {
                search.body(&view, func);
            }
        }
        module.header.named_metadata.iter().flat_map(|named| &named.operands).for_each(|&node| search.value(node));
        // LLVM does not look here, and so prints a struct that it never defines.
        for (_, global) in module.globals().filter(|_| through_metadata) {
            search.attachments(global.attachments);
        }
        let numbers = search.nameless.iter().copied().zip(0..).collect();
        Self { order: [search.nameless, search.named].concat(), numbers }
    }
}

struct Search<'a> {
    tables: &'a Tables,
    /// By tag and row. A table that is not searched has no rows here.
    seen: [Vec<bool>; Tag::ALL.len()],
    types: Vec<TypeId>,
    values: Vec<Value>,
    nameless: Vec<TypeId>,
    named: Vec<TypeId>,
}

impl<'a> Search<'a> {
    fn new(tables: &'a Tables, through_metadata: bool) -> Self {
        let mut seen: [Vec<bool>; Tag::ALL.len()] = Default::default();
        let metadata = [Tag::Node, Tag::Attach].into_iter().filter(|_| through_metadata);
        for tag in [Tag::Type, Tag::Const, Tag::AttrList, Tag::Extra].into_iter().chain(metadata) {
            seen[tag as usize] = vec![false; tables[tag].len()];
        }
        Self { tables, seen, types: Vec::new(), values: Vec::new(), nameless: Vec::new(), named: Vec::new() }
    }

    #[inline(always)]
    fn is_new(&mut self, word: Word) -> bool {
        match self.seen[word.tag() as usize].get_mut(word.index()) {
            Some(seen @ false) => {
                *seen = true;
                true
            }
            _ => false,
        }
    }

    fn body(&mut self, view: &View<'_>, func: FuncId) {
        // The debug records before an instruction count after it.
        let mut first_record = view.packed_rows(func).start;
        for inst in view.packed_rows(func).map(InstId::new).filter(|&inst| !view.opcode(inst).is_debug_record()) {
            self.ty(view.ty(inst));
            view.operands(inst).iter().for_each(|&operand| self.value(operand));
            let detail = view.detail(inst);
            if !view.opcode(inst).is_call() {
                self.ty(detail.ty);
            } else if self.is_new(detail.extra.0)
                && let Extra::Call { attrs, .. } = self.tables.extra(detail.extra)
            {
                self.attrs(attrs);
            }
            self.attachments(view.columns.attached[inst.index()].0);
            for record in first_record..inst.index() {
                let constants = view.operands(InstId::new(record)).iter().filter(|operand| operand.is_constant());
                constants.for_each(|&constant| self.value(constant));
            }
            first_record = inst.index() + 1;
        }
    }

    #[inline(always)]
    fn attachments(&mut self, list: AttachId) {
        if self.is_new(list.0) {
            self.tables.attachments(list).iter().for_each(|attachment| self.value(attachment.node));
        }
    }

    fn attrs(&mut self, list: AttrListId) {
        if self.is_new(list.0) {
            let tables = self.tables;
            let attrs = tables.attr_list(list).0.iter().flat_map(|&set| tables.attr_set(set).0);
            attrs.filter(|attr| attr.kind().payload() == AttrPayload::Type).for_each(|attr| self.ty(attr.ty()));
        }
    }

    #[inline(always)]
    fn ty(&mut self, ty: TypeId) {
        if self.is_new(ty.0) {
            self.new_type(ty);
        }
    }

    /// A type counts as seen once it waits on the stack, which is not quite preorder.
    fn new_type(&mut self, root: TypeId) {
        self.types.push(root);
        while let Some(ty) = self.types.pop() {
            if let Type::Struct(layout) = self.tables.ty(ty) {
                match layout.name {
                    StructName::Literal => {}
                    StructName::Named(_) => self.named.push(ty),
                    StructName::Numbered(_) => self.nameless.push(ty),
                }
            }
            for &part in self.tables[Tag::Type].get(ty.index()).iter().rev() {
                if self.is_new(part) {
                    self.types.push(TypeId(part));
                }
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, value: Value) {
        if self.is_new(value.0) {
            self.new_value(value);
        }
    }

    fn new_value(&mut self, root: Value) {
        self.open(root);
        while let Some(value) = self.values.pop() {
            if self.is_new(value.0) {
                self.open(value);
            }
        }
    }

    /// Takes the types of a constant, and leaves the operands of a constant or node for later.
    fn open(&mut self, value: Value) {
        let tables = self.tables;
        if let Some(node) = tables.as_node(value) {
            push_operands(node, &mut self.values, |operand| matches!(operand.0.tag(), Tag::Node | Tag::Const));
        } else if let Some(constant) = value.as_const() {
            self.ty(tables.const_type(constant));
            if let Const::Expr(expr) = tables.constant(constant) {
                self.ty(expr.source);
            }
            let start = self.values.len();
            self.values.extend(tables.const_operands(constant));
            self.values[start..].reverse();
        }
    }
}
