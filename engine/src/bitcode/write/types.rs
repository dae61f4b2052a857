//! The block of types.

use super::numbering::type_number;
use crate::bitcode::codes::{PLAIN_TYPES, ty};
use crate::bitcode::stream::{Encoding, Writer};
use crate::store::{Tag, Word};
use crate::*;

const NAME: [Encoding; 3] = [Encoding::Literal(ty::NAME), Encoding::Array, Encoding::Fixed(8)];

pub(super) fn write(stream: &mut Writer, tables: &Tables) {
    stream.define(&NAME);
    let count = tables[Tag::Type].len();
    stream.record(ty::COUNT, &[count as u64]);
    let mut operands = Vec::new();
    for described in (0..count).map(|row| tables.ty(TypeId::new(row))) {
        if let Type::Struct(StructType { name: StructName::Named(name), .. }) | Type::Target { name, .. } = described {
            stream.abbreviated(0, &NAME, &[], tables.str(name));
        }
        operands.clear();
        let mut with = |code: u64, numbers: &[u64], types: &[TypeId]| {
            operands.extend(numbers.iter().copied().chain(types.iter().copied().map(type_number)));
            code
        };
        let code = match described {
            Type::Int(bits) => with(ty::INT, &[bits.into()], &[]),
            Type::Ptr(space) => with(ty::POINTER, &[space.into()], &[]),
            Type::Array { elem, len } => with(ty::ARRAY, &[len], &[elem]),
            Type::Vector { elem, len, scalable } => {
                with(ty::VECTOR, &[len.into(), type_number(elem), scalable.into()], &[])
            }
            Type::Function(signature) => {
                with(ty::FUNCTION, &[signature.variadic.into(), type_number(signature.ret)], signature.params)
            }
            Type::Struct(layout) if layout.opaque => with(ty::OPAQUE, &[0], &[]),
            Type::Struct(layout) => {
                let code = if layout.name == StructName::Literal { ty::STRUCT } else { ty::NAMED_STRUCT };
                with(code, &[layout.packed.into()], layout.fields)
            }
            Type::Target { types, ints, .. } => {
                with(ty::TARGET, &[types.len() as u64], types);
                operands.extend(ints.iter().map(|limbs| Word::join(limbs)));
                ty::TARGET
            }
            plain => PLAIN_TYPES.encode(plain).expect("every type without parts has a code"),
        };
        stream.record(code, &operands);
    }
}
