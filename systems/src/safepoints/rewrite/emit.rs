//! Wraps each safepoint's call in a statepoint, and adds its result and its relocations.

use ahash::AHashMap;
use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{Attr, AttrKind, AttrListId, AttrPosition, AttrSetId, Bundle, CallConv, DataLayout, Extra, InstId};
use ecsir_engine::{ExtraId, Intrinsic, Op, Opcode, StrId, Tables, TypeId, Value};

use super::call::OwnedCall;
use super::edges::{after, invoke_targets, landing_pad};
use super::strip::OF_FUNCTIONS;
use super::unwind::UnwindSlots;
use crate::safepoints::components::{Reasons, Tokens};
use crate::safepoints::policy::fn_attr;
use crate::safepoints::statepoint::{FIRST_WRAPPED_ARG, WRAPPED_CALLEE};

/// The id in the stack map of a call without a `"statepoint-id"`.
const DEFAULT_ID: u64 = 0xABCD_EF00;
const ID: &str = "statepoint-id";
const PATCH_BYTES: &str = "statepoint-num-patch-bytes";
const DEOPT_LOWERING: &str = "deopt-lowering";
const TRANSITION_FLAG: usize = 1;
const DEOPT_LIVE_IN_FLAG: usize = 2;

/// What describes the wrapped callee by the positions of its parameters, or promises what a collection breaks.
const NOT_OF_STATEPOINTS: [AttrKind; 6] = [
    AttrKind::AllocSize,
    AttrKind::AllocKind,
    AttrKind::AllocAlign,
    AttrKind::AllocPtr,
    AttrKind::Returned,
    AttrKind::Speculatable,
];

/// A live set, with the position of each member's base.
#[derive(Clone, Copy)]
pub(super) struct Roots<'a> {
    pub live: &'a [(Value, Reasons)],
    pub bases: &'a [u32],
}

/// Emits the statepoints of one chunk, remembering what it has interned there.
pub(super) struct Emitter<'a> {
    layout: &'a DataLayout,
    pub slots: UnwindSlots,
    /// A call without operands to each intrinsic, by its overloaded type.
    templates: AHashMap<(Intrinsic, TypeId), NewInst>,
    /// By the wrapped call's attributes and type: the attributes of the statepoint, and the extra of its result.
    attrs: AHashMap<(AttrListId, TypeId), (AttrListId, ExtraId)>,
    /// Whether the module spells any attribute that directs a statepoint. Few do, and searching each call is slow.
    has_directives: bool,
    /// The last relocation, which the next of its type is made over.
    relocation: NewInst,
    numbers: Vec<Value>,
    default_id: Value,
    gc_live: StrId,
}

impl<'a> Emitter<'a> {
    pub fn new(tables: &mut Tables, layout: &'a DataLayout) -> Self {
        let (slots, templates, attrs, numbers) = Default::default();
        let (default_id, gc_live) = (tables.int(TypeId::I64, DEFAULT_ID as i64), tables.intern_str(b"gc-live"));
        let has_directives =
            [ID, PATCH_BYTES, DEOPT_LOWERING].iter().any(|key| tables.strings.find(key.as_bytes()).is_some());
        Self {
            layout,
            slots,
            templates,
            attrs,
            has_directives,
            relocation: NewInst::unreachable(),
            numbers,
            default_id,
            gc_live,
        }
    }

    /// Rewrites `call`, whose row goes on standing for the result if that `is_used`.
    pub fn emit(
        &mut self,
        editor: &mut Editor<'_>,
        call: InstId,
        is_used: bool,
        roots: Roots<'_>,
    ) -> Result<(Tokens, Vec<[InstId; 2]>), Failure> {
        let view = editor.view();
        let (op, ty, loc, mut place) = (view.op(call), view.ty(call), view.loc(call), after(editor, call));
        let op = if op.opcode() == Opcode::Call { Op::new(Opcode::Call).with_tail(op.tail()) } else { op };
        let unwind_block = invoke_targets(editor, call).map(|[_, unwind]| unwind);
        let pad = unwind_block.and_then(|block| landing_pad(editor, block));
        let is_local_input = |phi| view.incoming(phi).any(|(input, _)| roots.live.iter().any(|&(own, _)| own == input));
        if pad.is_none()
            && let Some(block) = unwind_block
            && (roots.live.iter().any(|(_, reasons)| reasons.contains(Reasons::UNWIND))
                || view.phis(block).any(is_local_input))
        {
            let message = "managed pointers are live where this call unwinds to a funclet, and only a landingpad can relocate them";
            return Err(Failure::new(editor.site(call), message));
        }
        let unwind = pad.filter(|&pad| view.ty(pad) == TypeId::TOKEN);

        let (mut wrapped, result_extra) = self.wrap(editor, call, roots);
        let statepoint = if is_used { editor.reserve_inst() } else { call };
        let new = wrapped.build(editor.tables_mut(), op).at(loc);
        if is_used {
            let name = editor.suffixed_name(call, ".statepoint");
            editor.insert_reserved(statepoint, Place::Before(call), new.named(name));
            let mut result = self.template(editor, Intrinsic::GcResult, ty);
            result.operands.insert(0, statepoint.into());
            result.detail.extra = result_extra;
            super::overwrite(editor, call, &result);
            editor.move_to(call, place);
            place = Place::After(call);
        } else {
            super::overwrite(editor, call, &new);
        }

        let mut relocations = vec![[InstId::NONE; 2]; roots.live.len()];
        for (position, relocation) in relocations.iter_mut().enumerate() {
            relocation[0] = self.relocate(editor, statepoint, roots, position, &mut place);
        }
        if let Some(pad) = unwind {
            let mut place = Place::After(pad);
            for position in (0..roots.live.len()).filter(|&own| roots.live[own].1.contains(Reasons::UNWIND)) {
                relocations[position][1] = self.relocate(editor, pad, roots, position, &mut place);
            }
        } else if let Some(pad) = pad {
            let slots = self.slots.carry(editor, [statepoint, pad], roots, &mut relocations, self.layout)?;
            if !slots.is_empty() {
                let listed = wrapped.bundle_shapes.pop().map_or(0, |gc_live| gc_live.input_count());
                wrapped.bundle_shapes.push(Bundle::new(self.gc_live, listed + slots.len()));
                wrapped.bundle_inputs.extend(slots);
                wrapped.overwrite(editor, statepoint);
            }
        }
        Ok((Tokens { statepoint, unwind }, relocations))
    }

    /// The statepoint for `inst`, with `gc-live` as its last bundle, and the extra of its result.
    fn wrap(&mut self, editor: &mut Editor<'_>, inst: InstId, roots: Roots<'_>) -> (OwnedCall, ExtraId) {
        let mut call = OwnedCall::of(editor, inst);
        let (tables, original) = (editor.tables(), editor.view().call(inst).expect("a safepoint is a call"));
        let own = self.has_directives.then(|| tables.attrs_at(call.attrs, AttrPosition::Function));
        let directive = |key| std::str::from_utf8(own?.text(tables, key)?).ok()?.parse::<u64>().ok();
        let (id, patch_bytes) = (directive(ID), directive(PATCH_BYTES).and_then(|count| u32::try_from(count).ok()));
        let mut flags = 0;
        if self.has_directives && fn_attr(tables, &original, DEOPT_LOWERING) == Some(b"live-in") {
            flags |= DEOPT_LIVE_IN_FLAG;
        }
        call.bundle_shapes.clear();
        call.bundle_inputs.clear();
        let mut listed: &[Value] = &[];
        for (tag, inputs) in original.bundles() {
            match tables.str(tag) {
                name @ (b"deopt" | b"gc-transition" | b"funclet") => {
                    flags |= if name == b"gc-transition" { TRANSITION_FLAG } else { 0 };
                    call.bundle_shapes.push(Bundle::new(tag, inputs.len()));
                    call.bundle_inputs.extend_from_slice(inputs);
                }
                b"gc-live" => listed = inputs,
                _ => {}
            }
        }
        let (view, others) = (editor.view(), call.bundle_inputs.len());
        let is_slot = |value: &Value| value.as_inst().is_some_and(|inst| view.opcode(inst) == Opcode::Alloca);
        call.bundle_inputs
            .extend(roots.live.iter().map(|&(value, _)| value).chain(listed.iter().copied().filter(is_slot)));
        if call.bundle_inputs.len() > others {
            call.bundle_shapes.push(Bundle::new(self.gc_live, call.bundle_inputs.len() - others));
        }

        let template = self.template(editor, Intrinsic::GcStatepoint, view.type_of(call.callee));
        let tables = editor.tables_mut();
        let id = id.map_or(self.default_id, |id| tables.int(TypeId::I64, id as i64));
        let [zero, count, flags] = [0, call.args.len(), flags].map(|number| self.number(tables, number));
        let patch_bytes = patch_bytes.map_or(zero, |count| tables.int(TypeId::I32, count.into()));
        call.args.insert_from_slice(0, &[id, patch_bytes, call.callee, count, flags]);
        call.args.extend([zero, zero]);
        let (attrs, result) =
            *self.attrs.entry((call.attrs, call.fn_ty)).or_insert_with(|| split_attrs(tables, call.attrs, call.fn_ty));
        (call.callee, call.fn_ty, call.attrs) = (template.operands[0], template.detail.ty, attrs);
        (call, result)
    }

    fn relocate(
        &mut self,
        editor: &mut Editor<'_>,
        token: InstId,
        roots: Roots<'_>,
        position: usize,
        place: &mut Place,
    ) -> InstId {
        let (value, view) = (roots.live[position].0, editor.view());
        let (ty, loc) = (view.type_of(value), view.loc(token));
        if self.relocation.ty != ty {
            self.relocation = self.template(editor, Intrinsic::GcRelocate, ty);
            self.relocation.operands.insert_from_slice(0, &[Value::NONE; 3]);
        }
        let base = self.number(editor.tables_mut(), roots.bases[position] as usize);
        let derived = self.number(editor.tables_mut(), position);
        let new = &mut self.relocation;
        new.operands[..3].copy_from_slice(&[token.into(), base, derived]);
        (new.name, new.loc) = (editor.suffixed_name(value, ".relocated"), loc);
        let inst = editor.insert(*place, &*new);
        *place = Place::After(inst);
        inst
    }

    #[inline]
    fn template(&mut self, editor: &mut Editor<'_>, intrinsic: Intrinsic, ty: TypeId) -> NewInst {
        let make = || {
            let tables = editor.tables_mut();
            let callee = super::declare(tables, intrinsic, &[ty], self.layout);
            let mut new = NewInst::call(tables, callee, &[]);
            // Cold, so that the register allocator does not take a relocation for a call that clobbers registers.
            let conv = if intrinsic == Intrinsic::GcRelocate { CallConv::COLD } else { CallConv::C };
            new.detail.extra = tables.intern_extra(Extra::Call { conv, attrs: AttrListId::NONE, bundles: &[] });
            new
        };
        let known = self.templates.entry((intrinsic, ty)).or_insert_with(make);
        NewInst::new(known.op, known.ty, &known.operands).with_detail(known.detail.ty, known.detail.extra)
    }

    /// An `i32` constant.
    #[inline]
    fn number(&mut self, tables: &mut Tables, number: usize) -> Value {
        while self.numbers.len() <= number {
            self.numbers.push(tables.int(TypeId::I32, self.numbers.len() as i64));
        }
        self.numbers[number]
    }
}

/// Deals a call's attributes out to its statepoint and its `gc.result`.
fn split_attrs(tables: &mut Tables, list: AttrListId, fn_ty: TypeId) -> (AttrListId, ExtraId) {
    let kept = |tables: &mut Tables, set: AttrSetId| {
        let is_directive =
            |attr: &Attr| [ID, PATCH_BYTES].iter().any(|key| tables.str(attr.text().0) == key.as_bytes());
        let is_dropped = |attr: &Attr| match attr.kind() {
            AttrKind::Text => is_directive(attr),
            kind => OF_FUNCTIONS.contains(&kind) || NOT_OF_STATEPOINTS.contains(&kind),
        };
        let attrs: Vec<Attr> = tables.attr_set(set).0.iter().copied().filter(|attr| !is_dropped(attr)).collect();
        tables.intern_attr_set(&attrs)
    };
    let own = tables.attr_list(list);
    let (function, result, params) =
        (own.at(AttrPosition::Function), own.at(AttrPosition::Return), own.params().to_vec());
    let mut sets = vec![AttrSetId::NONE; AttrPosition::Param(FIRST_WRAPPED_ARG as u32).index()];
    sets[AttrPosition::Function.index()] = kept(tables, function);
    sets[AttrPosition::Param(WRAPPED_CALLEE as u32).index()] =
        tables.intern_attr_set(&[Attr::with_type(AttrKind::ElementType, fn_ty)]);
    sets.extend(params.into_iter().map(|set| kept(tables, set)));
    let attrs = tables.intern_attr_list(&[AttrSetId::NONE, result]);
    (tables.intern_attr_list(&sets), tables.intern_extra(Extra::Call { conv: CallConv::C, attrs, bundles: &[] }))
}
