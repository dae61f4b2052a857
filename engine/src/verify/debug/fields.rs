//! What each field of each kind of node may hold.

use std::sync::{LazyLock, PoisonError};

use crate::ir::{NodeId, Value, ValueKind};
use crate::verify::context::Context;
use crate::vocab::NodeKind::{self, *};
use crate::vocab::{Field, FieldSpec, FieldType};

/// A set of sorts of metadata: a bit for each kind of node, then those below.
pub(super) type Sorts = u64;

const FIRST_OTHER: u32 = NodeKind::ALL.len() as u32;
pub(super) const NULL: Sorts = 1 << FIRST_OTHER;
const NUMBER: Sorts = NULL << 1;
const STRING: Sorts = NULL << 2;
const EXPRESSION: Sorts = NULL << 3;
pub(super) const CONSTANT: Sorts = NULL << 4;
/// What no node can hold: a function's value, an ill-formed constant or expression, or a row that does not exist.
pub(super) const BROKEN: Sorts = NULL << 5;
const ANYTHING: Sorts = BROKEN - 1;

const fn nodes(kinds: &[NodeKind]) -> Sorts {
    match kinds {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | nodes(rest),
    }
}

const TYPE: Sorts =
    nodes(&[BasicType, DerivedType, CompositeType, SubroutineType, StringType, SubrangeType, FixedPointType]);
const LOCAL_SCOPE: Sorts = nodes(&[Subprogram, LexicalBlock, LexicalBlockFile]);
const SCOPE: Sorts = TYPE | LOCAL_SCOPE | nodes(&[File, CompileUnit, Namespace, CommonBlock, Module]);
const ENTITY: Sorts = (NULL - 1) & !nodes(&[Tuple, Location, GlobalVariableExpression, Macro, MacroFile, AssignId]);
const COMPUTED: Sorts = NULL | NUMBER | CONSTANT | EXPRESSION | nodes(&[LocalVariable, GlobalVariable]);

/// What a field holds, and if that is a tuple, what the tuple holds.
#[derive(Clone, Copy)]
pub(super) struct Expectation {
    pub value: Sorts,
    pub elements: Option<Sorts>,
    /// The highest number, where it holds one.
    pub max: u64,
    /// The same in words.
    pub text: &'static str,
}

/// By kind and position.
pub(super) static EXPECTATIONS: LazyLock<Vec<Vec<Expectation>>> = LazyLock::new(|| {
    NodeKind::ALL.iter().map(|&kind| kind.fields().iter().map(|spec| expectation(kind, spec)).collect()).collect()
});

fn expectation(kind: NodeKind, spec: &FieldSpec) -> Expectation {
    let max = match spec.ty {
        FieldType::Bool => 1,
        FieldType::Unsigned(max) => max,
        FieldType::Named(family) | FieldType::Flags(family) => family.max.into(),
        _ => u64::MAX,
    };
    let required = |value: Sorts, text: &'static str| Expectation { value, elements: None, max, text };
    let optional = |value: Sorts, text: &'static str| required(value | NULL, text);
    let list = |elements: Sorts, text: &'static str| Expectation {
        elements: Some(elements),
        ..optional(nodes(&[Tuple]), text)
    };
    match (kind, spec.field, spec.ty) {
        (_, _, FieldType::Text) => optional(STRING, "a string"),
        (CompositeType, Field::Rank | Field::BitStride, _) => optional(ANYTHING, "metadata"),
        (SubrangeType, _, FieldType::Bound) => {
            required(COMPUTED | nodes(&[DerivedType]), "a number, variable, member or expression")
        }
        (_, _, FieldType::Size | FieldType::Bound) => required(COMPUTED, "a number, variable or expression"),
        (_, _, ty) if ty != FieldType::Metadata => optional(NUMBER | CONSTANT, "a number"),
        (Location | LocalVariable | LexicalBlock | LexicalBlockFile | Label, Field::Scope, _) => {
            required(LOCAL_SCOPE, "a DISubprogram or a lexical block")
        }
        (Module | SubrangeType, Field::Scope, _) => optional(ANYTHING, "metadata"),
        (_, Field::Scope, _) => optional(SCOPE, "a scope"),
        (CompileUnit, Field::File, _) => required(nodes(&[File]), "a DIFile"),
        (ImportedEntity | CommonBlock | Module | LexicalBlock | LexicalBlockFile, Field::File, _) => {
            optional(ANYTHING, "metadata")
        }
        (_, Field::File, _) => optional(nodes(&[File]), "a DIFile"),
        (_, Field::InlinedAt, _) => optional(nodes(&[Location]), "a DILocation"),
        (Subprogram, Field::Type, _) => optional(nodes(&[SubroutineType]), "a DISubroutineType"),
        (LocalVariable, Field::Type, _) => {
            optional(TYPE & !nodes(&[SubroutineType]), "a type other than a DISubroutineType")
        }
        (_, Field::Type | Field::BaseType | Field::ContainingType | Field::VtableHolder, _) => optional(TYPE, "a type"),
        (_, Field::Unit, _) => optional(nodes(&[CompileUnit]), "a DICompileUnit"),
        (Subprogram, Field::Declaration, _) => optional(nodes(&[Subprogram]), "a DISubprogram"),
        (GlobalVariable, Field::Declaration, _) | (_, Field::Discriminator, _) => {
            optional(nodes(&[DerivedType]), "a DIDerivedType")
        }
        (_, Field::Declaration, _) => optional(nodes(&[GlobalVariable]), "a DIGlobalVariable"),
        (_, Field::Var, _) => required(nodes(&[GlobalVariable]), "a DIGlobalVariable"),
        (_, Field::Expr, _) => optional(EXPRESSION, "a DIExpression"),
        (_, Field::Entity, _) => optional(ENTITY, "a debug-info entity"),
        (Subprogram | CompositeType, Field::TemplateParams, _) => {
            list(nodes(&[TemplateTypeParameter, TemplateValueParameter]), "a tuple of template parameters")
        }
        (CompositeType, Field::Elements, _) => list(ANYTHING & !NULL, "a tuple without `null`"),
        (_, Field::RetainedNodes, _) => {
            list(nodes(&[LocalVariable, Label, ImportedEntity]), "a tuple of variables, labels and imports")
        }
        (_, Field::ThrownTypes, _) => list(TYPE, "a tuple of types"),
        (_, Field::Types, _) => list(TYPE | NULL, "a tuple of types"),
        (_, Field::Enums, _) => list(nodes(&[CompositeType]), "a tuple of enumerations"),
        (_, Field::RetainedTypes, _) => list(TYPE | nodes(&[Subprogram]), "a tuple of types and declared subprograms"),
        (_, Field::Globals, _) => list(nodes(&[GlobalVariableExpression]), "a tuple of DIGlobalVariableExpressions"),
        (_, Field::Imports, _) => list(nodes(&[ImportedEntity]), "a tuple of DIImportedEntities"),
        (_, Field::Macros | Field::Nodes, _) => list(nodes(&[Macro, MacroFile]), "a tuple of macros"),
        _ => optional(ANYTHING, "metadata"),
    }
}

impl Context<'_> {
    #[inline]
    pub(super) fn sort_of(&self, value: Value) -> Sorts {
        if value.as_node().is_some() {
            return self.kind_of(value).map_or(BROKEN, |kind| 1 << kind as u32);
        }
        match value.kind() {
            ValueKind::Int(0) => NULL,
            ValueKind::Int(_) => NUMBER,
            ValueKind::Str(_) => STRING,
            ValueKind::Expr(_) if self.expression(value).is_ok() => EXPRESSION,
            ValueKind::Const(id) if self.mention_constant(id).is_ok() => CONSTANT,
            ValueKind::Global(id) if id.index() < self.symbols.len() => CONSTANT,
            _ => BROKEN,
        }
    }

    /// The sorts of a tuple's elements.
    pub(super) fn sorts_in(&self, tuple: NodeId) -> Sorts {
        const LONG: usize = 256;
        let elements = self.tables.node(tuple).elements();
        let gather = || elements.iter().fold(0, |sorts, &element| sorts | self.sort_of(element));
        if elements.len() < LONG {
            return gather();
        }
        *self.debug.long_lists.lock().unwrap_or_else(PoisonError::into_inner).entry(tuple).or_insert_with(gather)
    }
}
