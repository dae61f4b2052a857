//! The rules of each kind of node.

use super::fields::{BROKEN, CONSTANT, EXPECTATIONS};
use crate::ir::{NodeId, Value, ValueKind};
use crate::tables::Node;
use crate::verify::context::Context;
use crate::verify::fault::{Check, Flaw};
use crate::vocab::dwarf::{CHECKSUM_KINDS, EMISSION_KINDS, ENCODINGS, FIXED_POINT_KINDS, FLAGS, MACRO_KINDS, TAGS};
use crate::vocab::{Field, NodeKind};

/// Whether a number is one of the named members of a family.
macro_rules! among {
    ($number:expr, $family:ident: $($name:literal)|*) => {
        const { [$($family.get($name) as u64),*] }.contains(&$number)
    };
}

/// Whether a number has every named bit of a family.
macro_rules! has_flags {
    ($number:expr, $family:ident: $($name:literal)&*) => {
        !$number & const { 0 $(| $family.get($name) as u64)* } == 0
    };
}

impl<'a> Context<'a> {
    #[inline]
    pub(super) fn check_node(&self, id: NodeId, node: Node<'_>) -> Check {
        let kind = node.kind();
        if let Some(&broken) = node.elements().iter().find(|&&element| self.sort_of(element) == BROKEN) {
            return self.explain_broken(broken);
        }
        if kind == NodeKind::Tuple {
            return Ok(());
        }
        self.check_fields(kind, node)
            .and_then(|()| self.check_relations(id, kind, node))
            .map_err(|flaw| self.blame(node, flaw))
    }

    #[cold]
    fn blame(&self, node: Node<'_>, flaw: Flaw) -> Flaw {
        match node.text(Field::Name).some() {
            Some(name) => flaw.within(format_args!("{} \"{}\"", node.kind(), self.text(name))),
            None => flaw.within(node.kind()),
        }
        .in_debug_info()
    }

    #[cold]
    fn explain_broken(&self, value: Value) -> Check {
        match value.kind() {
            ValueKind::Const(id) => self.mention_constant(id),
            ValueKind::Expr(_) => self.check_any_expression(value),
            _ if value.is_local() => refuse!("a metadata node cannot hold a value of a function"),
            _ => refuse!("this refers to something that the module does not have"),
        }
    }

    #[inline]
    fn check_fields(&self, kind: NodeKind, node: Node<'_>) -> Check {
        let (expectations, mut mask) = (&EXPECTATIONS[kind as usize], node.mask());
        for &word in node.record().iter().skip(2) {
            let position = mask.trailing_zeros() as usize;
            let Some(expected) = expectations.get(position) else { break };
            mask &= mask - 1;
            let (value, field) = (Value(word), || kind.fields()[position].field);
            let sort = self.sort_of(value);
            if sort & expected.value == 0 {
                if sort == BROKEN {
                    self.explain_broken(value)?;
                }
                refuse!("`{}` must be {}", field(), expected.text);
            }
            let number =
                if sort == CONSTANT { self.tables.as_u64(value).unwrap_or(u64::MAX) } else { word.raw().into() };
            ensure!(number <= expected.max, "`{}` can be at most {}", field(), expected.max);
            if let (Some(allowed), Some(tuple)) = (expected.elements, value.as_node()) {
                ensure!(self.sorts_in(tuple) & !(allowed | BROKEN) == 0, "`{}` must be {}", field(), expected.text);
            }
        }
        Ok(())
    }

    fn tag(&self, node: Node<'_>) -> u64 {
        node.number(self.tables, Field::Tag)
    }

    /// The nodes in a field that holds a tuple.
    fn listed(&self, node: Node<'_>, field: Field) -> impl Iterator<Item = Node<'a>> {
        let elements = self.tuple(node.get(field)).unwrap_or_default();
        elements
            .iter()
            .filter(|&&element| self.kind_of(element).is_some())
            .filter_map(|&element| self.tables.as_node(element))
    }

    /// The rules that concern a node's numbers, or more than one of its fields, which are each of the right sort.
    #[inline]
    fn check_relations(&self, id: NodeId, kind: NodeKind, node: Node<'_>) -> Check {
        let (number, has) =
            (|field: Field| node.number(self.tables, field), |field: Field| node.field(field).is_some());
        let known_tag = match kind {
            NodeKind::Location | NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => {
                return self.check_scoped(id, kind, node);
            }
            NodeKind::LocalVariable => return Ok(()),
            NodeKind::Subprogram => return self.check_subprogram(id, node),
            NodeKind::DerivedType => return self.check_derived_type(node),
            NodeKind::CompositeType => return self.check_composite_type(node),
            NodeKind::SubroutineType => return check_reference_flags(number(Field::Flags)),
            NodeKind::CompileUnit => return self.check_unit(node),
            NodeKind::File => return self.check_file(node),
            NodeKind::BasicType => among!(self.tag(node), TAGS: "base_type" | "unspecified_type" | "string_type"),
            NodeKind::FixedPointType => among!(self.tag(node), TAGS: "base_type"),
            NodeKind::StringType => among!(self.tag(node), TAGS: "string_type"),
            NodeKind::ImportedEntity => among!(self.tag(node), TAGS: "imported_module" | "imported_declaration"),
            NodeKind::TemplateValueParameter => {
                among!(self.tag(node), TAGS: "template_value_parameter" | "GNU_template_template_param" | "GNU_template_parameter_pack")
            }
            NodeKind::Generic => self.tag(node) != 0,
            _ => true,
        };
        ensure!(known_tag, "this kind of node cannot have this `tag`");
        match kind {
            NodeKind::Subrange | NodeKind::GenericSubrange => {
                ensure!(
                    !has(Field::Count) || !has(Field::UpperBound),
                    "it can have `count` or `upperBound`, but not both"
                );
                ensure!(
                    self.tables.as_i64(node.get(Field::Count)).is_none_or(|count| count >= -1),
                    "`count` cannot be below -1"
                );
                ensure!(
                    kind == NodeKind::Subrange || (has(Field::LowerBound) && has(Field::Stride)),
                    "it needs `lowerBound` and `stride`"
                );
            }
            NodeKind::FixedPointType => {
                let is_rational = among!(number(Field::Kind), FIXED_POINT_KINDS: "Rational");
                ensure!(
                    among!(number(Field::Encoding), ENCODINGS: "signed_fixed" | "unsigned_fixed"),
                    "`encoding` must be fixed-point"
                );
                let unused: &[Field] =
                    if is_rational { &[Field::Factor] } else { &[Field::Numerator, Field::Denominator] };
                ensure!(
                    unused.iter().all(|&field| number(field) == 0),
                    "only a rational has a fraction, and it has no `factor`"
                );
            }
            NodeKind::GlobalVariable => {
                ensure!(has(Field::Type) || number(Field::IsDefinition) == 0, "a definition needs a `type`")
            }
            NodeKind::GlobalVariableExpression => {
                if let (Ok(expression), Some(variable)) =
                    (self.expression(node.get(Field::Expr)), self.tables.as_node(node.get(Field::Var)))
                {
                    self.check_fragment(expression, variable)?;
                }
            }
            NodeKind::Module => ensure!(has(Field::Name), "it needs a `name`"),
            NodeKind::Macro => {
                ensure!(among!(number(Field::Type), MACRO_KINDS: "define" | "undef"), "`type` must define or undefine");
                ensure!(has(Field::Name), "it needs a `name`");
            }
            NodeKind::MacroFile => {
                ensure!(among!(number(Field::Type), MACRO_KINDS: "start_file"), "`type` must start a file")
            }
            NodeKind::AssignId => ensure!(node.is_distinct(), "it must be distinct"),
            _ => {}
        }
        Ok(())
    }

    /// A location or a lexical block.
    #[inline]
    fn check_scoped(&self, id: NodeId, kind: NodeKind, node: Node<'_>) -> Check {
        let is_declared = self.debug.is_definition(node.get(Field::Scope)) == Some(false);
        ensure!(!is_declared, "`scope` is a DISubprogram that is only declared");
        if kind != NodeKind::Location {
            ensure!(self.debug.owner(id.into()).is_some(), "its scopes never lead to a DISubprogram");
            ensure!(
                node.field(Field::Line).is_some() || node.field(Field::Column).is_none(),
                "it has a `column` but no `line`"
            );
        }
        Ok(())
    }

    fn check_subprogram(&self, id: NodeId, node: Node<'_>) -> Check {
        let (flags, has) = (node.number(self.tables, Field::Flags), |field: Field| node.field(field).is_some());
        ensure!(has(Field::File) || !has(Field::Line), "it has a `line` but no `file`");
        check_reference_flags(flags)?;
        if self.debug.is_definition(id.into()) == Some(true) {
            ensure!(node.is_distinct(), "a definition must be distinct");
            ensure!(has(Field::Unit), "a definition needs a `unit`");
            ensure!(
                self.debug.is_definition(node.get(Field::Declaration)) != Some(true),
                "`declaration` is itself a definition"
            );
        } else {
            ensure!(
                !has(Field::Unit) && !has(Field::Declaration),
                "only a definition can have a `unit` or a `declaration`"
            );
            ensure!(!has_flags!(flags, FLAGS: "AllCallsDescribed"), "only a definition can describe all its calls");
        }
        let mut retained = self.listed(node, Field::RetainedNodes);
        ensure!(
            retained.all(|local| self.debug.owner(local.get(Field::Scope)) == Some(id)),
            "it retains a node whose scope is outside it"
        );
        Ok(())
    }

    fn check_derived_type(&self, node: Node<'_>) -> Check {
        let tag = self.tag(node);
        let is_pointer = among!(tag, TAGS: "pointer_type" | "reference_type" | "rvalue_reference_type");
        let known_tag = is_pointer
            || among!(tag, TAGS: "member" | "typedef" | "const_type" | "inheritance" | "volatile_type" | "restrict_type"
                | "ptr_to_member_type" | "immutable_type" | "atomic_type" | "LLVM_ptrauth_type" | "friend" | "set_type"
                | "template_alias")
            || (among!(tag, TAGS: "variable")
                && has_flags!(node.number(self.tables, Field::Flags), FLAGS: "StaticMember"));
        ensure!(known_tag, "this kind of node cannot have this `tag`");
        ensure!(
            is_pointer || node.field(Field::DwarfAddressSpace).is_none(),
            "only a pointer or reference has a `dwarfAddressSpace`"
        );
        if among!(tag, TAGS: "set_type")
            && let Some(base) = self.tables.as_node(node.get(Field::BaseType))
        {
            let encoding = base.number(self.tables, Field::Encoding);
            let is_discrete = base.kind() == NodeKind::SubrangeType
                || among!(self.tag(base), TAGS: "enumeration_type")
                || among!(encoding, ENCODINGS: "unsigned" | "signed" | "unsigned_char" | "signed_char" | "boolean");
            ensure!(is_discrete, "the `baseType` of a set must be an enumeration, a subrange or an integer");
        }
        Ok(())
    }

    fn check_composite_type(&self, node: Node<'_>) -> Check {
        let (tag, flags) = (self.tag(node), node.number(self.tables, Field::Flags));
        ensure!(
            among!(tag, TAGS: "structure_type" | "class_type" | "variant_part" | "enumeration_type" | "array_type" | "union_type" | "variant" | "namelist"),
            "this kind of node cannot have this `tag`"
        );
        check_reference_flags(flags)?;
        ensure!(!has_flags!(flags, FLAGS: "ReservedBit4"), "it has a flag that no longer has a meaning");
        if has_flags!(flags, FLAGS: "Vector") {
            let is_subrange = matches!(self.tuple(node.get(Field::Elements)), Some(&[only]) if self.kind_of(only) == Some(NodeKind::Subrange));
            ensure!(is_subrange, "the `elements` of a vector must be one DISubrange");
        }
        ensure!(
            among!(tag, TAGS: "variant_part") || node.field(Field::Discriminator).is_none(),
            "only a variant part has a `discriminator`"
        );
        if among!(tag, TAGS: "array_type") {
            ensure!(node.field(Field::BaseType).is_some(), "an array needs a `baseType`");
        } else {
            for field in [Field::DataLocation, Field::Associated, Field::Allocated, Field::Rank] {
                ensure!(node.field(field).is_none(), "only an array has `{field}`");
            }
        }
        Ok(())
    }

    fn check_unit(&self, node: Node<'_>) -> Check {
        ensure!(node.is_distinct(), "it must be distinct");

        let file = self.tables.as_node(node.get(Field::File));
        ensure!(
            file.is_some_and(|file| !self.tables.str(file.text(Field::Filename)).is_empty()),
            "its `file` has no name"
        );
        ensure!(
            node.number(self.tables, Field::EmissionKind) <= EMISSION_KINDS.max.into(),
            "`emissionKind` is unknown"
        );
        let mut enums = self.listed(node, Field::Enums);
        ensure!(
            enums.all(|ty| among!(self.tag(ty), TAGS: "enumeration_type")),
            "`enums` must be a tuple of enumerations"
        );
        let mut retained = self.tuple(node.get(Field::RetainedTypes)).unwrap_or_default().iter();
        ensure!(retained.all(|&ty| self.debug.is_definition(ty) != Some(true)), "`retainedTypes` holds a definition");
        Ok(())
    }

    fn check_file(&self, node: Node<'_>) -> Check {
        let has_kind = node.field(Field::ChecksumKind).is_some();
        ensure!(has_kind || node.field(Field::Checksum).is_none(), "`checksum` needs a `checksumkind`");
        if has_kind {
            let digits = match CHECKSUM_KINDS.name(node.number(self.tables, Field::ChecksumKind)) {
                Some("MD5") => 32,
                Some("SHA1") => 40,
                Some("SHA256") => 64,
                _ => refuse!("`checksumkind` is unknown"),
            };
            let checksum = self.tables.str(node.text(Field::Checksum));
            ensure!(
                checksum.len() == digits && checksum.iter().all(u8::is_ascii_hexdigit),
                "`checksum` must be {digits} hexadecimal digits"
            );
        }
        Ok(())
    }
}

fn check_reference_flags(flags: u64) -> Check {
    ensure!(!has_flags!(flags, FLAGS: "LValueReference" & "RValueReference"), "it cannot be both kinds of reference");
    ensure!(!has_flags!(flags, FLAGS: "TypePassByValue" & "TypePassByReference"), "it cannot be passed in both ways");
    Ok(())
}
