//! The notes that say why each fact holds or fails: how they are written while solving, and how they are read.
//!
//! A function's first note is `[attribute list before the pass, reason why its body was not used + 1]`. Each other is
//! `[position, kind, position of the attribute + 1, the attribute, whether a blocker follows, step...]`.

use ecsir_engine::position::Position;
use ecsir_engine::store::Word;
use ecsir_engine::*;

use super::Reason;
use super::program::{FactNode, Program};
use super::rules::Cause;
use crate::dense::Groups;

/// One link in an explanation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub reason: Reason,
    /// The floating position of the instruction that the reason speaks of.
    pub inst: Option<Position>,
    /// The fact of another position that this one depends on, by the first attribute of its kind.
    pub on: Option<(Position, AttrKind)>,
}

impl Step {
    const WORDS: usize = 6;

    pub(super) const fn general(reason: Reason) -> Self {
        Self { reason, inst: None, on: None }
    }

    fn encode(program: &Program, cause: &Cause, own: AttrKind) -> [Word; Self::WORDS] {
        let body = cause.inst.some().and_then(|_| program.body(cause.scope));
        let (scope, origin) = body.map(|body| (cause.scope, body.view.origin(cause.inst))).unwrap_or_default();
        let (function, at) =
            program.slots.get(cause.on.index()).map(|slot| (slot.function, slot.at.index())).unwrap_or_default();
        let fact = cause.fact.unwrap_or(own);
        [Word::int(cause.reason as u32), scope.0, origin.0, function.0, Word::int(at as u32), Word::int(fact as u32)]
    }

    fn decode(&[reason, scope, origin, function, at, fact]: &[Word; Self::WORDS]) -> Option<Self> {
        let global = |word: Word| Value(word).as_global();
        Some(Self {
            reason: Reason::from_code(reason.raw())?,
            inst: global(scope).map(|scope| Position::floating(scope, Origin(origin))),
            on: global(function).map(|function| interface(function, at.raw())).zip(AttrKind::from_code(fact.raw())),
        })
    }
}

fn interface(function: GlobalId, index: u32) -> Position {
    match index {
        0 => Position::function(function),
        1 => Position::returned(function),
        _ => Position::argument(function, index - 2),
    }
}

/// What the pass recorded of one kind of fact at one position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FactNote {
    /// Where the state was kept.
    pub position: Position,
    /// The first attribute of the kind.
    pub kind: AttrKind,
    /// The attribute that was written, and where.
    pub deduced: Option<(Position, Attr)>,
    /// What kept the fact from holding, or from being stronger.
    pub blocker: Option<Step>,
    /// What the deduced attribute rests on directly. Only the first few are kept.
    pub supports: Vec<Step>,
}

impl FactNote {
    /// Whether `note` is about `position`, and of `kind` if one is given, without decoding the rest of it.
    pub(super) fn concerns(note: &Note<'_>, position: Position, kind: Option<AttrKind>) -> bool {
        let (&[at, own_kind, written_at, ..], Some(index)) = (note.payload, position.attr_index()) else {
            return false;
        };
        (at.index() == index.index() || written_at.index() == index.index() + 1)
            && kind.is_none_or(|kind| own_kind.raw() == kind as u32)
    }

    pub fn decode(note: &Note<'_>) -> Option<Self> {
        let (NoteKind::Fact, &[at, kind, written_at, first, second, third, fourth, has_blocker, ref steps @ ..]) =
            (note.kind, note.payload)
        else {
            return None;
        };
        let mut steps = steps.as_chunks().0.iter().filter_map(Step::decode);
        let attr = bytemuck::cast([first, second, third, fourth]);
        Some(Self {
            position: interface(note.global, at.raw()),
            kind: AttrKind::from_code(kind.raw())?,
            deduced: written_at.raw().checked_sub(1).map(|index| (interface(note.global, index), attr)),
            blocker: if has_blocker.is_none() { None } else { steps.next() },
            supports: steps.collect(),
        })
    }
}

/// What the pass recorded of a function as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionNote {
    /// Its attributes before the pass.
    pub declared: AttrListId,
    /// Why nothing was deduced from its body.
    pub opaque: Option<Reason>,
}

impl FunctionNote {
    pub fn decode(note: &Note<'_>) -> Option<Self> {
        let (NoteKind::Fact, &[declared, opaque]) = (note.kind, note.payload) else { return None };
        Some(Self { declared: AttrListId(declared), opaque: opaque.raw().checked_sub(1).and_then(Reason::from_code) })
    }
}

/// Notes being written.
#[derive(Default)]
pub struct NoteBuffer {
    words: Vec<Word>,
    /// Each note's function, and where its payload ends.
    ends: Vec<(GlobalId, usize)>,
}

impl NoteBuffer {
    pub fn add_functions(&mut self, program: &Program) {
        for symbol in program.symbols.iter().filter(|symbol| !symbol.rows.is_empty()) {
            self.words.extend([symbol.global.attrs.0, Word::int(symbol.opaque.map_or(0, |reason| reason as u32 + 1))]);
            self.ends.push((symbol.id, self.words.len()));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Note<'_>> {
        let starts = [0].into_iter().chain(self.ends.iter().map(|&(_, end)| end));
        let note = |(&(global, end), start): (&(GlobalId, usize), usize)| Note {
            global,
            kind: NoteKind::Fact,
            payload: &self.words[start..end],
        };
        self.ends.iter().zip(starts).map(note)
    }
}

/// The causes of the states of one kind, kept while it is solved.
pub struct Trail {
    kind: AttrKind,
    position_count: usize,
    /// By node: what last lowered it, traced through floating nodes to where it began.
    blamed: Vec<Option<Cause>>,
    /// By position: what gave it more than its attributes say.
    credited: Vec<Option<Cause>>,
    /// By node: the causes of the rules that it met.
    supports: Groups<Cause>,
}

/// How many supports of one fact are kept, and how many rules are looked at to find them.
const MAX_SUPPORTS: usize = 6;
const MAX_VISITS: usize = 64;

impl Trail {
    pub fn new(kind: AttrKind, position_count: usize) -> Self {
        let supports = Groups::default();
        Self {
            kind,
            position_count,
            blamed: vec![None; position_count],
            credited: vec![None; position_count],
            supports,
        }
    }

    fn is_floating(&self, node: FactNode) -> bool {
        node != FactNode::UNKNOWN && node.index() >= self.position_count
    }

    pub fn blame(&mut self, node: FactNode, cause: Cause) {
        let earlier = self.blamed.get(cause.on.index()).filter(|_| self.is_floating(cause.on));
        let cause = earlier.copied().flatten().unwrap_or(cause);
        self.blamed.resize(self.blamed.len().max(node.index() + 1), None);
        self.blamed[node.index()] = Some(cause);
    }

    pub fn credit(&mut self, position: FactNode, cause: Cause) {
        self.credited[position.index()] = Some(cause);
    }

    pub fn rest_on(&mut self, supports: Groups<Cause>) {
        self.supports = supports;
    }

    /// Writes the note on `position`. `is_by_rules` says whether the rules showed more than was given.
    pub fn record(
        &self,
        program: &Program,
        notes: &mut NoteBuffer,
        position: FactNode,
        written: Option<(AttrPosition, Attr)>,
        is_by_rules: bool,
        is_limited: bool,
    ) {
        let blocker = self.blamed[position.index()].filter(|_| is_limited);
        let supports = match written {
            None if blocker.is_none() => return,
            None => Vec::new(),
            Some(_) if is_by_rules => self.supports_of(position),
            Some(_) => vec![self.credited[position.index()].unwrap_or(Cause::general(Reason::Declared))],
        };
        let slot = &program.slots[position.index()];
        let (written_at, attr) = written.map(|(at, attr)| (at.index() + 1, attr)).unwrap_or_default();
        notes.words.extend([slot.at.index(), self.kind as usize, written_at].map(|number| Word::int(number as u32)));
        notes.words.extend(bytemuck::cast::<Attr, [Word; 4]>(attr));
        notes.words.push(Word::int(blocker.is_some().into()));
        notes.words.extend(blocker.iter().chain(&supports).flat_map(|cause| Step::encode(program, cause, self.kind)));
        notes.ends.push((slot.function, notes.words.len()));
    }

    /// The first few causes that the state of `position` rests on, looking through floating nodes.
    fn supports_of(&self, position: FactNode) -> Vec<Cause> {
        let (mut found, mut nodes, mut visits) = (Vec::<Cause>::new(), vec![position], 0..MAX_VISITS);
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            next += 1;
            for (&cause, _) in self.supports.get(node.0).iter().zip(&mut visits) {
                let is_same = |other: &Cause| {
                    other.on == cause.on
                        && (cause.on != FactNode::UNKNOWN || (other.scope, other.inst) == (cause.scope, cause.inst))
                };
                if self.is_floating(cause.on) && cause.reason != Reason::Checked {
                    nodes.extend((!nodes.contains(&cause.on)).then_some(cause.on));
                } else if found.len() < MAX_SUPPORTS && !found.iter().any(is_same) {
                    found.push(cause);
                }
            }
        }
        if found.is_empty() { vec![Cause::general(Reason::NothingAgainst)] } else { found }
    }
}
