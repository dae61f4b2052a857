//! Writing what was deduced into the attribute lists of functions.

use bevy_ecs::prelude::Resource;
use ecsir_engine::*;

use super::notes::NoteBuffer;
use super::program::{FactNode, Program};

#[derive(Resource, Default)]
pub struct Findings {
    attrs: Vec<(FactNode, Attr)>,
    pub notes: NoteBuffer,
}

impl Findings {
    /// Takes note of `attr`, or of the most of it that is switched on, and gives what will be written where.
    pub fn add(
        &mut self,
        program: &Program,
        function: GlobalId,
        at: AttrPosition,
        attr: Attr,
    ) -> Option<(AttrPosition, Attr)> {
        let node = program.symbol(function).node(at);
        let weaker = [AttrKind::ReadOnly, AttrKind::WriteOnly].map(Attr::flag);
        let may_weaken = attr.is(AttrKind::ReadNone) && program.declared(node).access() == ModRef::ReadWrite;
        let mut candidates = [attr].into_iter().chain(weaker.into_iter().filter(|_| may_weaken));
        let attr = candidates.find(|attr| program.options.is_enabled(attr.kind()))?;
        let is_there = program.module.tables.attrs_at(program.symbol(function).global.attrs, at).0.contains(&attr);
        (!is_there).then(|| {
            self.attrs.push((node, attr));
            (at, attr)
        })
    }

    /// How many attributes of this kind were deduced.
    pub fn count(&self, kind: AttrKind) -> u64 {
        self.attrs.iter().filter(|(_, attr)| attr.is(kind)).count() as u64
    }

    pub fn write(&mut self, program: &Program, tables: &mut Tables) {
        self.attrs.sort_by_key(|&(node, _)| node);
        let slot = |node: FactNode| &program.slots[node.index()];
        let (mut sets, mut attrs) = (Vec::new(), Vec::new());
        for of_function in self.attrs.chunk_by(|left, right| slot(left.0).function == slot(right.0).function) {
            let symbol = program.symbol(slot(of_function[0].0).function);
            sets.clear();
            sets.extend(tables.attr_list(symbol.global.attrs).0);
            sets.resize(sets.len().max(symbol.rows.len()), AttrSetId::NONE);
            for of_position in of_function.chunk_by(|left, right| left.0 == right.0) {
                let set = &mut sets[slot(of_position[0].0).at.index()];
                attrs.clear();
                attrs.extend(tables.attr_set(*set).0);
                for &(_, new) in of_position {
                    attrs.retain(|old| !supersedes(&new, old));
                    attrs.push(new);
                }
                *set = tables.intern_attr_set(&attrs);
            }
            drop_writable(tables, &mut sets);
            let list = tables.intern_attr_list(&sets);
            tables.update_global(symbol.id, |global| global.attrs = list);
        }
    }
}

fn supersedes(new: &Attr, old: &Attr) -> bool {
    use AttrKind::*;
    match (new.kind(), old.kind()) {
        (ReadNone, ReadOnly | WriteOnly) | (ReadNone | ReadOnly, Writable | Initializes) => true,
        (Dereferenceable, DereferenceableOrNull) => new.int() >= old.int(),
        (new, old) => new == old,
    }
}

/// A function that writes no argument memory may not have `writable` arguments.
fn drop_writable(tables: &mut Tables, sets: &mut [AttrSetId]) {
    if matches!(tables.attr_set(sets[0]).memory().get(MemoryPlace::Arg), ModRef::None | ModRef::Read) {
        for set in sets {
            let attrs = tables.attr_set(*set);
            if attrs.has(AttrKind::Writable) {
                let kept: Vec<Attr> = attrs.0.iter().copied().filter(|attr| !attr.is(AttrKind::Writable)).collect();
                *set = tables.intern_attr_set(&kept);
            }
        }
    }
}
