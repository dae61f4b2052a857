//! Puts a function back in SSA form once its pointers have been given new definitions.
//!
//! Each relocated pointer is a variable that its definition and its relocations write, and that all its uses read.

use bevy_ecs::prelude::Entity;
use ecsir_engine::analysis::{Cfg, Dominators};
use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::{BlockId, FuncId, InstId, Opcode, UseId, Value};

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
    /// By block number: its reads and writes in order, then the reads that its successors' phis make at its end.
    events: Groups<Event>,
    /// By variable: the numbers of the blocks that touch it, each with whether it writes it.
    touches: Groups<(u32, bool)>,
    /// By block number.
    phis: Groups<(u32, InstId)>,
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

impl Default for Event {
    fn default() -> Self {
        Self::Write(0, InstId::NONE)
    }
}

impl SsaBuilder {
    pub fn build(&mut self, editor: &mut Editor<'_>, func: FuncId, safepoints: &[Entity]) {
        self.find_variables(editor, safepoints);
        if self.variables > 0 {
            editor.with_flow(func, |editor, cfg, dominators| {
                self.find_events(editor, cfg);
                self.place_phis(editor, cfg, dominators);
                self.rename(editor, cfg, dominators);
            });
        }
        if editor.keeps_notes() {
            self.note_copies(editor, safepoints);
        }
    }

    fn find_variables(&mut self, editor: &Editor<'_>, safepoints: &[Entity]) {
        let Self { definitions, variable_of, .. } = self;
        let records =
            || safepoints.iter().map(|&entity| editor.world().entity(entity).components::<(&LiveSet, &Relocations)>());
        definitions.clear();
        variable_of.clear();
        for &(value, _) in records().flat_map(|(live, _)| &live.0) {
            if definitions.get(value).is_none() {
                variable_of.push(definitions.push(value));
            }
        }
        self.variables = variable_of.len();
        for (&(value, _), relocations) in records().flat_map(|(live, relocations)| live.0.iter().zip(&relocations.0)) {
            for &relocation in relocations.iter().filter(|relocation| relocation.is_some()) {
                variable_of.extend(definitions.get(value));
                definitions.push(relocation.into());
            }
        }
    }

    fn find_events(&mut self, editor: &Editor<'_>, cfg: &Cfg) {
        let Self { definitions, variable_of, events, touches, .. } = self;
        let (view, mut at_ends) = (editor.view(), Vec::new());
        for (number, &block) in (0..).zip(cfg.blocks()) {
            for inst in view.entries(block) {
                let opcode = view.opcode(inst);
                for (at, &operand) in editor.operand_uses(inst).zip(view.operands(inst)) {
                    // Only the unwinding slots use a relocation, and they mean that very one.
                    let Some(variable) = definitions.get(operand).filter(|&own| (own as usize) < self.variables) else {
                        continue;
                    };
                    if opcode == Opcode::Phi {
                        let source = BlockId(view.columns.uses[at.index() + 1].0);
                        at_ends.push((cfg.number(source) as u32, Event::Read(variable, at)));
                    } else if opcode.is_debug_record() {
                        events.push(number, Event::Mention(variable, at));
                    } else {
                        events.push(number, Event::Read(variable, at));
                    }
                }
                if let Some(definition) = definitions.get(inst.into()) {
                    events.push(number, Event::Write(variable_of[definition as usize], inst));
                }
            }
        }
        at_ends.into_iter().for_each(|(number, event)| events.push(number, event));
        events.finish(cfg.blocks().len());

        // By variable: the last blocks that read it first, and that wrote it.
        let mut last = vec![[u32::MAX; 2]; self.variables];
        for (variable, _) in
            (0..).zip(&definitions.values()[..self.variables]).filter(|(_, value)| value.as_arg().is_some())
        {
            touches.push(variable, (0, true));
            last[variable as usize][1] = 0;
        }
        for (number, &event) in (0..cfg.blocks().len() as u32)
            .flat_map(|number| events.get(number).iter().map(move |event| (number, event)))
        {
            let (variable, writes) = match event {
                Event::Write(variable, _) => (variable, true),
                Event::Read(variable, _) => (variable, false),
                Event::Mention(..) => continue,
            };
            let last = &mut last[variable as usize];
            if last[1] != number && std::mem::replace(&mut last[usize::from(writes)], number) != number {
                touches.push(variable, (number, writes));
            }
        }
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
            for &block in self.placer.place(cfg, dominators, writing, reading) {
                let sources = cfg.predecessors(block);
                let phi = editor.insert(
                    Place::Start(block),
                    NewInst::phi(ty, sources.iter().map(|&source| (original, source))).named(name),
                );
                self.phis.push(cfg.number(block) as u32, (variable, phi));
                count += 1;
            }
        }
        self.phis.finish(cfg.blocks().len());
        editor.journal().count("phis inserted", count);
    }

    fn rename(&mut self, editor: &mut Editor<'_>, cfg: &Cfg, dominators: &Dominators) {
        let Self { definitions, events, phis, renamer, .. } = self;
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
            for &event in events.get(number) {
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
