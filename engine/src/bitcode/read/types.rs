//! The block of types.

use super::scope::{Lists, OUT_OF_RANGE, Scope, at_most};
use crate::bitcode::codes::{PLAIN_TYPES, ty};
use crate::bitcode::stream::Fault;
use crate::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS, MAX_NESTING};
use crate::store::Word;
use crate::*;

pub(super) fn int_width(bits: u64) -> Result<u32, Fault> {
    at_most(bits, MAX_INT_BITS).and_then(|bits| if bits == 0 { Err(OUT_OF_RANGE) } else { Ok(bits) })
}

/// One record. `name` is what the record before it gave for the next struct or target type.
pub(super) fn read(
    scope: &mut Scope<'_>,
    lists: &mut Lists,
    name: &mut StrId,
    code: u64,
    operands: &[u64],
) -> Result<(), Fault> {
    let (mut parts, mut ints) = (Vec::new(), Vec::new());
    let mut take_parts = |ids: &[u64]| ids.iter().try_for_each(|&id| lists.ty(id).map(|part| parts.push(part)));
    let identity = name.some().map_or(StructName::Numbered(lists.types.len() as u32), StructName::Named);
    let ty = match (code, operands) {
        (ty::COUNT, _) => return Ok(()),
        (ty::NAME, _) => {
            *name = scope.name(operands)?;
            return Ok(());
        }
        (ty::INT, &[bits, ..]) => Type::Int(int_width(bits)?),
        (ty::POINTER, &[space, ..]) => Type::Ptr(at_most(space, MAX_ADDRESS_SPACE)?),
        (ty::TYPED_POINTER, _) => return Err("it has typed pointers; pass it through opt from LLVM 17 or later first"),
        (ty::MMX, _) => Type::Vector { elem: TypeId::I64, len: 1, scalable: false },
        (ty::ARRAY, &[len, elem, ..]) => Type::Array { elem: lists.ty(elem)?, len },
        (ty::VECTOR, &[len @ (1..), elem, ref scalable @ ..]) => {
            Type::Vector { elem: lists.ty(elem)?, len: at_most(len, u32::MAX)?, scalable: scalable.first() == Some(&1) }
        }
        (ty::FUNCTION, &[variadic, ret, ref params @ ..]) => {
            take_parts(params)?;
            Type::Function(FnType { ret: lists.ty(ret)?, params: &parts, variadic: variadic != 0 })
        }
        (ty::STRUCT | ty::NAMED_STRUCT | ty::OPAQUE, &[packed, ref fields @ ..]) => {
            take_parts(fields)?;
            let name = if code == ty::STRUCT { StructName::Literal } else { identity };
            Type::Struct(StructType { name, packed: packed != 0, opaque: code == ty::OPAQUE, fields: &parts })
        }
        (ty::TARGET, &[count, ref rest @ ..]) => {
            let (types, numbers) = rest.split_at_checked(count as usize).ok_or(OUT_OF_RANGE)?;
            take_parts(types)?;
            ints.extend(numbers.iter().map(|&number| Word::split(number)));
            Type::Target { name: *name, types: &parts, ints: &ints }
        }
        _ => PLAIN_TYPES.decode(code).ok_or("a type record is unknown or malformed")?,
    };
    *name = StrId::NONE;
    let ty = scope.tables.intern_type(ty);
    lists.types.push(ty);
    match scope.tables.type_depth(ty) {
        depth if depth > MAX_NESTING => Err("a type nests more deeply than the limit"),
        _ if !scope.sizes.type_fits(&scope.tables, ty) => Err("written out, a type has more parts than the limit"),
        _ => Ok(()),
    }
}
