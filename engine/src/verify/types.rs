//! What the rules ask about types, worked out once for each, and which types are well formed.

use std::fmt;

use super::fault::Check;
use crate::ir::TypeId;
use crate::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS};
use crate::store::{Tag, Word};
use crate::tables::{StructName, Tables, Type};
use crate::text::write::Printer;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Class: u16 {
        /// This and the next two also hold of a vector of such.
        const INT = 1;
        const FLOAT = 1 << 1;
        const PTR = 1 << 2;
        /// A scalable vector, or what holds one.
        const SCALABLE = 1 << 3;
        const SIZED = 1 << 4;
        /// Anything that an operand can be: not `void`, a function type or an opaque struct.
        const VALUE = 1 << 5;
        const AGGREGATE = 1 << 6;
        const TOKEN_LIKE = 1 << 7;
        /// An operation with this result may have fast-math flags.
        const FAST_MATH = 1 << 8;
        const NOT_GLOBAL = 1 << 9;
        const NOT_LOCAL = 1 << 10;
        const NO_ZERO = 1 << 11;
        const NOT_LANE = 1 << 12;
        /// It or one of its parts breaks a rule.
        const ILL_FORMED = 1 << 13;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TypeInfo {
    pub class: Class,
    /// Zero unless it is a vector.
    pub lanes: u32,
    /// The element type of a vector, or else the type itself.
    pub scalar: TypeId,
    /// The bits of a number or the address space of a pointer, in each lane.
    pub width: u32,
}

impl TypeInfo {
    /// Whether it has any of `classes`.
    #[inline]
    pub fn is(self, classes: Class) -> bool {
        self.class.intersects(classes)
    }

    #[inline]
    pub fn is_scalar(self, classes: Class) -> bool {
        self.is(classes) && self.lanes == 0
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.lanes != 0
    }

    /// Equal for two scalars, and for two vectors of one length.
    #[inline]
    pub fn shape(self) -> (u32, bool) {
        (self.lanes, self.is_vector() && self.is(Class::SCALABLE))
    }

    /// The size of a number or a vector of numbers, and whether it scales.
    pub fn bits(self) -> (u64, bool) {
        (u64::from(self.width) * u64::from(self.lanes.max(1)), self.shape().1)
    }
}

/// The types of a module.
pub(super) struct Types<'a> {
    pub tables: &'a Tables,
    infos: Vec<TypeInfo>,
}

impl<'a> Types<'a> {
    pub fn new(tables: &'a Tables) -> Self {
        let mut types = Self { tables, infos: Vec::with_capacity(tables[Tag::Type].len()) };
        for ty in (0..tables[Tag::Type].len()).map(TypeId::new) {
            let mut info = types.describe(ty);
            let broken_part = types.parts(ty).any(|part| part >= ty || types.info(part).is(Class::ILL_FORMED));
            info.class.set(Class::ILL_FORMED, broken_part || types.check_own(ty).is_err());
            types.infos.push(info);
        }
        types
    }

    /// Works nothing out ahead, and so sees only the outermost level of an aggregate.
    pub fn shallow(tables: &'a Tables) -> Self {
        Self { tables, infos: Vec::new() }
    }

    #[inline]
    pub fn info(&self, ty: TypeId) -> TypeInfo {
        self.infos.get(ty.index()).copied().unwrap_or_else(|| self.describe(ty))
    }

    /// The type as text, for a message.
    pub fn show(&self, ty: TypeId) -> impl fmt::Display {
        const LONGEST: usize = 200;
        fmt::from_fn(move |formatter| {
            if ty.index() >= self.tables[Tag::Type].len() {
                return formatter.write_str("a type that the module does not have");
            }
            let text = Printer::of_tables(self.tables).ty(ty).take_text();
            write!(formatter, "`{text:.LONGEST$}{}`", if text.len() > LONGEST { "..." } else { "" })
        })
    }

    fn parts(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        self.tables[Tag::Type].get(ty.index()).iter().filter(|word| word.tag() == Tag::Type).map(|&word| TypeId(word))
    }

    #[cold]
    fn describe(&self, ty: TypeId) -> TypeInfo {
        let plain = |class: Class| TypeInfo { class: class | Class::VALUE, lanes: 0, scalar: ty, width: 0 };
        let scalar = |class: Class, width: u32| TypeInfo { width, ..plain(class | Class::SIZED) };
        let member = |part: TypeId| match self.infos.get(part.index()) {
            Some(info) => info.class,
            None if self.tables.is_sized(part) => Class::SIZED,
            None => Class::empty(),
        };
        let inherited = Class::SCALABLE | Class::NOT_GLOBAL | Class::NOT_LOCAL;
        if ty.index() >= self.tables[Tag::Type].len() {
            return plain(Class::ILL_FORMED);
        }
        match self.tables.ty(ty) {
            Type::Void | Type::Function(_) => TypeInfo { class: Class::empty(), ..plain(Class::empty()) },
            Type::Struct(layout) if layout.opaque => TypeInfo { class: Class::AGGREGATE, ..plain(Class::empty()) },
            Type::Label | Type::Metadata => plain(Class::NO_ZERO),
            Type::Token => plain(Class::TOKEN_LIKE),
            Type::X86Amx => scalar(Class::NO_ZERO, 8192),
            Type::Int(bits) => scalar(Class::INT, bits),
            Type::Float(kind) => scalar(Class::FLOAT | Class::FAST_MATH, kind.bits()),
            Type::Ptr(space) => scalar(Class::PTR, space),
            Type::Vector { elem, len, scalable } => {
                let mut info = if elem < ty { self.info(elem) } else { plain(Class::ILL_FORMED) };
                info.class.set(Class::SCALABLE, scalable);
                TypeInfo { lanes: len, scalar: elem, ..info }
            }
            Type::Array { elem, .. } => {
                plain(Class::AGGREGATE | member(elem) & (inherited | Class::SIZED | Class::FAST_MATH))
            }
            Type::Struct(layout) => {
                let classes = layout.fields.iter().map(|&field| member(field));
                let mut class = classes.clone().fold(Class::AGGREGATE, |all, class| all | class & inherited);
                let uniform = layout.fields.first().filter(|&first| layout.fields.iter().all(|field| field == first));
                let uniform = uniform.map_or(Class::AGGREGATE, |&first| member(first));
                let flat = !uniform.contains(Class::AGGREGATE);
                let sized = classes.clone().all(|class| class.contains(Class::SIZED));
                class.set(Class::SIZED, sized && (flat || !class.contains(Class::SCALABLE)));
                class.set(Class::FAST_MATH, layout.name == StructName::Literal && uniform.contains(Class::FLOAT));
                plain(class)
            }
            Type::Target { name, .. } => plain(target_class(self.tables.str(name))),
        }
    }

    /// Says what is wrong with `ty` or one of its parts, if anything is.
    #[inline]
    pub fn check(&self, ty: TypeId) -> Check {
        if self.info(ty).is(Class::ILL_FORMED) { self.explain(ty) } else { Ok(()) }
    }

    /// The same for every type, used or not.
    pub fn check_all(&self) -> Check {
        (0..self.infos.len()).try_for_each(|row| self.check(TypeId::new(row)))
    }

    #[cold]
    fn explain(&self, mut ty: TypeId) -> Check {
        ensure!(ty.index() < self.infos.len(), "this refers to a type that the module does not have");
        while let Some(part) = self.parts(ty).find(|&part| part >= ty || self.info(part).is(Class::ILL_FORMED)) {
            ensure!(part < ty, "a type holds itself");
            ty = part;
        }
        self.check_own(ty)
    }

    fn check_own(&self, ty: TypeId) -> Check {
        let storable = |member: TypeId| {
            !matches!(member, TypeId::VOID | TypeId::LABEL | TypeId::METADATA | TypeId::TOKEN)
                && self.tables.fn_type(member).is_none()
        };
        match self.tables.ty(ty) {
            Type::Int(bits) => ensure!((1..=MAX_INT_BITS).contains(&bits), "no integer type has {bits} bits"),
            Type::Ptr(space) => ensure!(space <= MAX_ADDRESS_SPACE, "address space {space} does not fit 24 bits"),
            Type::Array { elem, .. } => {
                ensure!(
                    storable(elem) && self.tables.ty(elem) != Type::X86Amx,
                    "an array cannot hold {}",
                    self.show(elem)
                );
            }
            Type::Vector { elem, len, .. } => {
                let fits = match self.tables.ty(elem) {
                    Type::Target { .. } => !self.info(elem).is(Class::NOT_LANE),
                    _ => self.info(elem).is_scalar(Class::INT | Class::FLOAT | Class::PTR),
                };
                ensure!(fits, "a vector cannot hold {}", self.show(elem));
                ensure!(len > 0, "a vector needs at least one lane");
            }
            Type::Struct(layout) => {
                if let Some(&field) = layout.fields.iter().find(|&&field| !storable(field)) {
                    refuse!("a struct cannot hold {}", self.show(field));
                }
            }
            Type::Function(signature) => {
                let ret = signature.ret;
                ensure!(
                    storable(ret) || matches!(ret, TypeId::VOID | TypeId::TOKEN),
                    "a function cannot return {}",
                    self.show(ret)
                );
                for &param in signature.params {
                    let fits = param != TypeId::LABEL && self.info(param).is(Class::VALUE);
                    ensure!(fits, "a function cannot take {}", self.show(param));
                }
            }
            Type::Target { name, types, ints } => check_target(self.tables.str(name), types, ints)?,
            _ => {}
        }
        Ok(())
    }
}

/// What the targets allow of the types that they add. An unknown one can only be passed around.
fn target_class(name: &[u8]) -> Class {
    let stored = Class::SIZED | Class::NOT_LANE;
    match name {
        b"spirv.Image" | b"spirv.SignedImage" => stored | Class::NO_ZERO,
        b"spirv.Padding" | b"dx.Padding" | b"amdgcn.named.barrier" => stored | Class::NO_ZERO | Class::NOT_LOCAL,
        b"aarch64.svcount" | b"riscv.vector.tuple" => stored | Class::SCALABLE | Class::NOT_GLOBAL,
        b"llvm.test.vectorelement" => Class::SIZED | Class::NO_ZERO | Class::NOT_GLOBAL,
        _ if name.starts_with(b"spirv.") => stored,
        _ if name.starts_with(b"dx.") => stored | Class::NO_ZERO | Class::TOKEN_LIKE,
        _ => Class::NO_ZERO | Class::NOT_GLOBAL | Class::NOT_LOCAL | Class::NOT_LANE,
    }
}

fn check_target(name: &[u8], types: &[TypeId], ints: &[[Word; 3]]) -> Check {
    let (type_count, int_count) = match name {
        b"aarch64.svcount" => (0, 0),
        b"riscv.vector.tuple" => (1, 1),
        b"amdgcn.named.barrier" => (0, 1),
        _ => return Ok(()),
    };
    ensure!(
        (types.len(), ints.len()) == (type_count, int_count),
        "the target type \"{}\" takes {type_count} types and {int_count} numbers",
        name.escape_ascii()
    );
    Ok(())
}
