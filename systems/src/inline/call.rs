//! Putting a callee's body in the place of one call.

use std::ops::ControlFlow;

use ahash::AHashMap;
use ecsir_engine::store::Word;
use ecsir_engine::world::{Editor, NewInst, Place, stable_word};
use ecsir_engine::*;

use super::callee::Callee;
use super::copy::Splice;
use super::frame::Frame;
use super::site::CallSite;
use super::survey::Survey;
use super::unwind::Pads;
use super::{Reason, aliasing, attrs, funclets, nested, promises};
use crate::mapping::{How, Mapping, changed_words};

/// Inlines calls through one [`Editor`]. It remembers things about that editor's chunk, so make one for each.
pub struct Inliner {
    pub(super) layout: DataLayout,
    pub(super) survey: Survey,
    splice: Splice,
    frame: Frame,
    pads: Pads,
    merged_attrs: AHashMap<(AttrListId, AttrListId), AttrListId>,
    calls: Vec<InstId>,
}

impl Inliner {
    pub fn new(editor: &Editor<'_>) -> Self {
        let (survey, splice, frame, pads, merged_attrs, calls) = Default::default();
        Self { layout: editor.data_layout(), survey, splice, frame, pads, merged_attrs, calls }
    }

    /// Takes over the memory of an inliner that is done, and nothing that it knew.
    pub(super) fn with_buffers_of(self, done: Option<Self>) -> Self {
        match done {
            Some(Self { survey, splice, .. }) => Self { survey, splice, ..self },
            None => self,
        }
    }

    /// Replaces `call` by the body of `callee`, whatever that costs, or says why that would be wrong and changes nothing.
    /// Returns the copies of the callee's own calls, in its order.
    ///
    /// What the call's constant arguments rule out is not copied. Uses of the result change at the editor's next
    /// [sweep](Editor::apply_replacements).
    pub fn inline(&mut self, editor: &mut Editor<'_>, call: InstId, callee: &Callee) -> Result<&[InstId], Reason> {
        let site = CallSite::new(editor, call, callee, &self.layout)?;
        site.facts(&editor.view(), callee, &mut self.survey.args);
        self.walk_all(editor.tables(), callee);
        Ok(self.replace(editor, site, callee))
    }

    pub(super) fn walk_all(&mut self, tables: &Tables, callee: &Callee) {
        let ControlFlow::<std::convert::Infallible>::Continue(()) =
            self.survey.walk(&callee.view(tables), callee.func, &callee.summary, |_, _| ControlFlow::Continue(()));
    }

    /// Each instruction of the last callee that was copied, with its copy.
    pub(super) fn copies(&self) -> &[(InstId, InstId)] {
        &self.splice.insts
    }

    /// Inlines a call for which the survey has walked the whole callee.
    pub(super) fn replace(&mut self, editor: &mut Editor<'_>, mut site: CallSite, callee: &Callee) -> &[InstId] {
        self.update_caller(editor, &site, callee);
        if site.loc.is_none()
            && let Some(subprogram) = editor.tables().attachment(site.caller.attachments, FixedKind::Dbg)
        {
            // Every location in a function must lead back to its subprogram.
            site.loc = editor
                .tables_mut()
                .intern_node(&NodeBuilder::new(NodeKind::Location, false).with(Field::Scope, subprogram));
        }
        let unwind = site.targets.map(|targets| self.pads.detach(editor, &site, targets));
        self.frame.copy_arguments(editor, &mut site, callee, &self.layout);
        let scopes = callee.scopes(editor.tables(), site.attrs);
        let declared = aliasing::declare_scopes(editor, &site, callee, &scopes.parameters, &mut self.frame);

        let splice = &mut self.splice;
        splice.map.clear();
        let args = callee.columns().funcs[callee.func.index()].arg_rows().map(ArgId::new);
        args.zip(&site.args).for_each(|(arg, &value)| splice.map.insert(arg, value));
        splice.copy_body(editor, &site, callee, &self.survey);

        aliasing::annotate(editor, &site, callee, splice, &scopes.claims, &declared);
        promises::pass_on(editor, &site, callee, splice);
        if callee.summary.has_funclets {
            funclets::nest(editor, &site, splice);
        }
        self.calls.clear();
        self.calls
            .extend(splice.insts.iter().map(|&(_, copy)| copy).filter(|&copy| editor.view().opcode(copy).is_call()));
        self.calls.iter().for_each(|&call| nested::adapt(editor, &site, call));
        self.frame.bracket(editor, &site, splice, &self.layout);
        if editor.keeps_notes() {
            record_mapping(editor, &site, callee, splice);
        }
        if site.flattens_locations {
            for &(_, copy) in &splice.insts {
                if editor.view().opcode(copy).is_debug_record() {
                    editor.erase(copy);
                }
            }
        }
        if let Some(token) = site.convergence_token {
            converge_as_call(editor, token, &self.calls);
        }
        join_returns(editor, &site, splice);
        if let Some(unwind) = unwind {
            self.pads.redirect(editor, &unwind, callee, splice);
        }
        &self.calls
    }

    fn update_caller(&mut self, editor: &mut Editor<'_>, site: &CallSite, callee: &Callee) {
        let (ours, theirs) = (site.caller, callee.symbol);
        let merge = || attrs::merged(editor.tables_mut(), ours.attrs, theirs.attrs);
        let attrs = *self.merged_attrs.entry((ours.attrs, theirs.attrs)).or_insert_with(merge);
        let (gc, personality) =
            (ours.gc.some().unwrap_or(theirs.gc), ours.personality.some().unwrap_or(theirs.personality));
        editor.update_symbol(site.func, |caller| *caller = Global { attrs, gc, personality, ..*caller });
    }
}

/// The threads that entered the callee together are those that made the call together.
fn converge_as_call(editor: &mut Editor<'_>, token: Value, calls: &[InstId]) {
    if let Some(&entry) = calls.iter().find(|&&call| editor.view().intrinsic(call) == Some(Intrinsic::ConvergenceEntry))
    {
        editor.replace_later(entry, token);
        editor.erase(entry);
    }
}

/// Turns the copied `ret`s into jumps to the continuation, and the call into what they returned.
fn join_returns(editor: &mut Editor<'_>, site: &CallSite, splice: &Splice) {
    let ty = editor.view().ty(site.call);
    let mut incoming = smallvec::SmallVec::<[(Value, BlockId); 4]>::new();
    for &ret in &splice.returns {
        incoming.extend(editor.operands(ret).first().map(|&value| (value, editor.view().parent(ret))));
        match splice.continuation.filter(|_| splice.returns.len() > 1) {
            Some(continuation) => {
                editor.set_op(ret, Opcode::Br);
                editor.set_operands(ret, &[continuation.into()]);
            }
            None => editor.erase(ret),
        }
    }
    if ty != TypeId::VOID {
        let result = match incoming[..] {
            [(first, _), ref rest @ ..] if rest.iter().all(|&(value, _)| value == first) => editor.resolve(first),
            [] => site.call.into(),
            _ => {
                let phi = editor.insert(Place::Before(site.call), NewInst::phi(ty, incoming).at(site.loc));
                editor.take_name(phi, site.call);
                phi.into()
            }
        };
        // In unreachable code a call can be its own argument.
        let result = if result == site.call.into() { editor.tables_mut().poison(ty) } else { result };
        editor.replace_later(site.call, result);
    }
    editor.erase(site.call);
}

fn record_mapping(editor: &mut Editor<'_>, site: &CallSite, callee: &Callee, splice: &Splice) {
    let (ours, theirs) = (editor.view(), callee.view(editor.tables()));
    let is_listed = |&(from, _): &(Word, Word)| match Value(from).kind() {
        ValueKind::Arg(_) => true,
        // Dead locals have stand-ins, which are no copies.
        ValueKind::Block(block) => splice.is_copied(block),
        ValueKind::Inst(inst) => splice.is_copied(theirs.parent(inst)),
        _ => false,
    };
    let locals = splice.map.iter().filter(is_listed);
    let pairs = locals.flat_map(|(from, to)| [stable_word(&theirs, Value(from)), stable_word(&ours, Value(to))]);
    let words = &pairs.chain(changed_words(&splice.map)).collect::<Vec<_>>();
    let mapping = Mapping {
        how: How::Inlined,
        receiver: ours.func(site.func).global,
        source: callee.id,
        source_name: callee.symbol.name,
        file: StrId::NONE,
        call: Some(ours.origin(site.call)),
        words,
    };
    mapping.record(editor.journal());
}
