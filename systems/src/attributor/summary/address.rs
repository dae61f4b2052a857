//! Each pointer as a base and an offset, and the kinds of memory that it may point into.

use std::sync::OnceLock;

use ecsir_engine::store::Tag;
use ecsir_engine::*;

use super::LiveBody;
use crate::attributor::declared::clamp_bytes;
use crate::attributor::lattice::Lattice;

/// The layouts of the module's types, each worked out when it is first needed.
pub struct Sizes {
    layout: DataLayout,
    shapes: Vec<OnceLock<Shape>>,
}

struct Shape {
    layout: TypeLayout,
    is_scalable: bool,
    field_offsets: Box<[u64]>,
}

impl Sizes {
    pub fn new(module: &Module) -> Self {
        let shapes = (0..module.tables[Tag::Type].len()).map(|_| OnceLock::new()).collect();
        Self { layout: module.data_layout(), shapes }
    }

    #[inline]
    fn shape(&self, tables: &Tables, ty: TypeId) -> &Shape {
        self.shapes[ty.index()].get_or_init(|| Shape {
            layout: self.layout.of(tables, ty),
            is_scalable: tables.traits(ty).contains(TypeTraits::SCALABLE),
            field_offsets: match tables.ty(ty) {
                Type::Struct(fields) => self.layout.field_offsets(tables, fields).into(),
                _ => Box::default(),
            },
        })
    }

    /// For a scalable type, the least that it can be.
    #[inline]
    pub fn of(&self, tables: &Tables, ty: TypeId) -> TypeLayout {
        self.shape(tables, ty).layout
    }
}

bitflags::bitflags! {
    /// What holds of the `getelementptr` steps from a base to a pointer.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Steps: u8 {
        const ANY = 1;
        const VARIABLE = 1 << 1;
        const BACKWARD = 1 << 2;
        const NOT_INBOUNDS = 1 << 3;
        const NOT_NUW = 1 << 4;
    }
}

/// A pointer as the value that a chain of `getelementptr`s starts from, and what they add.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Value,
    /// The constant part of the offset.
    constant: i32,
    /// The rest of the offset is a multiple of this.
    stride: Align,
    steps: Steps,
}

impl Address {
    pub const fn of(base: Value) -> Self {
        Self { base, constant: 0, stride: Align::BEST, steps: Steps::empty() }
    }

    #[inline]
    pub fn offset(&self) -> Option<i32> {
        (!self.steps.contains(Steps::VARIABLE)).then_some(self.constant)
    }

    /// The offset, if no step on the way goes backward.
    pub fn forward_offset(&self) -> Option<u32> {
        self.offset().filter(|_| !self.steps.contains(Steps::BACKWARD)).map(|offset| offset as u32)
    }

    /// Whether `inst`, whose address this is, is another value with nothing added.
    pub fn is_just_base(&self, inst: InstId) -> bool {
        self.base != inst.into() && self.forward_offset() == Some(0)
    }

    pub fn is_inbounds(&self) -> bool {
        !self.steps.contains(Steps::NOT_INBOUNDS)
    }

    pub fn is_nuw(&self) -> bool {
        !self.steps.contains(Steps::NOT_NUW)
    }

    /// The largest power of two that divides the offset.
    pub fn granule(&self) -> Align {
        self.stride.min(align_of(self.constant as u64))
    }

    fn advance(&mut self, count: Option<i64>, size: u64) {
        let bytes = count.and_then(|count| count.checked_mul(size.try_into().ok()?));
        match bytes.and_then(|bytes| self.constant.checked_add(bytes.try_into().ok()?)) {
            Some(sum) if sum < self.constant => (self.constant, self.steps) = (sum, self.steps | Steps::BACKWARD),
            Some(sum) => self.constant = sum,
            None => (self.stride, self.steps) = (self.stride.min(align_of(size)), self.steps | Steps::VARIABLE),
        }
    }

    /// This address after one `getelementptr`.
    fn step(mut self, body: &LiveBody<'_>, flags: Flags, source: TypeId, indices: &[Value]) -> Self {
        let (tables, sizes) = (body.view.tables, &body.program.sizes);
        self.steps |= Steps::ANY;
        if !flags.contains(Flags::INBOUNDS) {
            self.steps |= Steps::NOT_INBOUNDS;
        }
        if !flags.contains(Flags::NUW) {
            self.steps |= Steps::NOT_NUW;
        }
        let mut ty = source;
        for (depth, &index) in indices.iter().enumerate() {
            let count = tables.as_i64(index);
            match (depth > 0).then(|| tables.ty(ty)) {
                Some(Type::Struct(layout)) => {
                    let (field, shape) = (count.unwrap_or(0) as usize, sizes.shape(tables, ty));
                    self.advance((!shape.is_scalable).then_some(1), shape.field_offsets[field]);
                    ty = layout.fields[field];
                    continue;
                }
                Some(Type::Array { elem, .. }) => ty = elem,
                Some(Type::Vector { elem, .. }) => {
                    // Lanes may be packed more tightly than an array's elements.
                    ty = elem;
                    self.advance(count.filter(|&count| count == 0), 1);
                    continue;
                }
                _ => {}
            }
            if count != Some(0) {
                let shape = sizes.shape(tables, ty);
                self.advance(count.filter(|_| !shape.is_scalable), shape.layout.alloc_size());
            }
        }
        self
    }
}

fn align_of(bytes: u64) -> Align {
    Align::from_log2(bytes.trailing_zeros()).unwrap_or(Align::BEST)
}

bitflags::bitflags! {
    /// Where a pointer may point. Constant memory is nowhere, since reading it is no effect.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Places: u8 {
        const ARGUMENT = 1;
        /// A global, or memory that a call has just allocated.
        const OTHER = 1 << 1;
        /// The function's own stack memory.
        const FRAME = 1 << 2;
    }
}

/// The address of each live instruction of a chunk.
#[derive(Default)]
pub(super) struct Addresses {
    /// By instruction; the base is `NONE` for one that is its own base.
    addresses: Vec<Address>,
    /// By instruction, for the bases.
    places: Vec<Places>,
    /// The bases of the current function that take their places from other pointers.
    merges: Vec<InstId>,
}

/// Enough for any nesting of loops that people write. After that many rounds, merged pointers may point anywhere.
const MAX_ROUNDS: usize = 16;

impl Addresses {
    pub fn new(inst_count: usize) -> Self {
        let addresses = vec![Address::of(Value::NONE); inst_count];
        Self { addresses, places: vec![Places::all(); inst_count], merges: Vec::new() }
    }

    /// Adds `inst`, after every instruction that dominates it.
    #[inline]
    pub fn add(&mut self, body: &LiveBody<'_>, inst: InstId) {
        let view = &body.view;
        if body.space(inst.into()).is_none() {
            return;
        }
        match (view.opcode(inst), view.operands(inst)) {
            (Opcode::GetElementPtr, &[pointer, ref indices @ ..]) => {
                let (flags, source) = (view.op(inst).flags(), view.detail(inst).ty);
                self.addresses[inst.index()] = self.address(body, pointer).step(body, flags, source, indices);
            }
            (Opcode::BitCast, &[pointer]) if body.space(pointer).is_some() => {
                self.addresses[inst.index()] = self.address(body, pointer);
            }
            (Opcode::Alloca, _) => self.places[inst.index()] = Places::FRAME,
            _ if is_merge(body, inst) => {
                self.places[inst.index()] = Places::empty();
                self.merges.push(inst);
            }
            _ if body.call(inst).is_some_and(|site| site.has(AttrPosition::Return, AttrKind::NoAlias)) => {
                self.places[inst.index()] = Places::OTHER;
            }
            _ => {}
        }
    }

    /// Carries places through the merges of the function whose instructions were just added.
    pub fn settle(&mut self, body: &LiveBody<'_>) {
        let is_settled = (0..MAX_ROUNDS).any(|_| {
            let mut changed = false;
            for &merge in &self.merges {
                let places = match body.view.opcode(merge) {
                    Opcode::Phi | Opcode::Select => {
                        body.choices(merge).map(|(value, _)| self.places(body, value)).collect()
                    }
                    _ => self.places(body, forwarded(body, merge).unwrap_or_default()),
                };
                changed |= std::mem::replace(&mut self.places[merge.index()], places) != places;
            }
            !changed
        });
        self.merges.drain(..).filter(|_| !is_settled).for_each(|merge| self.places[merge.index()] = Places::all());
    }

    #[inline]
    pub fn address(&self, body: &LiveBody<'_>, pointer: Value) -> Address {
        match pointer.kind() {
            ValueKind::Inst(inst) if self.addresses[inst.index()].base.is_some() => self.addresses[inst.index()],
            ValueKind::Const(constant) => match body.view.tables.constant(constant) {
                Const::Expr(ConstExpr { op, source, operands: &[base, ref indices @ ..], in_range: None })
                    if op.opcode() == Opcode::GetElementPtr && body.space(pointer).is_some() =>
                {
                    Address::of(base).step(body, op.flags(), source, indices)
                }
                _ => Address::of(pointer),
            },
            _ => Address::of(pointer),
        }
    }

    fn places(&self, body: &LiveBody<'_>, pointer: Value) -> Places {
        let Address { base, steps, .. } = self.address(body, pointer);
        match base.kind() {
            ValueKind::Inst(inst) => self.places[inst.index()],
            ValueKind::Arg(arg) if body.program.declared(body.arg_node(arg)).is_passed_in_memory() => {
                Places::ARGUMENT | Places::FRAME
            }
            ValueKind::Arg(_) => Places::ARGUMENT,
            ValueKind::Global(id) if body.program.symbol(id).global.flags.contains(GlobalFlags::CONSTANT) => {
                Places::empty()
            }
            ValueKind::Global(_) => Places::OTHER,
            // Nothing can be accessed through these.
            _ => match body.view.tables.as_const(base) {
                Some(Const::Poison) => Places::empty(),
                Some(Const::Undef) if steps.is_empty() => Places::empty(),
                Some(Const::Zero) if steps.is_empty() && body.null_is_invalid(base) => Places::empty(),
                _ => Places::all(),
            },
        }
    }
}

fn is_merge(body: &LiveBody<'_>, inst: InstId) -> bool {
    matches!(body.view.opcode(inst), Opcode::Phi | Opcode::Select) || forwarded(body, inst).is_some()
}

/// The one pointer that a cast or call gives back in some form.
fn forwarded(body: &LiveBody<'_>, inst: InstId) -> Option<Value> {
    if body.view.opcode(inst) == Opcode::AddrSpaceCast {
        return Some(body.view.operand(inst, 0));
    }
    let site = body.call(inst)?;
    let is_returned =
        |number: u32| site.has(AttrPosition::Param(number), AttrKind::Returned) || site.forwards_pointer();
    (0..).zip(site.args).find(|&(number, _)| is_returned(number)).map(|(_, &arg)| arg)
}

impl LiveBody<'_> {
    #[inline]
    pub fn address(&self, pointer: Value) -> Address {
        self.summary.outline.addresses.address(self, pointer)
    }

    #[inline]
    pub fn places(&self, pointer: Value) -> Places {
        self.summary.outline.addresses.places(self, pointer)
    }

    #[inline]
    pub fn is_slot(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.view.opcode(inst) == Opcode::Alloca)
    }

    /// The bytes of a global variable that is sure to exist, and zero for any other value.
    pub fn global_size(&self, value: Value) -> u32 {
        let Some(global) = value.as_global().map(|id| &self.program.symbol(id).global) else { return 0 };
        // A thread's own variables go when the thread does.
        let exists = self.program.is_object(global) && global.thread_local == ThreadLocal::No;
        if global.kind != GlobalKind::Variable || !exists {
            return 0;
        }
        clamp_bytes(self.program.sizes.of(self.view.tables, global.value_ty).store_size())
    }

    /// The address of a constant pointer that is made from an integer that fits it.
    pub fn fixed_address(&self, constant: Value) -> Option<u64> {
        let tables = self.view.tables;
        let Const::Expr(ConstExpr { op, operands: &[integer], .. }) = tables.as_const(constant)? else { return None };
        let bits = self.program.sizes.layout.pointer_bits(self.space(constant)?);
        tables.as_u64(integer).filter(|address| op.opcode() == Opcode::IntToPtr && address.unbounded_shr(bits) == 0)
    }

    /// The pointer through which a load, store, atomic operation or `va_arg` goes, and the type that it moves.
    #[inline]
    pub fn accessed(&self, inst: InstId) -> Option<(Value, TypeId)> {
        match (self.view.opcode(inst), self.view.operands(inst)) {
            (Opcode::Load, &[pointer]) => Some((pointer, self.view.ty(inst))),
            (Opcode::Store, &[value, pointer]) | (Opcode::CmpXchg | Opcode::AtomicRmw, &[pointer, value, ..]) => {
                Some((pointer, self.view.type_of(value)))
            }
            (Opcode::VaArg, &[list]) => Some((list, TypeId::VOID)),
            _ => None,
        }
    }

    #[inline]
    pub fn is_volatile(&self, inst: InstId) -> bool {
        self.view.op(inst).flags().contains(Flags::VOLATILE)
    }

    /// What `inst`, one of [`LiveBody::effects`], does to the memory that it touches.
    #[inline]
    pub fn access(&self, inst: InstId) -> ModRef {
        match self.view.opcode(inst) {
            Opcode::Load => ModRef::Read,
            Opcode::Store => ModRef::Write,
            _ => ModRef::ReadWrite,
        }
    }
}
