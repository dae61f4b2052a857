//! The notes that the rewrite leaves in its stage, and their meaning.

use ahash::AHashMap;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::store::Word;
use ecsir_engine::world::{Editor, stable_word};
use ecsir_engine::{FuncId, InstId, Intrinsic, Note, NoteKind, Notes, Origin, Value, View};

use super::components::{Bases, Constants, LiveSet, Reasons, Relocations, Rematerialised, Safepoint, Tokens};
use super::policy::Exemption;
use super::statepoint::Relocation;

/// All that the rewrite recorded of one function, in terms of the rewritten body.
#[derive(Clone, Debug, Default)]
pub struct Records {
    /// In program order.
    pub safepoints: Vec<Record>,
    /// The calls that are not safepoints.
    pub exempt: Vec<(InstId, Exemption)>,
    pub copies: Vec<StandIn>,
    /// The origin from which on, statepoints apart, instructions only serve to relocate.
    pub(super) bookkeeping: Option<Origin>,
}

/// One safepoint. Pointers go by their original definitions, whichever copy of them reaches the statepoint.
#[derive(Clone, Debug)]
pub struct Record {
    /// What has the origin of the original call: the `gc.result`, or else the statepoint.
    pub call: InstId,
    pub tokens: Tokens,
    pub live: Vec<Root>,
    /// Each with its base.
    pub rematerialised: Vec<(Value, Value)>,
    pub constants: Vec<Value>,
}

/// A member of a live set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root {
    pub value: Value,
    pub base: Value,
    pub reasons: Reasons,
    /// Its new value when the call returns.
    pub relocated: Option<InstId>,
    /// Its new value in the landing pad.
    pub unwound: Option<InstId>,
}

/// An instruction that stands for an original pointer after some safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StandIn {
    pub inst: InstId,
    pub original: Value,
    pub kind: CopyKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyKind {
    Relocated,
    Rematerialised,
    /// A phi of other copies.
    Merged,
}

impl Record {
    pub fn relocation_count(&self) -> usize {
        self.live.iter().flat_map(|root| [root.relocated, root.unwound]).flatten().count()
    }
}

impl Records {
    /// Decodes the notes on `func`, which `view` shows as it is in the stage that has them. Any that do not fit it are
    /// left out.
    pub fn decode(view: &View<'_>, func: FuncId, notes: &Notes) -> Self {
        let by_origin = view.locals(func).map(|local| (stable_word(view, local), local)).collect();
        let (decoder, mut records) = (Decoder { by_origin }, Self::default());
        for Note { kind, payload, .. } in notes.of(view.func(func).global) {
            match kind {
                NoteKind::Safepoint => records.safepoints.extend(decoder.safepoint(payload)),
                NoteKind::NotSafepoint => records.exempt.extend(decoder.exemption(payload)),
                NoteKind::Relocated => records.copies.extend(decoder.copy(payload)),
                _ => {}
            }
        }
        let relocations = records.copies.iter().filter(|copy| copy.kind == CopyKind::Relocated);
        records.bookkeeping = relocations.map(|copy| view.origin(copy.inst)).min();
        records.add_given(view, func);
        records
    }

    /// Adds a record for each statepoint that was there before the rewrite, from what the IR itself says.
    fn add_given(&mut self, view: &View<'_>, func: FuncId) {
        let mut given = AHashMap::new();
        for (statepoint, _) in self.exempt.extract_if(.., |&mut (_, why)| why == Exemption::Statepoint) {
            given.insert(statepoint, self.safepoints.len());
            let (live, rematerialised, constants) = Default::default();
            let tokens = Tokens { statepoint, unwind: None };
            self.safepoints.push(Record { call: statepoint, tokens, live, rematerialised, constants });
        }
        if given.is_empty() {
            return;
        }
        self.exempt
            .retain(|&(call, _)| !matches!(view.intrinsic(call), Some(Intrinsic::GcRelocate | Intrinsic::GcResult)));
        let (cfg, mut originals) = (Cfg::new(view, func), AHashMap::<Value, Value>::new());
        for inst in cfg.reverse_postorder().iter().flat_map(|&block| view.insts(block)) {
            let Some(relocation) = Relocation::of(view, &cfg, inst) else { continue };
            let Some(record) = given.get(&relocation.statepoint).map(|&index| &mut self.safepoints[index]) else {
                continue;
            };
            let [value, base] =
                [relocation.derived, relocation.base].map(|own| originals.get(&own).copied().unwrap_or(own));
            originals.insert(inst.into(), value);
            self.copies.push(StandIn { inst, original: value, kind: CopyKind::Relocated });
            let pad = view.operand(inst, 0).as_inst().filter(|&token| token != relocation.statepoint);
            let is_argument =
                view.call(relocation.statepoint).is_some_and(|call| call.args.contains(&relocation.derived));
            let reasons = if is_argument { Reasons::USED_LATER | Reasons::ARGUMENT } else { Reasons::USED_LATER };
            let position = record.live.iter().position(|root| root.value == value).unwrap_or_else(|| {
                record.live.push(Root { value, base, reasons, relocated: None, unwound: None });
                record.live.len() - 1
            });
            let root = &mut record.live[position];
            *if pad.is_some() { &mut root.unwound } else { &mut root.relocated } = Some(inst);
            record.tokens.unwind = record.tokens.unwind.or(pad);
        }
        self.safepoints.sort_by_key(|record| record.tokens.statepoint);
    }

    pub fn relocation_count(&self) -> usize {
        self.safepoints.iter().map(Record::relocation_count).sum()
    }
}

struct Decoder {
    by_origin: AHashMap<Word, Value>,
}

impl Decoder {
    fn value(&self, word: Word) -> Option<Value> {
        self.by_origin.get(&word).copied()
    }

    fn inst(&self, word: Word) -> Option<InstId> {
        self.value(word)?.as_inst()
    }

    fn safepoint(&self, payload: &[Word]) -> Option<Record> {
        let (&[call, statepoint, unwind, live, rematerialised], rest) = payload.split_first_chunk()?;
        let (live, rest) = rest.split_at_checked(5 * live.index())?;
        let (rematerialised, constants) = rest.split_at_checked(2 * rematerialised.index())?;
        let root = |&[value, base, reasons, relocated, unwound]: &[Word; 5]| {
            Some(Root {
                value: self.value(value)?,
                base: self.value(base)?,
                reasons: Reasons::from_bits_truncate(reasons.raw() as u8),
                relocated: self.inst(relocated),
                unwound: self.inst(unwound),
            })
        };
        let with_base = |&[value, base]: &[Word; 2]| self.value(value).zip(self.value(base));
        Some(Record {
            call: self.inst(call)?,
            tokens: Tokens { statepoint: self.inst(statepoint)?, unwind: self.inst(unwind) },
            live: live.as_chunks().0.iter().filter_map(root).collect(),
            rematerialised: rematerialised.as_chunks().0.iter().filter_map(with_base).collect(),
            constants: constants.iter().filter_map(|&word| self.value(word)).collect(),
        })
    }

    fn exemption(&self, payload: &[Word]) -> Option<(InstId, Exemption)> {
        let &[call, why] = payload else { return None };
        self.inst(call).zip(Exemption::ALL.get(why.index()).copied())
    }

    fn copy(&self, payload: &[Word]) -> Option<StandIn> {
        let &[inst, original, kind] = payload else { return None };
        let kind = *[CopyKind::Relocated, CopyKind::Rematerialised, CopyKind::Merged].get(kind.index())?;
        Some(StandIn { inst: self.inst(inst)?, original: self.value(original)?, kind })
    }
}

/// The components of a safepoint.
pub(super) type Components<'a> =
    (&'a Safepoint, &'a Tokens, &'a LiveSet, &'a Bases, &'a Relocations, &'a Rematerialised, &'a Constants);

/// The payload of a [`NoteKind::Safepoint`].
pub(super) fn encode_safepoint(view: &View<'_>, components: Components<'_>) -> Vec<Word> {
    let (safepoint, tokens, LiveSet(live), Bases(bases), Relocations(relocations), rematerialised, constants) =
        components;
    let (word, inst) = (|value| stable_word(view, value), |inst: InstId| stable_word(view, inst.into()));
    let mut payload = [safepoint.call, tokens.statepoint, tokens.unwind.unwrap_or_default()].map(inst).to_vec();
    payload.extend([live.len(), rematerialised.0.len()].map(|count| Word::int(count as u32)));
    for ((&(value, reasons), &base), &[relocated, unwound]) in live.iter().zip(bases).zip(relocations) {
        payload.extend([
            word(value),
            word(live[base as usize].0),
            Word::int(reasons.bits().into()),
            inst(relocated),
            inst(unwound),
        ]);
    }
    payload.extend(rematerialised.0.iter().flat_map(|&(address, base)| [inst(address), word(live[base as usize].0)]));
    payload.extend(constants.0.iter().map(|&value| word(value)));
    payload
}

pub(super) fn note_exemption(editor: &mut Editor<'_>, call: InstId, why: Exemption) {
    let view = editor.view();
    let (global, call) = (view.func(view.func_of(call)).global, stable_word(&view, call.into()));
    editor.journal().note(global, NoteKind::NotSafepoint, &[call, Word::int(why as u32)]);
}

pub(super) fn note_copy(editor: &mut Editor<'_>, StandIn { inst, original, kind }: StandIn) {
    let view = editor.view();
    let (global, [inst, original]) =
        (view.func(view.func_of(inst)).global, [inst.into(), original].map(|own| stable_word(&view, own)));
    editor.journal().note(global, NoteKind::Relocated, &[inst, original, Word::int(kind as u32)]);
}
