//! Instructions that are yet to be inserted.

use smallvec::SmallVec;

use crate::ir::*;
use crate::store::Word;
use crate::tables::{Extra, Tables};
use crate::vocab::{Opcode, Predicate};

/// An instruction for [`Editor::insert`](super::Editor::insert). Operands are laid out as [`Opcode`] says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewInst {
    pub op: Op,
    pub ty: TypeId,
    pub detail: Detail,
    pub operands: SmallVec<[Value; 6]>,
    pub name: StrId,
    pub loc: NodeId,
    pub attached: AttachId,
}

impl NewInst {
    #[inline]
    pub fn new(op: impl Into<Op>, ty: TypeId, operands: &[Value]) -> Self {
        let (detail, name, loc, attached) = Default::default();
        Self { op: op.into(), ty, detail, operands: SmallVec::from_slice(operands), name, loc, attached }
    }

    /// A copy of an instruction of any view over the same tables. Operands that are local to it are the caller's to map.
    pub fn copy_of(view: &View<'_>, inst: InstId) -> Self {
        Self {
            detail: view.detail(inst),
            name: view.name_of(inst.into()),
            loc: view.loc(inst),
            attached: view.columns.attached[inst.index()].0,
            ..Self::new(view.op(inst), view.ty(inst), view.operands(inst))
        }
    }

    pub fn named(self, name: StrId) -> Self {
        Self { name, ..self }
    }

    /// With this `!dbg` location.
    #[inline]
    pub fn at(self, loc: NodeId) -> Self {
        Self { loc, ..self }
    }

    pub fn with_flags(self, flags: Flags) -> Self {
        Self { op: self.op.with_flags(flags), ..self }
    }

    pub fn with_detail(self, ty: TypeId, extra: ExtraId) -> Self {
        Self { detail: Detail { ty, extra }, ..self }
    }

    pub fn ret(value: Option<Value>) -> Self {
        Self::new(Opcode::Ret, TypeId::VOID, value.as_slice())
    }

    pub fn jump(target: BlockId) -> Self {
        Self::new(Opcode::Br, TypeId::VOID, &[target.into()])
    }

    pub fn branch(condition: Value, if_true: BlockId, if_false: BlockId) -> Self {
        Self::new(Opcode::Br, TypeId::VOID, &[condition, if_true.into(), if_false.into()])
    }

    /// A `switch` without cases; see [`Editor::add_case`](super::Editor::add_case).
    pub fn switch(value: Value, default: BlockId) -> Self {
        Self::new(Opcode::Switch, TypeId::VOID, &[value, default.into()])
    }

    pub fn unreachable() -> Self {
        Self::new(Opcode::Unreachable, TypeId::VOID, &[])
    }

    pub fn binary(opcode: Opcode, ty: TypeId, left: Value, right: Value) -> Self {
        Self::new(opcode, ty, &[left, right])
    }

    pub fn cast(opcode: Opcode, value: Value, to: TypeId) -> Self {
        Self::new(opcode, to, &[value])
    }

    /// An `icmp` of two scalars.
    pub fn icmp(predicate: Predicate, left: Value, right: Value) -> Self {
        Self::new(Op::new(Opcode::ICmp).with_predicate(predicate), TypeId::I1, &[left, right])
    }

    pub fn select(ty: TypeId, condition: Value, if_true: Value, if_false: Value) -> Self {
        Self::new(Opcode::Select, ty, &[condition, if_true, if_false])
    }

    pub fn phi(ty: TypeId, incoming: impl IntoIterator<Item = (Value, BlockId)>) -> Self {
        let operands = incoming.into_iter().flat_map(|(value, block)| [value, block.into()]).collect();
        Self { operands, ..Self::new(Opcode::Phi, ty, &[]) }
    }

    /// One `ty` on the stack, in address space 0.
    pub fn alloca(tables: &mut Tables, ty: TypeId, align: Align) -> Self {
        Self::new(Op::new(Opcode::Alloca).with_align(align), TypeId::PTR, &[tables.int(TypeId::I32, 1)])
            .with_detail(ty, ExtraId::NONE)
    }

    pub fn load(ty: TypeId, pointer: Value, align: Align) -> Self {
        Self::new(Op::new(Opcode::Load).with_align(align), ty, &[pointer])
    }

    pub fn store(value: Value, pointer: Value, align: Align) -> Self {
        Self::new(Op::new(Opcode::Store).with_align(align), TypeId::VOID, &[value, pointer])
    }

    /// A `getelementptr` whose result has type `ty`.
    pub fn gep(ty: TypeId, source: TypeId, pointer: Value, indices: &[Value]) -> Self {
        let mut new = Self::new(Opcode::GetElementPtr, ty, &[pointer]).with_detail(source, ExtraId::NONE);
        new.operands.extend_from_slice(indices);
        new
    }

    /// Member `index`, of type `ty`, of an aggregate.
    pub fn extract_value(tables: &mut Tables, ty: TypeId, aggregate: Value, index: u32) -> Self {
        let extra = tables.intern_extra(Extra::Indices(&[Word::int(index)]));
        Self::new(Opcode::ExtractValue, ty, &[aggregate]).with_detail(TypeId::NONE, extra)
    }

    /// A direct call in the callee's convention, without attributes or bundles.
    pub fn call(tables: &mut Tables, callee: GlobalId, args: &[Value]) -> Self {
        let symbol = tables.global(callee);
        let call = Call {
            callee: callee.into(),
            fn_ty: symbol.value_ty,
            conv: symbol.conv,
            attrs: AttrListId::NONE,
            args,
            bundle_shapes: &[],
            bundle_inputs: &[],
            targets: &[],
        };
        Self::from_call(tables, Opcode::Call, &call)
    }

    /// Any `call`, `invoke` or `callbr`.
    pub fn from_call(tables: &mut Tables, op: impl Into<Op>, call: &Call<'_>) -> Self {
        let ty = tables.fn_type(call.fn_ty).map_or(TypeId::VOID, |signature| signature.ret);
        let extra =
            tables.intern_extra(Extra::Call { conv: call.conv, attrs: call.attrs, bundles: call.bundle_shapes });
        let operands = [call.args, call.bundle_inputs, call.targets, &[call.callee]].concat();
        Self { operands: SmallVec::from_vec(operands), ..Self::new(op, ty, &[]).with_detail(call.fn_ty, extra) }
    }

    #[inline]
    pub fn dbg_value(variable: Value, expression: Value, value: Value, loc: NodeId) -> Self {
        Self::new(Opcode::DbgValue, TypeId::VOID, &[variable, expression, value]).at(loc)
    }
}
