//! Constants. Each is checked once, and what is wrong with one is reported where it is used.

use ahash::AHashMap;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::context::Context;
use super::fault::Check;
use super::intrinsics::Role;
use super::operations::Operation;
use super::types::{Class, Types};
use crate::ir::*;
use crate::store::{PAGE_ROWS, Tag};
use crate::tables::{Const, ConstExpr, GlobalKind, Tables, Type};
use crate::vocab::Opcode;

#[derive(Clone, Copy)]
pub(super) struct ConstInfo {
    pub ty: TypeId,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Sound,
    /// Inline assembly, which only a call can use.
    Asm,
    /// It names a global or block that code cannot refer to. Metadata may keep such a constant.
    Dangling,
    IllFormed,
}

/// Whether the operands of a constant expression have the types that it needs to give `ty`. One that does not must
/// not be folded, or nothing would be left to report.
pub(crate) fn is_well_typed(tables: &Tables, ty: TypeId, expr: &ConstExpr<'_>) -> bool {
    check_expression(&Types::shallow(tables), ty, expr).is_ok()
}

fn check_expression(types: &Types<'_>, result: TypeId, expr: &ConstExpr<'_>) -> Check {
    let inputs: SmallVec<[TypeId; 8]> = expr.operands.iter().map(|&operand| types.tables.type_of(operand)).collect();
    types.check(expr.source)?;
    types.check_flags(expr.op, result)?;
    types.check_operation(&Operation {
        op: expr.op,
        result,
        source: expr.source,
        operands: expr.operands,
        inputs: &inputs,
    })
}

impl Context<'_> {
    pub(super) fn survey_constants(&self) -> Vec<ConstInfo> {
        let tables = self.tables;
        let rows = (0..tables[Tag::Const].len()).into_par_iter().with_min_len(PAGE_ROWS);
        let mut infos: Vec<ConstInfo> = rows
            .map(ConstId::new)
            .map(|id| {
                let state = match tables.constant(id) {
                    _ if self.check_form(id).is_err() => State::IllFormed,
                    Const::Asm(_) => State::Asm,
                    // Settled below, where each function's blocks are listed once.
                    Const::BlockAddress { .. } => State::Dangling,
                    _ if self.check_globals_of(id).is_err() => State::Dangling,
                    _ => State::Sound,
                };
                ConstInfo { ty: tables.const_type(id), state }
            })
            .collect();
        let mut labels: AHashMap<GlobalId, Vec<Origin>> = AHashMap::new();
        let mut any_unsound = false;
        for row in 0..infos.len() {
            let id = ConstId::new(row);
            if infos[row].state == State::Dangling
                && let Const::BlockAddress { function, block } = tables.constant(id)
                && labels.entry(function).or_insert_with(|| self.labels_of(function)).binary_search(&block).is_ok()
            {
                infos[row].state = State::Sound;
            }
            if any_unsound && infos[row].state != State::IllFormed {
                let parts = tables.const_operands(id).filter_map(Value::as_const).map(|part| infos[part.index()].state);
                infos[row].state = parts.fold(infos[row].state, Ord::max);
            }
            any_unsound |= infos[row].state > State::Asm;
        }
        infos
    }

    pub(super) fn has_dangling_constants(&self) -> bool {
        self.constants.iter().any(|info| info.state == State::Dangling)
    }

    /// The origins of the blocks whose address can be taken, sorted.
    fn labels_of(&self, function: GlobalId) -> Vec<Origin> {
        let Some((view, func)) = self.body_of(function) else { return Vec::new() };
        let blocks = view.columns.blocks.get(view.func(func).entry.index() + 1..=view.func(func).last_block.index());
        let mut origins: Vec<Origin> = blocks.unwrap_or_default().iter().map(|block| block.origin).collect();
        origins.sort_unstable();
        origins
    }

    /// The type of a constant or global that code or another global refers to.
    #[inline]
    pub(super) fn use_constant(&self, value: Value) -> Check<TypeId> {
        match value.kind() {
            ValueKind::Global(global) => self.use_global(global),
            ValueKind::Const(id) => match self.constants.get(id.index()) {
                Some(&ConstInfo { ty, state: State::Sound }) => Ok(ty),
                Some(info) => self.explain_constant(id).map(|()| info.ty),
                None => refuse!("this refers to a constant that the module does not have"),
            },
            _ => refuse!("only a constant can stand here"),
        }
    }

    #[inline]
    fn use_global(&self, global: GlobalId) -> Check<TypeId> {
        let symbol = self.symbol(global);
        ensure!(symbol.kind != GlobalKind::Absent, "this refers to a global that the module does not have");
        match symbol.role {
            Role::Ordinary => Ok(symbol.ptr_ty),
            Role::LinkerList => refuse!("{} is for the linker, so nothing can refer to it", self.name(global)),
            _ => refuse!("{} is an intrinsic, so it can only be called", self.name(global)),
        }
    }

    /// Checks a constant that only metadata refers to.
    #[inline]
    pub(super) fn mention_constant(&self, id: ConstId) -> Check {
        match self.constants.get(id.index()) {
            Some(info) if info.state != State::IllFormed => Ok(()),
            _ => self.use_constant(id.into()).map(drop),
        }
    }

    #[cold]
    fn explain_constant(&self, mut id: ConstId) -> Check {
        let state = self.constants[id.index()].state;
        ensure!(state != State::Asm, "inline assembly can only be called");
        loop {
            self.check_form(id)?;
            let mut parts = self.tables.const_operands(id).filter_map(Value::as_const);
            match parts.find(|part| self.constants[part.index()].state == state) {
                Some(part) => id = part,
                None => break,
            }
        }
        self.check_globals_of(id)?;
        refuse!("`blockaddress` must name a block of a defined function, other than its entry")
    }

    fn check_globals_of(&self, id: ConstId) -> Check {
        let mut globals = self.tables.const_operands(id).filter_map(Value::as_global);
        globals.try_for_each(|global| self.use_global(global).map(drop))
    }

    /// The rules that a constant's parts do not answer for.
    fn check_form(&self, id: ConstId) -> Check {
        let (tables, ty) = (self.tables, self.tables.const_type(id));
        let info = self.types.info(ty);
        self.types.check(ty)?;
        for part in tables.const_operands(id) {
            let exists = part.as_const().map_or(part.0.index() < self.symbols.len(), |part| part < id);
            ensure!(exists, "a constant is made of itself, or of something that the module does not have");
        }
        let fits = match tables.constant(id) {
            Const::Int(_) => info.is_scalar(Class::INT),
            Const::Float(_) => info.is_scalar(Class::FLOAT),
            Const::Zero => info.is(Class::VALUE) && !info.is(Class::NO_ZERO),
            Const::Undef | Const::Poison => info.is(Class::VALUE) && !matches!(ty, TypeId::LABEL | TypeId::METADATA),
            Const::Bytes(bytes) => tables.ty(ty) == Type::Array { elem: TypeId::I8, len: bytes.len() as u64 },
            Const::Splat(lane) => info.is_vector() && tables.type_of(lane) == info.scalar,
            Const::Aggregate(members) => return self.check_members(ty, members),
            Const::Expr(expr) => {
                check_expression(&self.types, ty, &expr)?;
                ensure!(
                    !self.types.info(expr.source).is(Class::SCALABLE),
                    "a constant cannot step over a scalable type"
                );
                return self.check_address_width(expr.op.opcode(), tables.type_of(expr.operands[0]), ty);
            }
            Const::PtrAuth(parts) => return self.check_signed_pointer(ty, parts),
            Const::DsoLocalEquivalent(global) => {
                let symbol = self.symbol(global);
                let callable = symbol.kind == GlobalKind::Absent || tables.fn_type(symbol.value_ty).is_some();
                ensure!(callable, "`dso_local_equivalent` needs a function, which {} is not", self.name(global));
                info.is_scalar(Class::PTR)
            }
            Const::BlockAddress { .. } | Const::NoCfi(_) | Const::Asm(_) => info.is_scalar(Class::PTR),
        };
        ensure!(fits, "this kind of constant cannot be of type {}", self.show(ty));
        Ok(())
    }

    /// `ptrtoaddr` gives exactly an address, which the data layout sizes.
    #[inline]
    pub(super) fn check_address_width(&self, opcode: Opcode, from: TypeId, to: TypeId) -> Check {
        if opcode == Opcode::PtrToAddr {
            let bits = self.layout.index_bits(self.types.info(from).width);
            ensure!(self.types.info(to).width == bits, "`ptrtoaddr` must give the {bits} bits of an address");
        }
        Ok(())
    }

    fn check_members(&self, ty: TypeId, members: &[Value]) -> Check {
        let (count, expected) = match &self.tables.ty(ty) {
            &Type::Array { elem, len } => (len, SmallVec::<[TypeId; 16]>::from_slice(&[elem])),
            &Type::Vector { elem, len, scalable: false } => (len.into(), SmallVec::from_slice(&[elem])),
            Type::Struct(layout) if !layout.opaque => (layout.fields.len() as u64, layout.fields.into()),
            _ => refuse!("a constant of type {} cannot list members", self.show(ty)),
        };
        ensure!(members.len() as u64 == count, "{} has {count} members, not {}", self.show(ty), members.len());
        for (&member, &expected) in members.iter().zip(expected.iter().cycle()) {
            self.types.expect("this member of a constant", self.tables.type_of(member), expected)?;
        }
        Ok(())
    }

    fn check_signed_pointer(&self, ty: TypeId, parts: &[Value]) -> Check {
        let &[pointer, key, discriminator, address, deactivation] = parts else { refuse!("`ptrauth` has five parts") };
        let type_of = |part: Value| self.tables.type_of(part);
        self.types.expect_pointer("what `ptrauth` signs", type_of(pointer))?;
        self.types.expect("what `ptrauth` signs", type_of(pointer), ty)?;
        ensure!(self.is_int(key) && type_of(key) == TypeId::I32, "the key of `ptrauth` must be an `i32` literal");
        ensure!(
            self.is_int(discriminator) && type_of(discriminator) == TypeId::I64,
            "the discriminator of `ptrauth` must be an `i64` literal"
        );
        self.types.expect_pointer("the address discriminator of `ptrauth`", type_of(address))?;
        self.types.expect_pointer("the deactivation symbol of `ptrauth`", type_of(deactivation))?;
        ensure!(
            deactivation.as_global().is_some() || self.tables.is_zero(deactivation),
            "the deactivation symbol of `ptrauth` must be a global or null"
        );
        Ok(())
    }
}
