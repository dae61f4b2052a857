//! Puts a function back in SSA form once its pointers have been given new definitions.
//!
//! Each relocated pointer is a variable that its definition and its relocations write, and that all its uses read.

use bevy_ecs::prelude::Entity;
use ecsir_engine::analysis::{Cfg, Dominators};
use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::{FuncId, InstId, Opcode, UseId, Value};

use crate::dense::{Groups, Numbering};
use crate::safepoints::components::{Copies, LiveSet, Relocations, Rematerialised};
use crate::safepoints::records::{CopyKind, StandIn, note_copy};
use crate::ssa::{Arrival, PhiPlacer, Renamer};

/// Buffers that are reused from function to function.
#[derive(Default)]
pub(super) struct SsaBuilder {
    /// Each variable's original, then the relocations.
    definitions: Numbering,
    /// By definition.
    variable_of: Vec<u32>,
    variables: usize,
    /// Each block's reads and writes in order, then the reads that its successors' phis make at its end.
    events: Vec<Event>,
    /// By block number, and one more: where its events start.
    event_starts: Vec<u32>,
    /// By block number: the reads at its end.
    at_ends: Groups<(u32, UseId)>,
    /// By variable: the numbers of the blocks that touch it, each with whether it writes it.
    touches: Groups<(u32, bool)>,
    /// By block number.
    phis: Groups<(u32, InstId)>,
    flow: (Cfg, Dominators),
    placer: PhiPlacer,
    renamer: Renamer<Value>,
}

#[derive(Clone, Copy)]
enum Event {
    Write(u32, InstId),
    Read(u32, UseId),
    /// By a debug record, which does not make the variable live.
    Mention(u32, UseId),
}

impl SsaBuilder {
    pub fn build(&mut self, editor: &mut Editor<'_>, func: FuncId, safepoints: &[Entity]) {
        self.find_variables(editor, safepoints);
        if self.variables > 0 {
            let (mut cfg, mut dominators) = std::mem::take(&mut self.flow);
            cfg.compute(&editor.view(), func);
            dominators.compute(&cfg);
            self.find_events(editor, &cfg);
            self.place_phis(editor, &cfg, &dominators);
            self.rename(editor, &cfg, &dominators);
            self.flow = (cfg, dominators);
        }
        if editor.keeps_notes() {
            self.note_copies(editor, safepoints);
        }
    }

    fn find_variables(&mut self, editor: &Editor<'_>, safepoints: &[Entity]) {
        let Self { definitions, variable_of, .. } = self;
        let record = |&entity: &Entity| editor.world().entity(entity).components::<(&LiveSet, &Relocations)>();
        let records: Vec<_> = safepoints.iter().map(record).collect();
        definitions.clear();
        variable_of.clear();
        for &(value, _) in records.iter().flat_map(|(live, _)| &live.0) {
            if definitions.get(value).is_none() {
                variable_of.push(definitions.push(value));
            }
        }
        self.variables = variable_of.len();
        for (&(value, _), relocations) in
            records.iter().flat_map(|(live, relocations)| live.0.iter().zip(&relocations.0))
        {
            for &relocation in relocations.iter().filter(|relocation| relocation.is_some()) {
                variable_of.extend(definitions.get(value));
                definitions.push(relocation.into());
            }
        }
    }

    fn find_events(&mut self, editor: &Editor<'_>, cfg: &Cfg) {
        let Self { definitions, variable_of, variables, events, event_starts, at_ends, touches, .. } = self;
        let view = editor.view();
        // Only the unwinding slots use a relocation, and they mean that very one.
        let variable = |value: Value| definitions.get(value).filter(|&own| (own as usize) < *variables);
        for phi in cfg.blocks().iter().flat_map(|&block| view.phis(block)) {
            for (at, (value, source)) in editor.operand_uses(phi).step_by(2).zip(view.incoming(phi)) {
                variable(value)
                    .into_iter()
                    .for_each(|variable| at_ends.push(cfg.number(source) as u32, (variable, at)));
            }
        }
        at_ends.finish(cfg.blocks().len());

        // By variable: the last blocks that read it first, and that wrote it.
        let mut last = vec![[u32::MAX; 2]; *variables];
        let mut touch = |variable: u32, number: u32, writes: bool| {
            let last = &mut last[variable as usize];
            if last[1] != number && std::mem::replace(&mut last[usize::from(writes)], number) != number {
                touches.push(variable, (number, writes));
            }
        };
        view.args(view.block(cfg.blocks()[0]).func)
            .filter_map(|arg| variable(arg.into()))
            .for_each(|own| touch(own, 0, true));
        events.clear();
        events.reserve(view.columns.uses.len());
        event_starts.clear();
        for (number, &block) in (0..).zip(cfg.blocks()) {
            event_starts.push(events.len() as u32);
            for inst in view.entries(block) {
                let (opcode, definition) = (view.opcode(inst), definitions.get(inst.into()));
                let is_relocation = definition.is_some_and(|own| own as usize >= *variables);
                if !is_relocation && opcode != Opcode::Phi {
                    for (at, &operand) in editor.operand_uses(inst).zip(view.operands(inst)) {
                        match variable(operand) {
                            Some(variable) if opcode.is_debug_record() => events.push(Event::Mention(variable, at)),
                            Some(variable) => {
                                touch(variable, number, false);
                                events.push(Event::Read(variable, at));
                            }
                            None => {}
                        }
                    }
                }
                if let Some(definition) = definition {
                    touch(variable_of[definition as usize], number, true);
                    events.push(Event::Write(variable_of[definition as usize], inst));
                }
            }
            for &(variable, at) in at_ends.get(number) {
                touch(variable, number, false);
                events.push(Event::Read(variable, at));
            }
        }
        event_starts.push(events.len() as u32);
        touches.finish(self.variables);
    }

    fn place_phis(&mut self, editor: &mut Editor<'_>, cfg: &Cfg, dominators: &Dominators) {
        let (mut blocks, mut count) = ([Vec::new(), Vec::new()], 0);
        // Last first, as each goes to the top of its block.
        for variable in (0..self.variables as u32).rev() {
            blocks.iter_mut().for_each(Vec::clear);
            self.touches
                .get(variable)
                .iter()
                .for_each(|&(number, writes)| blocks[usize::from(writes)].push(cfg.blocks()[number as usize]));
            let [reading, writing] = &blocks;
            if reading.is_empty() || writing.len() < 2 {
                continue;
            }
            let original = self.definitions.value(variable);
            let (ty, name) = (editor.view().type_of(original), editor.suffixed_name(original, ".current"));
            let mut new = NewInst::phi(ty, []).named(name);
            for &block in self.placer.place(cfg, dominators, writing, reading) {
                new.operands.clear();
                for &source in cfg.predecessors(block) {
                    new.operands.push(original);
                    new.operands.push(source.into());
                }
                let phi = editor.insert(Place::Start(block), &new);
                self.phis.push(cfg.number(block) as u32, (variable, phi));
                count += 1;
            }
        }
        self.phis.finish(cfg.blocks().len());
        editor.journal().count("phis inserted", count);
    }

    fn rename(&mut self, editor: &mut Editor<'_>, cfg: &Cfg, dominators: &Dominators) {
        let Self { definitions, events, event_starts, phis, renamer, .. } = self;
        renamer.start(cfg, definitions.values()[..self.variables].iter().copied());
        while let Some(Arrival { source, target, edges, is_first }) = renamer.advance(cfg) {
            let number = cfg.number(target) as u32;
            if !phis.get(number).is_empty() {
                let first = cfg.predecessors(target).partition_point(|&other| cfg.number(other) < cfg.number(source));
                for &(variable, phi) in phis.get(number) {
                    (first..first + edges as usize)
                        .for_each(|edge| editor.set_operand(phi, 2 * edge, renamer.get(variable)));
                }
            }
            if !is_first {
                continue;
            }
            for &(variable, phi) in phis.get(number) {
                renamer.set(variable, phi.into());
                if editor.keeps_notes() {
                    note_copy(
                        editor,
                        StandIn { inst: phi, original: definitions.value(variable), kind: CopyKind::Merged },
                    );
                }
            }
            for &event in &events[event_starts[number as usize] as usize..event_starts[number as usize + 1] as usize] {
                match event {
                    Event::Write(variable, inst) => renamer.set(variable, inst.into()),
                    Event::Read(variable, at) => editor.set_use(at, renamer.get(variable)),
                    // Where the variable is dead it has no phis, and what the walk last saw need not dominate.
                    Event::Mention(variable, at) => {
                        let current = renamer.get(variable);
                        if current
                            .as_inst()
                            .is_some_and(|inst| dominators.dominates(editor.view().parent(inst), target))
                        {
                            editor.set_use(at, current);
                        }
                    }
                }
            }
        }
    }

    fn note_copies(&self, editor: &mut Editor<'_>, safepoints: &[Entity]) {
        let relocations = self.definitions.values().iter().zip(&self.variable_of).skip(self.variables);
        let relocation = |(inst, &variable): (&Value, _)| StandIn {
            inst: InstId(inst.0),
            original: self.definitions.value(variable),
            kind: CopyKind::Relocated,
        };
        let mut copies: Vec<StandIn> = relocations.map(relocation).collect();
        let (world, mut seen) = (editor.world(), Numbering::default());
        for &(address, _) in
            safepoints.iter().filter_map(|&entity| world.get::<Rematerialised>(entity)).flat_map(|own| &own.0)
        {
            if seen.get(address.into()).is_none() {
                seen.push(address.into());
                let own = world.get::<Copies>(editor.entity(address)).into_iter().flat_map(|own| &own.0);
                copies.extend(own.map(|&inst| StandIn {
                    inst,
                    original: address.into(),
                    kind: CopyKind::Rematerialised,
                }));
            }
        }
        copies.into_iter().for_each(|copy| note_copy(editor, copy));
    }
}
