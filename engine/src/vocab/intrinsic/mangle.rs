//! The suffixes that tell an intrinsic's overloads apart.

use super::Intrinsic;
use crate::ir::TypeId;
use crate::store::Word;
use crate::tables::{StructName, Tables, Type};
use crate::vocab::FloatKind;

impl Intrinsic {
    /// The name of the declaration for these overloaded types, such as `llvm.memset.p0.i64`.
    pub fn mangled_name(self, tables: &Tables, overloads: &[TypeId]) -> Vec<u8> {
        let mut name = self.name().as_bytes().to_vec();
        for &ty in overloads {
            name.push(b'.');
            mangle(tables, ty, &mut name);
        }
        name
    }
}

impl Tables {
    /// How `ty` is spelled in the name of an intrinsic that is overloaded on it.
    pub fn mangled_type(&self, ty: TypeId) -> Vec<u8> {
        let mut spelling = Vec::new();
        mangle(self, ty, &mut spelling);
        spelling
    }
}

fn mangle(tables: &Tables, ty: TypeId, name: &mut Vec<u8>) {
    let numbered = |name: &mut Vec<u8>, prefix: &str, number: u64| {
        name.extend(prefix.as_bytes());
        name.extend(itoa::Buffer::new().format(number).as_bytes());
    };
    match tables.ty(ty) {
        Type::Void => name.extend(b"isVoid"),
        Type::Label => name.extend(b"label"),
        Type::Metadata => name.extend(b"Metadata"),
        Type::Token => name.extend(b"token"),
        Type::X86Amx => name.extend(b"x86amx"),
        Type::Int(bits) => numbered(name, "i", bits.into()),
        Type::Float(FloatKind::BFloat) => name.extend(b"bf16"),
        Type::Float(FloatKind::PpcFp128) => name.extend(b"ppcf128"),
        Type::Float(kind) => numbered(name, "f", kind.bits().into()),
        Type::Ptr(space) => numbered(name, "p", space.into()),
        Type::Array { elem, len } => {
            numbered(name, "a", len);
            mangle(tables, elem, name);
        }
        Type::Vector { elem, len, scalable } => {
            numbered(name, if scalable { "nxv" } else { "v" }, len.into());
            mangle(tables, elem, name);
        }
        Type::Struct(layout) => {
            name.extend(if layout.name == StructName::Literal { &b"sl_"[..] } else { b"s_" });
            match layout.name {
                StructName::Literal => layout.fields.iter().for_each(|&field| mangle(tables, field, name)),
                StructName::Named(own) => name.extend(tables.str(own)),
                StructName::Numbered(_) => {}
            }
            name.push(b's');
        }
        Type::Function(signature) => {
            name.extend(b"f_");
            [signature.ret].iter().chain(signature.params).for_each(|&part| mangle(tables, part, name));
            name.extend(if signature.variadic { &b"varargf"[..] } else { b"f" });
        }
        Type::Target { name: own, types, ints } => {
            name.push(b't');
            name.extend(tables.str(own));
            for &part in types {
                name.push(b'_');
                mangle(tables, part, name);
            }
            ints.iter().for_each(|int| numbered(name, "_", Word::join(int)));
            name.push(b't');
        }
    }
}
