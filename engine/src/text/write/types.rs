//! Types.

use super::listing::{Class, Marks};
use super::printer::Printer;
use crate::ir::{TypeId, Value};
use crate::store::Word;
use crate::tables::{StructName, StructType, Type};

impl<M: Marks> Printer<'_, M> {
    /// A type as it is referred to: an identified struct prints as its name.
    #[inline(always)]
    pub fn ty(&mut self, id: TypeId) -> &mut Self {
        self.token(Class::Type, Value::NONE, |this| this.cached(id.0, |this| this.spell_type(id)));
        self
    }

    /// `%name = type { ... }` for an identified struct; any other type as [`Printer::ty`] prints it.
    pub fn type_definition(&mut self, id: TypeId) -> &mut Self {
        self.ty(id);
        if let Type::Struct(layout) = self.tables.ty(id)
            && layout.name != StructName::Literal
        {
            self.words(" = type ");
            self.struct_body(layout);
        }
        self
    }

    fn spell_type(&mut self, id: TypeId) {
        match self.tables.ty(id) {
            Type::Void => self.out.str("void"),
            Type::Label => self.out.str("label"),
            Type::Metadata => self.out.str("metadata"),
            Type::Token => self.out.str("token"),
            Type::X86Amx => self.out.str("x86_amx"),
            Type::Int(bits) => {
                self.out.byte(b'i');
                self.out.unsigned(bits.into());
            }
            Type::Float(kind) => self.out.str(kind.name()),
            Type::Ptr(0) => self.out.str("ptr"),
            Type::Ptr(_) => {
                self.out.str("ptr ");
                self.address_space(id);
            }
            Type::Array { elem, len } => self.sequence_type("[", len, elem, b']'),
            Type::Vector { elem, len, scalable } => self.vector_type(elem, len, scalable),
            Type::Struct(layout) => match layout.name {
                StructName::Literal => self.struct_body(layout),
                StructName::Named(name) => {
                    self.out.byte(b'%');
                    self.out.name(self.tables.str(name));
                }
                StructName::Numbered(own) => {
                    let renumbered = self.numbering.and_then(|numbering| numbering.structs.numbers.get(&id));
                    self.out.byte(b'%');
                    self.out.unsigned((*renumbered.unwrap_or(&own)).into());
                }
            },
            Type::Function(signature) => {
                self.ty(signature.ret).out.str(" (");
                self.types(signature.params);
                self.ellipsis(signature.variadic, signature.params.len());
                self.out.byte(b')');
            }
            Type::Target { name, types, ints } => {
                self.out.str("target(");
                self.out.quoted(self.tables.str(name));
                for &ty in types {
                    self.out.str(", ");
                    self.ty(ty);
                }
                for int in ints {
                    self.out.str(", ");
                    self.out.unsigned(Word::join(int));
                }
                self.out.byte(b')');
            }
        }
    }

    /// A vector type that need not be in the table.
    pub(super) fn vector_type(&mut self, elem: TypeId, len: u32, scalable: bool) {
        let open = if scalable { "<vscale x " } else { "<" };
        self.token(Class::Type, Value::NONE, |this| this.sequence_type(open, len.into(), elem, b'>'));
    }

    fn sequence_type(&mut self, open: &str, len: u64, elem: TypeId, close: u8) {
        self.out.str(open);
        self.out.unsigned(len);
        self.out.str(" x ");
        self.ty(elem).out.byte(close);
    }

    fn types(&mut self, types: &[TypeId]) {
        self.list(types, |this, &ty| _ = this.ty(ty));
    }

    fn struct_body(&mut self, layout: StructType<'_>) {
        if layout.opaque {
            return self.words("opaque");
        }
        self.braced(layout.packed, layout.fields.is_empty(), |this| this.types(layout.fields));
    }

    /// The braces of a struct type or constant, around its members.
    pub(super) fn braced(&mut self, packed: bool, empty: bool, members: impl FnOnce(&mut Self)) {
        self.out.str(if packed { "<{" } else { "{" });
        if !empty {
            self.out.byte(b' ');
            members(self);
            self.out.byte(b' ');
        }
        self.out.str(if packed { "}>" } else { "}" });
    }

    /// The `...` that follows `fixed` parameters or arguments.
    pub(super) fn ellipsis(&mut self, variadic: bool, fixed: usize) {
        if variadic {
            self.out.str(if fixed == 0 { "..." } else { ", ..." });
        }
    }
}
