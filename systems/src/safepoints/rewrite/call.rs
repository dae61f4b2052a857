//! A call that is being changed, and the intrinsics that become calls into the runtime.

use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::{
    Attr, AttrKind, AttrListId, AttrPosition, AttrSetId, Bundle, Call, CallConv, DataLayout, FnType, Global, GlobalKind,
};
use ecsir_engine::{InstId, Intrinsic, Op, Opcode, Tables, Type, TypeId, Value};
use smallvec::SmallVec;

/// What an argument's attributes say of how it is passed. A direct call also heeds those of the callee's parameter.
const OF_PASSING: [AttrKind; 11] = [
    AttrKind::SignExt,
    AttrKind::ZeroExt,
    AttrKind::NoExt,
    AttrKind::InReg,
    AttrKind::ByVal,
    AttrKind::SRet,
    AttrKind::Nest,
    AttrKind::SwiftSelf,
    AttrKind::SwiftAsync,
    AttrKind::SwiftError,
    AttrKind::AlignStack,
];

/// A [`Call`] that owns its lists.
pub(super) struct OwnedCall {
    pub callee: Value,
    pub fn_ty: TypeId,
    pub conv: CallConv,
    pub attrs: AttrListId,
    pub args: SmallVec<[Value; 16]>,
    pub bundle_shapes: SmallVec<[Bundle; 4]>,
    pub bundle_inputs: SmallVec<[Value; 32]>,
    pub targets: SmallVec<[Value; 2]>,
}

impl OwnedCall {
    /// A copy of the call `inst`, which also states what the callee's declaration says of passing.
    pub fn of(editor: &mut Editor<'_>, inst: InstId) -> Self {
        let Call { callee, fn_ty, conv, attrs, args, bundle_shapes, bundle_inputs, targets } =
            editor.view().call(inst).expect("a safepoint is a call");
        let (args, bundle_shapes, bundle_inputs, targets) =
            (args.into(), bundle_shapes.into(), bundle_inputs.into(), targets.into());
        let mut call = Self { callee, fn_ty, conv, attrs, args, bundle_shapes, bundle_inputs, targets };
        call.adopt_declared_passing(editor.tables_mut());
        call
    }

    fn adopt_declared_passing(&mut self, tables: &mut Tables) {
        let callee = self.callee.as_global().map(|callee| tables.global(callee));
        let Some(callee) = callee.filter(|callee| callee.value_ty == self.fn_ty) else { return };
        let is_passing = |attr: &&Attr| OF_PASSING.contains(&attr.kind());
        let passing = |tables: &Tables, set: AttrSetId| tables.attr_set(set).0.iter().any(|attr| is_passing(&attr));
        if !tables.attr_list(callee.attrs).0.iter().skip(AttrPosition::Return.index()).any(|&set| passing(tables, set))
        {
            return;
        }
        let params = (0..tables.attr_list(callee.attrs).params().len() as u32).map(AttrPosition::Param);
        for position in params.chain([AttrPosition::Return]) {
            let [declared, own] = [callee.attrs, self.attrs].map(|list| tables.attr_list(list).at(position));
            if passing(tables, declared) && !passing(tables, own) {
                let adopted: Vec<Attr> = tables.attr_set(declared).0.iter().filter(is_passing).copied().collect();
                self.attrs = tables.edit_attrs(self.attrs, position, |attrs| attrs.extend(adopted));
            }
        }
    }

    pub fn as_call(&self) -> Call<'_> {
        let Self { callee, fn_ty, conv, attrs, ref args, ref bundle_shapes, ref bundle_inputs, ref targets } = *self;
        Call { callee, fn_ty, conv, attrs, args, bundle_shapes, bundle_inputs, targets }
    }

    pub fn build(&self, tables: &mut Tables, op: impl Into<Op>) -> NewInst {
        NewInst::from_call(tables, op, &self.as_call())
    }

    /// Gives it the function type that takes just its arguments, all fixed.
    pub fn retype(&mut self, editor: &mut Editor<'_>, ret: TypeId) {
        let params: Vec<TypeId> = self.args.iter().map(|&arg| editor.view().type_of(arg)).collect();
        self.fn_ty = editor.tables_mut().intern_type(Type::Function(FnType { ret, params: &params, variadic: false }));
    }

    /// Makes `inst` this call.
    pub fn overwrite(&self, editor: &mut Editor<'_>, inst: InstId) {
        let op = editor.view().op(inst);
        let new = self.build(editor.tables_mut(), op);
        super::overwrite(editor, inst, &new);
    }

    /// Sends it to a function of the runtime that returns nothing, declared if it was not.
    fn redirect(&mut self, editor: &mut Editor<'_>, name: &[u8], layout: &DataLayout) {
        self.retype(editor, TypeId::VOID);
        let tables = editor.tables_mut();
        let (name, ptr_ty) = (tables.intern_str(name), tables.ptr_type(layout.program_space));
        let symbol = Global { name, kind: GlobalKind::Function, ptr_ty, value_ty: self.fn_ty, ..Global::default() };
        self.callee = tables.declare_global(&symbol).into();
        self.attrs = tables.edit_attrs(self.attrs, AttrPosition::Return, Vec::clear);
    }
}

/// Makes a safepoint that calls an intrinsic call the runtime instead, since an intrinsic has no address to wrap.
/// The calls that it adds to ask for a base join `queries`.
pub(super) fn lower_intrinsic(editor: &mut Editor<'_>, inst: InstId, layout: &DataLayout, queries: &mut Vec<InstId>) {
    let Some(intrinsic) = editor.view().intrinsic(inst) else { return };
    let mut call = OwnedCall::of(editor, inst);
    if intrinsic == Intrinsic::Deoptimize {
        // It never comes back, and the `ret` that must follow has nothing to return.
        let view = editor.view();
        let ret = view.block(view.parent(inst)).last;
        super::overwrite(editor, ret, &NewInst::unreachable());
        if editor.view().ty(inst) != TypeId::VOID {
            let ty = editor.view().ty(inst);
            let poison = editor.tables_mut().poison(ty);
            editor.replace_later(inst, poison);
        }
        call.redirect(editor, b"__llvm_deoptimize", layout);
    } else {
        // The runtime may stop for a collection in mid-copy, so it gets each end as a base and an offset.
        let (target, source, length, element) = (call.args[0], call.args[1], call.args[2], call.args[3]);
        let verb = if intrinsic == Intrinsic::MemcpyElementUnorderedAtomic { "memcpy" } else { "memmove" };
        let size = editor.tables().as_u64(element).unwrap_or(1);
        call.args.clear();
        for pointer in [target, source] {
            let ty = editor.view().type_of(pointer);
            let get_base = super::declare(editor.tables_mut(), Intrinsic::GcGetPointerBase, &[ty, ty], layout);
            let new = NewInst::call(editor.tables_mut(), get_base, &[pointer]).at(editor.view().loc(inst));
            let query = editor.insert(Place::Before(inst), new);
            queries.push(query);
            let base = query.into();
            let bits = pointer_bits(editor, ty, layout);
            call.args.extend([base, offset_from(editor, inst, pointer, base, bits)]);
        }
        call.args.push(length);
        let of_function = editor.tables().attr_list(call.attrs).at(AttrPosition::Function);
        call.attrs = editor.tables_mut().intern_attr_list(&[of_function]);
        call.redirect(editor, format!("__llvm_{verb}_element_unordered_atomic_safepoint_{size}").as_bytes(), layout);
    }
    editor.set_name(inst, Default::default());
    call.overwrite(editor, inst);
}

/// The width of the pointers of type `ty`.
pub(super) fn pointer_bits(editor: &Editor<'_>, ty: TypeId, layout: &DataLayout) -> u32 {
    layout.pointer_bits(editor.tables().address_space(ty).unwrap_or(0))
}

/// Inserts before `user` the distance in bytes from `base` to `derived`, as integers of `bits`.
pub(super) fn offset_from(editor: &mut Editor<'_>, user: InstId, derived: Value, base: Value, bits: u32) -> Value {
    let (like, loc) = (editor.view().type_of(derived), editor.view().loc(user));
    let scalar = editor.tables_mut().int_type(bits);
    let ty = editor.tables_mut().shaped_like(scalar, like);
    let mut insert = |new: NewInst| Value::from(editor.insert(Place::Before(user), new.at(loc)));
    let [derived, base] = [derived, base].map(|pointer| insert(NewInst::cast(Opcode::PtrToInt, pointer, ty)));
    insert(NewInst::binary(Opcode::Sub, ty, derived, base))
}
