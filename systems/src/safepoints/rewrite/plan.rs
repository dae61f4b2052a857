//! Works out each safepoint's record, and inserts the bases and copies that the records call for.

use ahash::AHashMap;
use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{FuncId, InstId, Intrinsic, Opcode, Tables, TypeId, Value};

use super::call::offset_from;
use super::edges::invoke_targets;
use super::recompute::{Recomputer, cheap_steps};
use crate::dense::Numbering;
use crate::liveness::{LiveSet as Live, Liveness};
use crate::safepoints::bases::{Base, BaseAnalysis, is_undefined, merge_inputs};
use crate::safepoints::components::{Bases, Constants, Copies, LiveSet, Reasons, Rematerialised, Safepoint};
use crate::safepoints::policy::Managed;
use crate::safepoints::statepoint::Relocation;

pub(super) type Record = (Safepoint, LiveSet, Bases, Rematerialised, Constants);

/// The analyses and buffers that planning reuses from function to function.
#[derive(Default)]
pub(super) struct Planner {
    liveness: Liveness,
    live: Live,
    bases: BaseAnalysis,
    twins: AHashMap<InstId, InstId>,
    /// By value, once some safepoint has needed to know.
    fates: Vec<Option<Fate>>,
    recomputer: Recomputer,
    safepoints: Numbering,
    /// What each safepoint keeps alive, and the part of that list that is each one's.
    needs: Vec<(u32, Reasons)>,
    spans: Vec<std::ops::Range<usize>>,
    /// The live set being put together.
    members: Numbering,
}

/// What becomes of a pointer that is live at a safepoint.
#[derive(Clone, Copy)]
enum Fate {
    Relocated { base: Value },
    Rematerialised { base: Value },
    Constant,
}

impl Planner {
    /// The record of each of `calls`, in order.
    pub fn plan(
        &mut self,
        editor: &mut Editor<'_>,
        func: FuncId,
        (calls, queries): (&[InstId], &[InstId]),
        managed: &Managed,
    ) -> Result<Vec<Record>, Failure> {
        self.twins.clear();
        self.analyse(editor, func, managed);
        if !queries.is_empty() {
            self.answer_queries(editor, queries);
            editor.apply_replacements_in(func);
            self.analyse(editor, func, managed);
        }
        self.safepoints.clear();
        calls.iter().for_each(|&call| _ = self.safepoints.push(call.into()));
        self.find_needs(editor);
        self.fates.clear();
        self.fates.resize(self.liveness.numbering().values().len(), None);
        self.recomputer.clear();
        let mut records = Vec::with_capacity(calls.len());
        for (index, &call) in calls.iter().enumerate() {
            records.push(self.record(editor, Safepoint { func, call }, self.spans[index].clone())?);
        }
        self.recomputer.run(editor, &self.liveness.cfg, &self.safepoints);
        // Where rows may spill, only notes read these.
        if editor.keeps_notes() || !editor.may_spill() {
            self.recomputer.copies.sort_unstable();
            for copies in self.recomputer.copies.chunk_by(|left, right| left.0 == right.0) {
                editor.attach(copies[0].0, Copies(copies.iter().map(|&(_, copy)| copy).collect()));
            }
        }
        editor.journal().count("base pointers inserted", self.twins.len() as u64);
        editor.journal().count("addresses rematerialised", self.recomputer.copies.len() as u64);
        Ok(records)
    }

    fn analyse(&mut self, editor: &mut Editor<'_>, func: FuncId, managed: &Managed) {
        let view = editor.view();
        // Few types are not well known, and the last one asked about is likely to be the next.
        let mut last = (TypeId::VOID, false);
        self.liveness.compute_for_calls(&view, func, |ty| {
            if ty.index() < Tables::WELL_KNOWN_TYPES.len() {
                return managed.is_pointer(view.tables, ty);
            } else if ty != last.0 {
                last = (ty, managed.is_pointer(view.tables, ty));
            }
            last.1
        });
        // An undefined pointer may be any, and null is the one that a collector can be shown as a base.
        let insts = self.liveness.numbering().values().iter().filter_map(|value| value.as_inst());
        let choices = insts.filter(|&inst| matches!(view.opcode(inst), Opcode::Phi | Opcode::Select));
        let inputs = choices
            .flat_map(|choice| merge_inputs(&view, choice).map(move |(position, input)| (choice, position, input)));
        let undefined: Vec<_> = inputs.filter(|&(.., input)| is_undefined(view.tables, input)).collect();
        for (choice, position, _) in undefined {
            let ty = editor.view().ty(choice);
            let null = editor.tables_mut().zero(ty);
            editor.set_operand(choice, position, null);
        }
        self.bases.compute(&editor.view(), &self.liveness, managed);
    }

    /// Replaces the calls that ask for a pointer's base, or for its offset from that.
    fn answer_queries(&mut self, editor: &mut Editor<'_>, queries: &[InstId]) {
        for &query in queries {
            let pointer = editor.operand(query, 0);
            let is_tracked = pointer.is_constant() || self.liveness.numbering().get(pointer).is_some();
            let mut answer = if is_tracked { self.base_or_null(editor, pointer) } else { pointer };
            let ty = editor.view().ty(query);
            if editor.view().intrinsic(query) == Some(Intrinsic::GcGetPointerOffset) {
                answer = offset_from(editor, query, pointer, answer, i64::BITS);
                editor.take_name(answer, query);
            } else if ty != editor.view().type_of(answer) {
                answer = editor.insert(Place::Before(query), NewInst::cast(Opcode::AddrSpaceCast, answer, ty)).into();
            }
            editor.replace_later(query, answer);
        }
        queries.iter().for_each(|&query| editor.erase(query));
    }

    fn find_needs(&mut self, editor: &Editor<'_>) {
        let Self { liveness, live, safepoints, needs, spans, .. } = self;
        let (view, numbering) = (editor.view(), liveness.numbering());
        needs.clear();
        spans.resize(safepoints.values().len(), 0..0);
        let mut blocks: Vec<_> = safepoints.values().iter().map(|call| view.parent(InstId(call.0))).collect();
        blocks.dedup();
        for block in blocks {
            liveness.walk_back(&view, block, live, |inst, live| {
                let Some(index) = safepoints.get(inst.into()) else { return };
                let (start, result) = (needs.len(), numbering.get(inst.into()));
                let unwind = invoke_targets(editor, inst).map(|[_, unwind]| unwind);
                needs.extend(live.numbers().iter().filter(|&&number| Some(number) != result).map(|&number| {
                    let unwinds = unwind.is_some_and(|unwind| liveness.is_live_in(numbering.value(number), unwind));
                    (number, if unwinds { Reasons::USED_LATER | Reasons::UNWIND } else { Reasons::USED_LATER })
                }));
                let args = view.operands(inst).iter().filter_map(|&operand| numbering.get(operand));
                needs.extend(args.map(|number| (number, Reasons::ARGUMENT)));
                needs[start..].sort_unstable_by_key(|&(number, _)| number);
                spans[index as usize] = start..needs.len();
            });
        }
    }

    /// A base is live wherever a pointer derived from it is, so adding the bases needs no second liveness analysis.
    fn record(
        &mut self,
        editor: &mut Editor<'_>,
        safepoint: Safepoint,
        span: std::ops::Range<usize>,
    ) -> Result<Record, Failure> {
        for index in span.clone() {
            let number = self.needs[index].0;
            if self.fates[number as usize].is_none() {
                self.fates[number as usize] = Some(self.decide(editor, self.liveness.numbering().value(number))?);
            }
        }
        let Self { liveness, fates, needs, members, .. } = self;
        let (mut live, mut bases) = (Vec::with_capacity(span.len()), Vec::with_capacity(span.len()));
        let (mut rematerialised, mut constants) = (Vec::new(), Vec::new());
        members.clear();
        let mut enter = |value: Value, base: Option<u32>, reasons: Reasons| {
            let position = members.get(value).unwrap_or_else(|| {
                live.push((value, Reasons::empty()));
                bases.push(base.unwrap_or(bases.len() as u32));
                members.push(value)
            });
            live[position as usize].1 |= reasons;
            position
        };
        for own in needs[span].chunk_by(|left, right| left.0 == right.0) {
            let (value, reasons) = (liveness.numbering().value(own[0].0), own.iter().map(|need| need.1).collect());
            let as_base = Reasons::BASE | (reasons & Reasons::UNWIND);
            match fates[own[0].0 as usize] {
                Some(Fate::Relocated { base }) => {
                    let base = (base != value).then(|| enter(base, None, as_base));
                    enter(value, base, reasons);
                }
                Some(Fate::Rematerialised { base }) => {
                    rematerialised.push((InstId(value.0), enter(base, None, as_base)))
                }
                _ => constants.push(value),
            }
        }
        Ok((safepoint, LiveSet(live), Bases(bases), Rematerialised(rematerialised), Constants(constants)))
    }

    fn decide(&mut self, editor: &mut Editor<'_>, value: Value) -> Result<Fate, Failure> {
        let base = self.base_or_null(editor, value);
        let view = editor.view();
        let relocation = base.as_inst().and_then(|inst| Relocation::of(&view, &self.liveness.cfg, inst));
        if relocation.is_some_and(|relocation| relocation.base != relocation.derived) {
            let message = "an earlier statepoint relocated this interior pointer, and its base is no longer known; rewrite a function only once";
            return Err(Failure::new(editor.site(base), message));
        }
        Ok(match (cheap_steps(&view, value, base), value.as_inst()) {
            _ if base.is_constant() => Fate::Constant,
            (Some(steps), Some(address)) => {
                self.recomputer.add(address, steps);
                Fate::Rematerialised { base }
            }
            _ => Fate::Relocated { base },
        })
    }

    /// The base of `value`, with any twins that it takes inserted.
    fn base_or_null(&mut self, editor: &mut Editor<'_>, value: Value) -> Value {
        let mut pending = Vec::new();
        let base = self.promise_base(editor, value, &mut pending);
        while let Some((merge, twin)) = pending.pop() {
            let view = editor.view();
            let mut new = NewInst::new(view.opcode(merge), view.ty(merge), view.operands(merge)).at(view.loc(merge));
            for (position, input) in merge_inputs(&view, merge).collect::<Vec<_>>() {
                new.operands[position] = self.promise_base(editor, input, &mut pending);
            }
            let tables = editor.tables_mut();
            if new.op.opcode() == Opcode::GetElementPtr {
                // It makes a vector of one pointer, and with zero offsets that is the base in every lane.
                let offsets = tables.shaped_like(TypeId::I64, new.ty);
                new = NewInst::gep(new.ty, TypeId::I8, new.operands[0], &[tables.zero(offsets)]).at(new.loc);
            }
            let (kind, empty) = (tables.md_kind(b"is_base_value"), tables.intern_tuple(&[], false));
            new.attached = tables.with_attachment(new.attached, kind, empty.into());
            let name = editor.suffixed_name(merge, ".base");
            editor.insert_reserved(twin, Place::Before(merge), new.named(name));
        }
        base
    }

    fn promise_base(&mut self, editor: &mut Editor<'_>, value: Value, pending: &mut Vec<(InstId, InstId)>) -> Value {
        match self.bases.base(self.liveness.numbering(), value) {
            Base::Value(base) => base,
            Base::Constant => {
                let ty = editor.view().type_of(value);
                editor.tables_mut().zero(ty)
            }
            Base::TwinOf(merge) => Value::from(*self.twins.entry(merge).or_insert_with(|| {
                let twin = editor.reserve_inst();
                pending.push((merge, twin));
                twin
            })),
        }
    }
}
