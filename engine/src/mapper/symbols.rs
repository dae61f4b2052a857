//! What code that copies or drops globals needs to know about them.

use crate::ir::*;
use crate::store::Tag;
use crate::tables::*;
use crate::vocab::*;

impl Global {
    /// This without its initializer, body, attachments and the constants that go with a body.
    pub fn without_contents(self) -> Self {
        let none = Value::NONE;
        Self {
            init: none,
            personality: none,
            prefix: none,
            prologue: none,
            attachments: AttachId::NONE,
            body: None,
            ..self
        }
    }

    /// How a module that does not define this global refers to it. An alias or ifunc is declared as what it stands for.
    pub fn declaration(self, tables: &Tables) -> Self {
        let mut declaration = Self { comdat: ComdatId::NONE, ..self.without_contents() };
        if self.linkage != Linkage::ExternWeak {
            declaration.linkage = Linkage::External;
        }
        if matches!(self.kind, GlobalKind::Alias | GlobalKind::IFunc) {
            let is_code = tables.fn_type(self.value_ty).is_some();
            declaration.kind = if is_code { GlobalKind::Function } else { GlobalKind::Variable };
            if is_code {
                declaration.thread_local = Default::default();
            }
        }
        declaration
    }

    /// This with a local `linkage`, and the properties that go with one.
    pub fn localized(self, linkage: Linkage) -> Self {
        let flags = self.flags | GlobalFlags::DSO_LOCAL;
        Self { linkage, flags, visibility: Visibility::Default, dll_storage: DllStorage::Default, ..self }
    }

    /// This as another module can refer to it: hidden if it was local, weak if it could be discarded.
    pub fn exported(self) -> Self {
        match self.linkage {
            Linkage::Internal | Linkage::Private => {
                Self { linkage: Linkage::External, visibility: Visibility::Hidden, ..self }
            }
            Linkage::LinkOnce => Self { linkage: Linkage::Weak, ..self },
            Linkage::LinkOnceOdr => Self { linkage: Linkage::WeakOdr, ..self },
            _ => self,
        }
    }
}

impl Linkage {
    pub const fn is_link_once(self) -> bool {
        matches!(self, Self::LinkOnce | Self::LinkOnceOdr)
    }

    /// A definition that nothing in its module uses may be dropped.
    pub const fn is_discardable(self) -> bool {
        self.is_local() || self.is_link_once() || matches!(self, Self::AvailableExternally)
    }
}

impl Tables {
    /// The variable or function that an alias stands for, or an ifunc's resolver; any other global is its own.
    pub fn base_object(&self, id: GlobalId) -> Option<GlobalId> {
        let mut value = Value::from(id);
        // The bound ends a cycle of aliases.
        for _ in 0..self[Tag::Global].len() + self[Tag::Const].len() {
            value = match value.kind() {
                ValueKind::Global(id) => match self.global(id) {
                    Global { kind: GlobalKind::Alias | GlobalKind::IFunc, init, .. } => init,
                    _ => return Some(id),
                },
                ValueKind::Const(id) => self.const_operands(id).find(|&part| self.as_u64(part).is_none())?,
                _ => return None,
            };
        }
        None
    }

    /// The comdat that a global stays or goes with. An alias has that of what it stands for.
    pub fn comdat_of(&self, id: GlobalId) -> Option<ComdatId> {
        match self.global(id) {
            Global { kind: GlobalKind::Alias, .. } => self.global(self.base_object(id)?).comdat.some(),
            global => global.comdat.some(),
        }
    }

    /// What stands for the address of a block that no longer exists: a pointer of type `ty` that is not null.
    pub fn lost_block_address(&mut self, ty: TypeId) -> Value {
        let operands = &[self.int(TypeId::I32, 1)];
        let op = Opcode::IntToPtr.into();
        self.const_expr(ty, ConstExpr { op, source: TypeId::NONE, in_range: None, operands })
    }

    /// The members of a constant array or struct, in whatever form it is held. `NONE` has none.
    pub fn array_members(&mut self, value: Value) -> Vec<Value> {
        let Some(constant) = self.as_const(value) else { return Vec::new() };
        let fill: fn(&mut Self, TypeId) -> Value = match constant {
            Const::Aggregate(members) => return members.to_vec(),
            Const::Bytes(bytes) => {
                let bytes = bytes.to_vec();
                return bytes.into_iter().map(|byte| self.int(TypeId::I8, byte.into())).collect();
            }
            Const::Zero => Self::zero,
            Const::Undef => Self::undef,
            _ => Self::poison,
        };
        let ty = self.type_of(value);
        (0..).map_while(|index| self.member_type(ty, index).map(|member| fill(self, member))).collect()
    }

    /// Makes `variable`, which has an array type, hold exactly these members.
    pub fn set_array(&mut self, variable: GlobalId, members: &[Value]) {
        let elem = match (members.first(), self.ty(self.global(variable).value_ty)) {
            (Some(&first), _) => self.type_of(first),
            (None, Type::Array { elem, .. }) => elem,
            (None, _) => TypeId::PTR,
        };
        let value_ty = self.intern_type(Type::Array { elem, len: members.len() as u64 });
        let init = self.aggregate(value_ty, members);
        self.update_global(variable, |global| (global.value_ty, global.init) = (value_ty, init));
    }
}
