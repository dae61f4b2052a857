//! The block of constants.

use super::numbering::{Numbering, type_number};
use crate::bitcode::codes::{CASTS, INT_OPERATORS, constant, encode_flags};
use crate::bitcode::stream::{Encoding, Writer, fold_sign};
use crate::*;

const STRINGS: [[Encoding; 3]; 2] = [
    [Encoding::Literal(constant::STRING), Encoding::Array, Encoding::Fixed(8)],
    [Encoding::Literal(constant::C_STRING), Encoding::Array, Encoding::Fixed(8)],
];

pub(super) fn write(stream: &mut Writer, module: &Module, numbering: &Numbering) {
    STRINGS.iter().for_each(|encodings| stream.define(encodings));
    let (tables, mut current, mut operands) = (&numbering.tables, TypeId::I32, Vec::new());
    for &id in &numbering.constants {
        let ty = tables.const_type(id);
        if std::mem::replace(&mut current, ty) != ty {
            stream.record(constant::SET_TYPE, &[type_number(ty)]);
        }
        operands.clear();
        let code = match tables.constant(id) {
            Const::Bytes(bytes) => {
                let (index, text) =
                    bytes.strip_suffix(&[0]).filter(|text| !text.is_empty()).map_or((0, bytes), |text| (1, text));
                stream.abbreviated(index, &STRINGS[index], &[], text);
                continue;
            }
            other => encode(module, numbering, id, other, &mut operands),
        };
        stream.record(code, &operands);
    }
}

/// The bits of the members of an array or vector, if they are all numbers of a width that records list directly.
pub(super) fn plain_members(tables: &Tables, id: ConstId) -> Option<Vec<u64>> {
    let Const::Aggregate(members) = tables.constant(id) else { return None };
    let (Type::Array { elem, .. } | Type::Vector { elem, .. }) = tables.ty(tables.const_type(id)) else { return None };
    let width = if let Type::Float(kind) = tables.ty(elem) { kind.bits() } else { tables.int_width(elem)? };
    let bits = |&member: &Value| match tables.as_const(member)? {
        Const::Int(bits) | Const::Float(bits) if matches!(width, 8 | 16 | 32 | 64) => bits.to_u64(),
        _ => None,
    };
    members.iter().map(bits).collect()
}

fn encode(module: &Module, numbering: &Numbering, id: ConstId, constant: Const<'_>, operands: &mut Vec<u64>) -> u64 {
    let (tables, ty) = (&numbering.tables, numbering.tables.const_type(id));
    let typed = |value: Value| [type_number(tables.type_of(value)), numbering.value(value)];
    let mut with = |code: u64, numbers: &[u64]| {
        operands.extend_from_slice(numbers);
        code
    };
    let ids = |values: &[Value]| values.iter().map(|&value| numbering.value(value)).collect::<Vec<u64>>();
    match (constant, tables.ty(tables.scalar_type(ty))) {
        (Const::Undef, _) => constant::UNDEF,
        (Const::Poison, _) => constant::POISON,
        (Const::Int(bits), Type::Int(width @ ..=64)) => {
            with(constant::INT, &[fold_sign(bits.to_i64(width).unwrap_or(0))])
        }
        (Const::Int(bits), _) => with(constant::WIDE_INT, &wide_words(bits)),
        (Const::Float(bits), shape) => match (bits.low_u128(), shape) {
            (bits, Type::Float(FloatKind::X86Fp80)) => {
                with(constant::FLOAT, &[(bits >> 16) as u64, bits as u64 & 0xffff])
            }
            (bits, Type::Float(FloatKind::Fp128 | FloatKind::PpcFp128)) => {
                with(constant::FLOAT, &[bits as u64, (bits >> 64) as u64])
            }
            (bits, _) => with(constant::FLOAT, &[bits as u64]),
        },
        (Const::Splat(lane), _) => match (tables.as_const(lane), tables.ty(ty)) {
            (Some(number @ (Const::Int(_) | Const::Float(_))), _) => encode(module, numbering, id, number, operands),
            (_, Type::Vector { len, .. }) => with(constant::AGGREGATE, &ids(&[lane]).repeat(len as usize)),
            _ => constant::POISON,
        },
        (Const::Aggregate(members), _) => match plain_members(tables, id) {
            Some(bits) => with(constant::DATA, &bits),
            None => with(constant::AGGREGATE, &ids(members)),
        },
        (Const::DsoLocalEquivalent(global), _) => with(constant::DSO_LOCAL_EQUIVALENT, &typed(global.into())),
        (Const::NoCfi(global), _) => with(constant::NO_CFI, &typed(global.into())),
        (Const::PtrAuth(parts), _) => with(constant::PTR_AUTH, &ids(parts)),
        (Const::BlockAddress { function, block }, _) => {
            let place =
                |(view, func): (View<'_>, FuncId)| view.blocks(func).position(|own| view.block(own).origin == block);
            with(constant::BLOCK_ADDRESS, &typed(function.into()));
            with(constant::BLOCK_ADDRESS, &[module.body(function).and_then(place).unwrap_or(0) as u64])
        }
        (Const::Expr(expr), _) => expression(numbering, ty, &expr, operands),
        (Const::Zero | Const::Bytes(_) | Const::Asm(_), _) => constant::ZERO,
    }
}

fn expression(numbering: &Numbering, ty: TypeId, expr: &ConstExpr<'_>, operands: &mut Vec<u64>) -> u64 {
    let (tables, opcode, flags) = (&numbering.tables, expr.op.opcode(), encode_flags(expr.op));
    // Which operands are written with their types, as a bit for each.
    let (code, typed) = match opcode {
        Opcode::GetElementPtr => {
            operands.extend([type_number(expr.source), flags]);
            expr.in_range.into_iter().for_each(|bounds| push_range(tables, bounds, operands));
            (if expr.in_range.is_some() { constant::IN_RANGE_GEP } else { constant::GEP }, 0b111)
        }
        Opcode::ExtractElement => (constant::EXTRACT_ELEMENT, 0b11),
        Opcode::InsertElement => (constant::INSERT_ELEMENT, 0b100),
        Opcode::ShuffleVector if tables.type_of(expr.operands[0]) == ty => (constant::SHUFFLE, 0),
        Opcode::ShuffleVector => (constant::RESIZING_SHUFFLE, 0b1),
        _ => {
            operands.extend(CASTS.encode(opcode).or(INT_OPERATORS.encode(opcode)));
            if opcode.is_cast() { (constant::CAST, 0b1) } else { (constant::BINARY, 0) }
        }
    };
    for (index, &operand) in expr.operands.iter().enumerate() {
        operands.extend((typed >> index.min(2) & 1 != 0).then(|| type_number(tables.type_of(operand))));
        operands.push(numbering.value(operand));
    }
    operands.extend((code == constant::BINARY && flags != 0).then_some(flags));
    code
}

/// The words of a wide integer, lowest first.
pub(super) fn wide_words(bits: Bits<'_>) -> Vec<u64> {
    let mut words: Vec<u64> = bits.to_unsigned().iter_u64_digits().map(|word| fold_sign(word as i64)).collect();
    words.resize(words.len().max(1), 0);
    words
}

/// The width and the bounds of a range between two integer constants.
pub(super) fn push_range(tables: &Tables, bounds: [Value; 2], operands: &mut Vec<u64>) {
    let width = tables.int_width(tables.type_of(bounds[0])).unwrap_or(64);
    operands.push(width.into());
    if width <= 64 {
        return operands.extend(bounds.map(|bound| fold_sign(tables.as_i64(bound).unwrap_or(0))));
    }
    let [low, high] = bounds.map(|bound| match tables.as_const(bound) {
        Some(Const::Int(bits)) => wide_words(bits),
        _ => vec![0],
    });
    operands.push((high.len() as u64) << 32 | low.len() as u64);
    operands.extend(low.into_iter().chain(high));
}

/// Inline assembly as a constant of one function's own, because its record has the function type of the call.
pub(super) fn write_asm(stream: &mut Writer, tables: &Tables, asm: Value, fn_ty: TypeId) {
    let Some(Const::Asm(InlineAsm { text, constraints, flags })) = tables.as_const(asm) else { return };
    let mut operands = vec![type_number(fn_ty), flags.bits().into()];
    for bytes in [text, constraints].map(|text| tables.str(text)) {
        operands.push(bytes.len() as u64);
        operands.extend(bytes.iter().map(|&byte| u64::from(byte)));
    }
    stream.record(constant::SET_TYPE, &[type_number(TypeId::PTR)]);
    stream.record(constant::ASM, &operands);
}
