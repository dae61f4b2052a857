//! A body reduced to hashes that mean the same in any module.

use std::ops::Range;

use crate::diff::likeness::{Likeness, mix};
use crate::ir::*;
use crate::store::Word;
use crate::tables::{Extra, Node, Tables};
use crate::vocab::{Field, Opcode};

/// A local's place in program order.
pub(super) type Place = usize;

/// In [`Outline::operands`], what is not a local.
const CONSTANT: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Arg,
    Block,
    Inst(Opcode),
}

pub(super) struct Item {
    pub value: Value,
    pub class: Class,
    /// All that it is apart from its name, its metadata, its attributes and which locals it uses.
    pub shape: u64,
    /// Its opcode, callee and numbers, whatever their types and flags.
    pub gist: u64,
    /// Zero if it has none, like `source`.
    pub name: u64,
    /// Its line and column; for a debug record, those of its variable and the name.
    pub source: u64,
    /// Of an instruction.
    pub block: Place,
    operands: Range<u32>,
}

impl Item {
    pub fn is_record(&self) -> bool {
        matches!(self.class, Class::Inst(opcode) if opcode.is_debug_record())
    }

    pub fn class_hash(&self) -> u64 {
        match self.class {
            Class::Arg => 0,
            Class::Block => 1,
            Class::Inst(opcode) => 2 + opcode as u64,
        }
    }
}

pub(super) struct Outline<'a> {
    pub view: View<'a>,
    pub func: FuncId,
    pub items: Vec<Item>,
    operands: Vec<u32>,
}

impl<'a> Outline<'a> {
    pub fn new(view: View<'a>, func: FuncId, likeness: &mut Likeness) -> Self {
        let (tables, mut outline) = (view.tables, Self { view, func, items: Vec::new(), operands: Vec::new() });
        let mut block = 0;
        for (place, value) in view.locals(func).enumerate() {
            let class = if value.as_arg().is_some() { Class::Arg } else { Class::Block };
            let name = likeness.of(tables, view.name_of(value).0);
            let mut item = Item { value, class, shape: 0, gist: 0, name, source: 0, block, operands: 0..0 };
            match value.kind() {
                ValueKind::Inst(inst) => outline.describe(inst, &mut item, likeness),
                ValueKind::Block(_) => block = place,
                _ => item.shape = likeness.of(tables, view.type_of(value).0),
            }
            outline.items.push(item);
        }
        outline
    }

    fn describe(&mut self, inst: InstId, item: &mut Item, likeness: &mut Likeness) {
        let (view, tables, first) = (self.view, self.view.tables, self.operands.len() as u32);
        let (op, detail) = (view.op(inst), view.detail(inst));
        let is_plain = matches!(tables.extra(detail.extra), Extra::None | Extra::Call { .. });
        let parts = [view.ty(inst).0, detail.ty.0, if is_plain { Word::NONE } else { detail.extra.0 }];
        let start = u64::from(bytemuck::cast::<Op, u32>(op));
        item.class = Class::Inst(op.opcode());
        item.shape = parts.into_iter().fold(start, |hash, part| mix(hash, likeness.of(tables, part)));
        item.gist = item.class_hash();
        let described = view.operands(inst).first().and_then(|first| first.as_node()).filter(|_| item.is_record());
        item.source = source_of(tables, described.unwrap_or(view.loc(inst)), likeness);
        for &operand in view.operands(inst) {
            let hash = likeness.of(tables, operand.0);
            item.shape = mix(item.shape, hash);
            match operand.kind() {
                ValueKind::Const(_) => item.gist = mix(item.gist, tables.as_u64(operand).unwrap_or(0)),
                ValueKind::Global(_) => item.gist = mix(item.gist, hash),
                _ => {}
            }
            self.operands.push(if operand.is_local() { self.place(operand) as u32 } else { CONSTANT });
        }
        item.operands = first..self.operands.len() as u32;
    }

    pub fn place(&self, local: Value) -> Place {
        let (view, func) = (&self.view, self.view.func(self.func));
        let of_inst = |block: BlockId, inst: InstId| {
            let insts_before = inst.index() - view.block(func.entry).first.index();
            self.arg_count() + block.index() - func.entry.index() + 1 + insts_before
        };
        match local.kind() {
            ValueKind::Inst(inst) => of_inst(view.parent(inst), inst),
            ValueKind::Block(block) => of_inst(block, view.block(block).first) - 1,
            _ => local.0.index() - func.first_arg.index(),
        }
    }

    /// Also the place of the entry block.
    pub fn arg_count(&self) -> usize {
        self.view.func(self.func).arg_rows().len()
    }

    /// Each operand's place, if it is a local.
    pub fn operands(&self, place: Place) -> impl ExactSizeIterator<Item = Option<Place>> + Clone {
        let Range { start, end } = self.items[place].operands;
        let operands = self.operands[start as usize..end as usize].iter();
        operands.map(|&operand| (operand != CONSTANT).then_some(operand as usize))
    }

    /// The places of the blocks.
    pub fn blocks(&self) -> impl Iterator<Item = Place> {
        self.view.blocks(self.func).map(|block| self.place(block.into()))
    }

    /// The places of a block's instructions and debug records.
    pub fn contents(&self, block: Place) -> Range<Place> {
        let id = self.view.block(BlockId(self.items[block].value.0));
        block + 1..block + 2 + id.last.index() - id.first.index()
    }

    pub fn origin(&self, place: Place) -> Origin {
        self.view.origin_of(self.items[place].value).expect("an item is a local")
    }

    /// For each item, its hash in `inner` together with those of its operands and its users, or of a block's contents.
    pub fn surroundings(&self, inner: &[u64]) -> Vec<u64> {
        let mut outer = vec![0_u64; self.items.len()];
        for (place, item) in self.items.iter().enumerate() {
            let mut own = inner[place];
            for (position, operand) in self.operands(place).enumerate() {
                let Some(operand) = operand else { continue };
                own = mix(own, inner[operand]);
                // Debug records come and go without the code changing.
                if !item.is_record() {
                    outer[operand] = outer[operand].wrapping_add(mix(inner[place], position as u64));
                }
            }
            outer[place] = outer[place].wrapping_add(own);
            if matches!(item.class, Class::Inst(_)) && !item.is_record() {
                outer[item.block] = outer[item.block].wrapping_add(mix(inner[place], u64::MAX));
            }
        }
        outer
    }
}

/// Where in the source a location or a variable is; zero if it does not say.
pub(super) fn source_of(tables: &Tables, node: NodeId, likeness: &mut Likeness) -> u64 {
    let Some(node) = node.some().map(|node| tables.node(node)) else { return 0 };
    let place = |node: Node<'_>| [Field::Line, Field::Column].map(|field| node.get(field));
    match (place_hash(place(node), tables.as_node(node.get(Field::InlinedAt)).map(place)), node.get(Field::Name).some())
    {
        (hash @ 1.., Some(name)) => mix(hash, likeness.of(tables, name.0)),
        (hash, _) => hash,
    }
}

/// Of a line and a column, with those of the call that they were inlined at; zero for line 0.
pub(super) fn place_hash(place: [Value; 2], call: Option<[Value; 2]>) -> u64 {
    let numbers = place.into_iter().chain(call.into_iter().flatten());
    if place[0].is_none() { 0 } else { numbers.fold(0, |hash, number| mix(hash, number.0.raw().into())) }
}
