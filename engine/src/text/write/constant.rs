//! Constants.

use std::iter::repeat_n;

use super::listing::{Class, Marks};
use super::printer::Printer;
use crate::ir::*;
use crate::tables::{AsmFlags, Bits, Const, ConstExpr, InlineAsm, Type};
use crate::vocab::Opcode;

impl<M: Marks> Printer<'_, M> {
    pub(super) fn constant(&mut self, id: ConstId) {
        let (tables, value) = (self.tables, Value::from(id));
        let ty = tables.ty(tables.const_type(id));
        let mut word = |word: &str| self.token(Class::Number, value, |this| this.out.str(word));
        match (tables.constant(id), ty) {
            (Const::Int(bits), Type::Int(1)) => word(if bits == Bits::Small(0) { "false" } else { "true" }),
            (Const::Int(_), _) => self.integer(value, true),
            (Const::Float(bits), Type::Float(kind)) => {
                self.token(Class::Number, value, |this| this.out.float(kind, bits.low_u128()));
            }
            (Const::Zero, Type::Ptr(_)) => word("null"),
            (Const::Zero, Type::Token) => word("none"),
            (Const::Zero, _) => word("zeroinitializer"),
            (Const::Undef, _) => word("undef"),
            (Const::Poison | Const::Float(_), _) => word("poison"),
            (Const::Aggregate(members), Type::Struct(layout)) => {
                self.braced(layout.packed, members.is_empty(), |this| this.typed_list(members));
            }
            (Const::Aggregate(members), Type::Vector { .. }) => self.enclosed("<", members, b'>'),
            (Const::Aggregate(members), _) => self.enclosed("[", members, b']'),
            (Const::Bytes(bytes), _) => self.token(Class::String, value, |this| {
                this.out.byte(b'c');
                this.out.quoted(bytes);
            }),
            (Const::Splat(lane), _) => self.splat(tables.const_type(id), lane),
            (Const::Expr(expr), _) => self.const_expr(tables.const_type(id), expr),
            (Const::BlockAddress { function, block }, _) => {
                self.words("blockaddress(");
                self.global_name(function);
                self.out.str(", ");
                self.addressed_block(function, block);
                self.out.byte(b')');
            }
            (Const::DsoLocalEquivalent(global), _) => {
                self.words("dso_local_equivalent ");
                self.global_name(global);
            }
            (Const::NoCfi(global), _) => {
                self.words("no_cfi ");
                self.global_name(global);
            }
            (Const::PtrAuth(parts), _) => {
                let stated = parts.iter().rposition(|&part| !tables.is_zero(part)).map_or(0, |last| last + 1);
                self.words("ptrauth ");
                self.enclosed("(", parts.get(..stated.max(2)).unwrap_or(parts), b')');
            }
            (Const::Asm(asm), _) => self.inline_asm(asm),
        }
    }

    /// An integer constant in decimal, whatever its width.
    pub(super) fn integer(&mut self, value: Value, signed: bool) {
        let Some(Const::Int(bits)) = self.tables.as_const(value) else { return self.metadata(value) };
        let width = self.tables.int_width(self.tables.type_of(value)).unwrap_or(64);
        self.token(Class::Number, value, |this| match bits {
            Bits::Small(small) if !signed || width > 64 => this.out.unsigned(small),
            Bits::Small(_) => this.out.signed(bits.to_i64(width).unwrap_or(0)),
            Bits::Wide(_) if signed => this.out.str(&bits.to_signed(width).to_str_radix(10)),
            Bits::Wide(_) => this.out.str(&bits.to_unsigned().to_str_radix(10)),
        });
    }

    #[inline]
    pub(super) fn typed_list(&mut self, values: &[Value]) {
        self.list(values, |this, &value| this.typed(value));
    }

    pub(super) fn enclosed(&mut self, open: &str, values: &[Value], close: u8) {
        self.out.str(open);
        self.typed_list(values);
        self.out.byte(close);
    }

    /// LLVM keeps the `splat` spelling for numbers; other lanes are listed, or shuffled if their count is unknown.
    fn splat(&mut self, ty: TypeId, lane: Value) {
        let is_number = matches!(self.tables.as_const(lane), Some(Const::Int(_) | Const::Float(_)));
        match self.tables.ty(ty) {
            Type::Vector { len, scalable: false, .. } if !is_number => {
                self.out.byte(b'<');
                self.list(repeat_n(lane, len as usize), Self::typed);
                self.out.byte(b'>');
            }
            Type::Vector { len, scalable: true, .. } if !is_number => {
                self.words("shufflevector (");
                self.ty(ty).words(" insertelement (");
                self.ty(ty).words(" poison, ");
                self.typed(lane);
                self.out.str(", i64 0), ");
                self.ty(ty).words(" poison, ");
                self.vector_type(TypeId::I32, len, true);
                self.words(" zeroinitializer)");
            }
            _ => {
                self.words("splat ");
                self.enclosed("(", &[lane], b')');
            }
        }
    }

    /// The operands of `shufflevector`. Its mask lists every lane, and has `poison` for `undef`.
    pub(super) fn shuffle_operands(&mut self, operands: &[Value]) {
        let &[left, right, mask] = operands else { return self.typed_list(operands) };
        self.typed_list(&[left, right]);
        self.out.str(", ");
        let (tables, ty) = (self.tables, self.view.type_of(mask));
        let is_unknown = |lane: Value| matches!(tables.as_const(lane), Some(Const::Undef | Const::Poison));
        let lanes = match (tables.as_const(mask), tables.ty(ty)) {
            (Some(Const::Aggregate(lanes)), _) => lanes.to_vec(),
            (Some(Const::Splat(lane)), Type::Vector { len, scalable: false, .. }) => vec![lane; len as usize],
            (Some(Const::Undef), _) => Vec::new(),
            _ => return self.typed(mask),
        };
        if lanes.iter().all(|&lane| is_unknown(lane)) {
            return self.ty(ty).words(" poison");
        }
        self.ty(ty).out.str(" <");
        self.list(
            lanes,
            |this, lane| {
                if is_unknown(lane) { this.ty(TypeId::I32).words(" poison") } else { this.typed(lane) }
            },
        );
        self.out.byte(b'>');
    }

    fn const_expr(&mut self, ty: TypeId, expr: ConstExpr<'_>) {
        let opcode = expr.op.opcode();
        self.words(opcode.name());
        self.flags(expr.op.flags());
        if let Some(bounds) = expr.in_range {
            self.words(" inrange(");
            self.list(bounds, |this, bound| this.integer(bound, true));
            self.out.byte(b')');
        }
        self.out.str(" (");
        if expr.source.is_some() {
            self.ty(expr.source).out.str(", ");
        }
        match opcode {
            Opcode::ShuffleVector => self.shuffle_operands(expr.operands),
            _ => self.typed_list(expr.operands),
        }
        if opcode.is_cast() {
            self.words(" to ");
            self.ty(ty);
        }
        self.out.byte(b')');
    }

    fn inline_asm(&mut self, asm: InlineAsm) {
        self.words("asm ");
        for (_, keyword) in AsmFlags::KEYWORDS.into_iter().filter(|&(flag, _)| asm.flags.contains(flag)) {
            self.word_then_space(keyword);
        }
        self.list([asm.text, asm.constraints], |this, text| this.string(this.tables.str(text)));
    }
}
