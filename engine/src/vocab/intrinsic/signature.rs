//! The signatures of intrinsics, as patterns over their overloaded types.

use smallvec::SmallVec;

use super::Intrinsic;
use crate::ir::TypeId;
use crate::tables::{FnType, StructName, StructType, Tables, Type};

/// The types that an intrinsic is overloaded on, in the order of its name's suffixes.
pub type Overloads = SmallVec<[TypeId; 4]>;

/// A result or parameter. Each `Any...` and `PointersLike` is the next overloaded type; numbers refer to those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    Fixed(TypeId),
    Any,
    /// An integer, or a vector of them.
    AnyInt,
    /// A float, or a vector of them.
    AnyFloat,
    AnyVector,
    AnyPtr,
    /// A vector of pointers with as many lanes.
    PointersLike(u8),
    Same(u8),
    /// `i1`, with as many lanes.
    MaskOf(u8),
    /// The element type.
    LaneOf(u8),
    /// The vector with its length divided by the second number.
    PartOf(u8, u8),
    /// The `...` of a variadic function.
    Rest,
}

/// The part of a function type that does not fit an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Result,
    Param(usize),
    /// It should have this many, and no others or any number of others.
    ParamCount {
        fixed: usize,
        variadic: bool,
    },
}

impl Pattern {
    fn is_overloaded(self) -> bool {
        matches!(
            self,
            Self::Any | Self::AnyInt | Self::AnyFloat | Self::AnyVector | Self::AnyPtr | Self::PointersLike(_)
        )
    }

    /// The type that a pattern which is not itself overloaded stands for.
    fn resolve<'a>(self, tables: &'a Tables, overloads: &[TypeId]) -> Option<Type<'a>> {
        let overload = |number: u8| tables.ty(overloads[usize::from(number)]);
        match self {
            Self::Fixed(ty) => Some(tables.ty(ty)),
            Self::Same(of) => Some(overload(of)),
            Self::MaskOf(of) => Some(match overload(of) {
                Type::Vector { len, scalable, .. } => Type::Vector { elem: TypeId::I1, len, scalable },
                _ => Type::Int(1),
            }),
            Self::LaneOf(of) | Self::PartOf(of, _) => match (self, overload(of)) {
                (Self::PartOf(_, parts), Type::Vector { elem, len, scalable }) => len
                    .is_multiple_of(parts.into())
                    .then(|| Type::Vector { elem, len: len / u32::from(parts), scalable }),
                (_, Type::Vector { elem, .. }) => Some(tables.ty(elem)),
                _ => None,
            },
            _ => None,
        }
    }

    fn admits(self, tables: &Tables, overloads: &[TypeId], ty: TypeId) -> bool {
        let lanes = |ty: TypeId| match tables.ty(ty) {
            Type::Vector { len, scalable, .. } => Some((len, scalable)),
            _ => None,
        };
        match self {
            Self::Any => true,
            Self::AnyInt => matches!(tables.ty(tables.scalar_type(ty)), Type::Int(_)),
            Self::AnyFloat => matches!(tables.ty(tables.scalar_type(ty)), Type::Float(_)),
            Self::AnyVector => lanes(ty).is_some(),
            Self::AnyPtr => matches!(tables.ty(ty), Type::Ptr(_)),
            Self::PointersLike(of) => {
                lanes(ty).is_some()
                    && lanes(ty) == lanes(overloads[usize::from(of)])
                    && tables.address_space(ty).is_some()
            }
            _ => self.resolve(tables, overloads) == Some(tables.ty(ty)),
        }
    }
}

impl Intrinsic {
    /// The parameters before any `...`, and whether there is one.
    fn params(self) -> (&'static [Pattern], bool) {
        let params = self.description().params;
        params.strip_suffix(&[Pattern::Rest]).map_or((params, false), |fixed| (fixed, true))
    }

    /// How many types it is overloaded on.
    pub fn overload_count(self) -> usize {
        self.description().results.iter().chain(self.params().0).filter(|pattern| pattern.is_overloaded()).count()
    }

    /// The overloaded types of a declaration whose function type is `fn_ty`.
    pub fn overloads(self, tables: &Tables, fn_ty: TypeId) -> Result<Overloads, Mismatch> {
        self.overloads_of(tables, tables.fn_type(fn_ty).ok_or(Mismatch::Result)?)
    }

    /// The same for a signature that need not be in the tables.
    pub fn overloads_of(self, tables: &Tables, signature: FnType<'_>) -> Result<Overloads, Mismatch> {
        let (results, (params, variadic)) = (self.description().results, self.params());
        let returned = match (results.len(), tables.ty(signature.ret)) {
            (0, Type::Void) => &[][..],
            (1, _) => std::slice::from_ref(&signature.ret),
            (2.., Type::Struct(StructType { name: StructName::Literal, packed: false, fields, .. })) => fields,
            _ => return Err(Mismatch::Result),
        };
        if returned.len() != results.len() {
            return Err(Mismatch::Result);
        }
        if signature.params.len() != params.len() || signature.variadic != variadic {
            return Err(Mismatch::ParamCount { fixed: params.len(), variadic });
        }
        let mut pairs = results.iter().chain(params).zip(returned.iter().chain(signature.params));
        let overloads: Overloads =
            pairs.clone().filter(|(pattern, _)| pattern.is_overloaded()).map(|(_, &ty)| ty).collect();
        match pairs.position(|(pattern, &ty)| !pattern.admits(tables, &overloads, ty)) {
            Some(position) => Err(position.checked_sub(results.len()).map_or(Mismatch::Result, Mismatch::Param)),
            None => Ok(overloads),
        }
    }

    /// The function type for these overloaded types.
    pub fn fn_type(self, tables: &mut Tables, overloads: &[TypeId]) -> TypeId {
        let mut unused = overloads.iter().copied();
        let mut instantiate = |&pattern: &Pattern| match pattern {
            Pattern::Fixed(ty) => ty,
            Pattern::Same(of) => overloads[usize::from(of)],
            Pattern::MaskOf(of) => tables.shaped_like(TypeId::I1, overloads[usize::from(of)]),
            Pattern::LaneOf(of) => tables.scalar_type(overloads[usize::from(of)]),
            Pattern::PartOf(of, _) => match pattern.resolve(tables, overloads) {
                Some(Type::Vector { elem, len, scalable }) => tables.intern_type(Type::Vector { elem, len, scalable }),
                _ => overloads[usize::from(of)],
            },
            _ => unused.next().expect("a type for each overload"),
        };
        let (params, variadic) = self.params();
        let results: Overloads = self.description().results.iter().map(&mut instantiate).collect();
        let params: Vec<TypeId> = params.iter().map(instantiate).collect();
        let ret = match results[..] {
            [] => TypeId::VOID,
            [only] => only,
            _ => tables.struct_type(&results),
        };
        tables.intern_type(Type::Function(FnType { ret, params: &params, variadic }))
    }
}
