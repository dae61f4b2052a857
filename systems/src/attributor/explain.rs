//! Explanations of the facts at a position, put together from the notes of the attributor's stage.

use ecsir_engine::position::Position;
use ecsir_engine::*;

use super::Reason;
use super::notes::{FactNote, FunctionNote, Step};

/// One position, with what the input said of it and what the pass found.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub position: Position,
    /// Its attributes before the pass.
    pub declared: Vec<Attr>,
    /// For a position of a call, what was deduced for its counterpart in the callee.
    pub deduced: Vec<Deduction>,
    pub blocked: Vec<Blockage>,
    /// Why nothing is deduced here at all.
    pub opaque: Option<Reason>,
}

/// An attribute that the pass added.
#[derive(Clone, Debug)]
pub struct Deduction {
    pub attr: Attr,
    /// The tree of what it rests on, in preorder.
    pub chain: Vec<Link>,
}

/// A kind of fact that does not hold, or not in its strongest form.
#[derive(Clone, Debug)]
pub struct Blockage {
    /// The first attribute of the kind.
    pub kind: AttrKind,
    /// Whether a weaker form is declared or deduced.
    pub is_partial: bool,
    /// From the instruction that blocks it, through callees or callers, to the root of the trouble.
    pub chain: Vec<Link>,
}

/// A step at its depth in a chain. The steps one deeper that follow it explain its [`Step::on`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub depth: usize,
    pub step: Step,
}

/// A chain stops when it is this long. It goes on in the explanation of its last step's position.
const MAX_LINKS: usize = 16;

/// Whether the attributor made `stage` and kept its notes.
pub fn is_explained(stage: &Stage) -> bool {
    stage.notes.iter().any(|note| note.kind == NoteKind::Fact)
}

/// Explains each position of the function or call that `scope` is a part of. Without the attributor's notes, all that
/// `stage` has counts as declared.
pub fn explain(stage: &Stage, scope: Position) -> Vec<Explanation> {
    scope.siblings(&stage.module).into_iter().map(|position| explain_position(stage, position)).collect()
}

pub fn explain_position(stage: &Stage, position: Position) -> Explanation {
    explain_within(stage, position, MAX_LINKS)
}

/// Explains one position, following a chain into other positions only while it has fewer than `max_links`.
pub fn explain_within(stage: &Stage, position: Position, max_links: usize) -> Explanation {
    let module = &stage.module;
    let subject = counterpart(module, position);
    let function = subject.and_then(Position::anchor_scope);
    let header = function.and_then(|function| function_note(stage, function));
    let declared = match (header, position.attr_index()) {
        (Some(header), Some(at)) if position.is_function_interface() => module.tables.attrs_at(header.declared, at),
        _ => position.attrs(module),
    };
    let opaque = if function.is_none() && position.is_any_call_site() {
        Some(Reason::CallsUnknown)
    } else {
        header.and_then(|header| header.opaque)
    };
    let mut explanation =
        Explanation { position, declared: declared.0.to_vec(), deduced: Vec::new(), blocked: Vec::new(), opaque };
    for note in subject.into_iter().flat_map(|subject| fact_notes(stage, subject, None)) {
        if let Some((_, attr)) = note.deduced.filter(|&(at, _)| Some(at) == subject) {
            explanation.deduced.push(Deduction { attr, chain: supporting_chain(stage, &note, max_links) });
        }
        if Some(note.position) == subject && note.blocker.is_some() {
            let is_partial = holds(module, note.position, note.kind);
            explanation.blocked.push(Blockage {
                kind: note.kind,
                is_partial,
                chain: blocking_chain(stage, &note, max_links),
            });
        }
    }
    explanation
}

/// The position of a function's interface whose facts hold at `position`.
fn counterpart(module: &Module, position: Position) -> Option<Position> {
    if !position.is_any_call_site() {
        return position.is_function_interface().then(|| position.strip_call_base_context());
    }
    let (view, inst) = position.anchor_inst(module)?;
    let callee =
        view.direct_callee(inst).filter(|&callee| module.tables.global(callee).value_ty == view.detail(inst).ty)?;
    Some(Position::of_function(callee, position.attr_index()?))
}

fn function_note(stage: &Stage, function: GlobalId) -> Option<FunctionNote> {
    stage.notes.of(function).find_map(|note| FunctionNote::decode(&note))
}

/// The notes, of one kind or of all, whose state or attribute is at `position`.
fn fact_notes(stage: &Stage, position: Position, kind: Option<AttrKind>) -> impl Iterator<Item = FactNote> {
    let notes = position.anchor_scope().into_iter().flat_map(|function| stage.notes.of(function));
    notes.filter(move |note| FactNote::concerns(note, position, kind)).filter_map(|note| FactNote::decode(&note))
}

fn fact_note(stage: &Stage, (position, kind): (Position, AttrKind)) -> Option<FactNote> {
    fact_notes(stage, position, Some(kind)).next()
}

/// The attribute that `position` has of the kind of fact whose first attribute is `kind`.
pub fn attribute_of(module: &Module, position: Position, kind: AttrKind) -> Option<Attr> {
    let attrs = position.attrs(module);
    let kinds = super::kinds::ATTRS.iter().find(|kinds| kinds[0] == kind)?;
    kinds.iter().find_map(|&kind| attrs.get(kind)).copied()
}

fn holds(module: &Module, position: Position, kind: AttrKind) -> bool {
    attribute_of(module, position, kind).is_some()
}

fn supporting_chain(stage: &Stage, note: &FactNote, max_links: usize) -> Vec<Link> {
    let at = |depth: usize| move |&step: &Step| Link { depth, step };
    let (mut chain, mut seen) = (Vec::new(), vec![(note.position, note.kind)]);
    let mut pending: Vec<Link> = note.supports.iter().rev().map(at(0)).collect();
    while let Some(link) = pending.pop() {
        chain.push(link);
        if let Some(on) = link.step.on.filter(|on| !seen.contains(on) && chain.len() + pending.len() < max_links) {
            seen.push(on);
            let supports = fact_note(stage, on).map(|note| note.supports).filter(|supports| !supports.is_empty());
            let ground = if holds(&stage.module, on.0, on.1) { Reason::Declared } else { Reason::Implied };
            let supports = supports.unwrap_or_else(|| vec![Step::general(ground)]);
            pending.extend(supports.iter().rev().map(at(link.depth + 1)));
        }
    }
    chain
}

fn blocking_chain(stage: &Stage, note: &FactNote, max_links: usize) -> Vec<Link> {
    let mut seen = vec![(note.position, note.kind)];
    let steps = std::iter::successors(note.blocker, |step| {
        let on = step.on.filter(|on| !seen.contains(on))?;
        seen.push(on);
        let opaque = || function_note(stage, on.0.anchor_scope()?)?.opaque.map(Step::general);
        fact_note(stage, on).map_or_else(opaque, |note| note.blocker)
    });
    steps.take(max_links.max(1)).enumerate().map(|(depth, step)| Link { depth, step }).collect()
}
