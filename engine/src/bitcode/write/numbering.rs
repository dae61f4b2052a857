//! The numbers by which records name values, metadata, kinds and tags. A type's number is its row.

use ahash::AHashMap;

use super::constants::plain_members;
use crate::store::Tag;
use crate::*;

/// One more than the number of each row of a table; zero for a row that is not written.
struct ByRow(Vec<u32>);

impl ByRow {
    /// Marks a row as wanted; says whether it was not before.
    #[inline]
    fn mark(&mut self, row: usize) -> bool {
        if self.0.len() <= row {
            self.0.resize(row + 1, 0);
        }
        self.0[row] += 1;
        self.0[row] == 1
    }
}

pub(super) struct Numbering {
    /// The module's, with the constants and expressions that stand for numbers in nodes.
    pub tables: Tables,
    pub constants: Vec<ConstId>,
    pub value_count: u32,
    pub alloca_space: u32,
    /// In order: strings, constants, expressions, distinct nodes, then other nodes after their operands.
    pub metadata: Vec<Value>,
    pub kinds: Vec<MdKind>,
    pub bundle_tags: Vec<StrId>,
    pub sync_scopes: Vec<StrId>,
    /// By tag. While numbering, a constant's entry counts its uses.
    rows: [ByRow; Tag::ALL.len()],
    wrapped: AHashMap<Value, u32>,
    /// The metadata for a size or a bound: by its number, and whether that is written as an expression.
    numbers: AHashMap<(u64, bool), Value>,
    unwalked: Vec<NodeId>,
}

impl Numbering {
    pub fn new(module: &Module) -> Result<Self, &'static str> {
        let mut tables = module.tables.clone();
        let mut numbering = Self {
            sync_scopes: vec![tables.intern_str(b"singlethread"), StrId::NONE],
            tables,
            constants: Vec::new(),
            value_count: 0,
            alloca_space: module.data_layout().alloca_space,
            metadata: Vec::new(),
            kinds: Vec::new(),
            bundle_tags: Vec::new(),
            rows: std::array::from_fn(|_| ByRow(Vec::new())),
            wrapped: AHashMap::new(),
            numbers: AHashMap::new(),
            unwalked: Vec::new(),
        };
        numbering.visit_module(module);
        numbering.walk_nodes(&module.tables);
        numbering.number_values(module)?;
        numbering.number_metadata();
        Ok(numbering)
    }

    fn visit_module(&mut self, module: &Module) {
        let tables = &module.tables;
        for (_, global) in module.globals() {
            global.operands().into_iter().for_each(|operand| self.visit(operand));
            self.visit_attachments(tables, global.attachments);
        }
        module.header.named_metadata.iter().flat_map(|named| &named.operands).for_each(|&operand| self.visit(operand));
        for view in module.views() {
            view.columns.uses.iter().filter(|operand| !operand.is_local()).for_each(|&operand| self.visit(operand));
            view.columns.attached.iter().for_each(|attached| self.visit_attachments(tables, attached.0));
            let mut last = NodeId::NONE;
            for (op, &Loc(loc)) in view.columns.ops.iter().zip(view.columns.locs).filter(|(_, loc)| loc.0.is_some()) {
                // An instruction's location is written in place.
                if op.opcode().is_debug_record() {
                    self.visit(loc.into());
                } else if std::mem::replace(&mut last, loc) != loc {
                    tables.node(loc).children().for_each(|child| self.visit(child.into()));
                }
            }
        }
        for record in tables[Tag::Extra].iter() {
            match Extra::decode(record) {
                Extra::Call { bundles, .. } => self.bundle_tags.extend(bundles.iter().map(|bundle| bundle.tag)),
                Extra::Atomic(atomic) if !self.sync_scopes.contains(&atomic.scope) => {
                    self.sync_scopes.push(atomic.scope)
                }
                _ => {}
            }
        }
        self.bundle_tags.sort_unstable();
        self.bundle_tags.dedup();
        self.kinds.sort_unstable();
        self.kinds.dedup();
    }

    #[inline]
    fn visit_attachments(&mut self, tables: &Tables, list: AttachId) {
        if list.is_some() && self.rows[Tag::Attach as usize].mark(list.index()) {
            for attachment in tables.attachments(list) {
                self.kinds.push(attachment.kind);
                self.visit(attachment.node);
            }
        }
    }

    #[inline]
    fn visit(&mut self, value: Value) {
        let tag = value.0.tag();
        if matches!(tag, Tag::Const | Tag::Node | Tag::Str | Tag::Expr) && self.rows[tag as usize].mark(value.0.index())
        {
            match value.kind() {
                ValueKind::Const(constant) => self.constants.push(constant),
                ValueKind::Node(node) => self.unwalked.push(node),
                _ => self.metadata.push(value),
            }
        }
    }

    /// Lists every node that is reached, each that is not distinct after its operands.
    fn walk_nodes(&mut self, tables: &Tables) {
        let (mut entered, mut stack) = (vec![false; tables[Tag::Node].len()], Vec::new());
        while let Some(root) = self.unwalked.pop() {
            if !std::mem::replace(&mut entered[root.index()], true) {
                stack.push((root, tables.node(root).children()));
            }
            while let Some((id, children)) = stack.last_mut() {
                match children.find(|child| !entered[child.index()]) {
                    Some(child) if tables.node(child).is_distinct() => self.visit(child.into()),
                    Some(child) => {
                        entered[child.index()] = true;
                        stack.push((child, tables.node(child).children()));
                    }
                    None => {
                        self.visit_leaves(tables.node(*id));
                        self.metadata.push((*id).into());
                        stack.pop();
                    }
                }
            }
        }
    }

    fn visit_leaves(&mut self, node: Node<'_>) {
        // Half of all nodes are locations, which hold only numbers and other nodes.
        if node.kind() == NodeKind::Location {
            return;
        }
        for (spec, value) in node.fields() {
            let is_computed = matches!(spec.ty, FieldType::Size | FieldType::Bound);
            match (spec.ty, is_computed.then(|| self.plain_number(value)).flatten()) {
                (_, Some(number)) => {
                    let (tables, as_expression) = (&mut self.tables, node.kind() == NodeKind::GenericSubrange);
                    let held = *self.numbers.entry((number, as_expression)).or_insert_with(|| match as_expression {
                        true => tables.intern_expr(&[dwarf::OPERATIONS.get("consts").into(), number]).into(),
                        false => tables.int(TypeId::I64, number as i64),
                    });
                    self.visit_leaf(held);
                }
                (FieldType::Size | FieldType::Bound | FieldType::Metadata | FieldType::Text, _) => {
                    self.visit_leaf(value)
                }
                _ => {}
            }
        }
        node.elements().iter().for_each(|&element| self.visit_leaf(element));
    }

    #[inline]
    fn visit_leaf(&mut self, value: Value) {
        if value.is_constant() && self.wrapped.insert(value, 0).is_none() {
            self.metadata.push(value);
        }
        if value.as_node().is_none() {
            self.visit(value);
        }
    }

    fn number_values(&mut self, module: &Module) -> Result<(), &'static str> {
        let mut next = 0;
        while let Some(&constant) = self.constants.get(next) {
            next += 1;
            let is_scalable = self.tables.traits(self.tables.const_type(constant)).contains(TypeTraits::SCALABLE);
            match self.tables.constant(constant) {
                Const::Splat(lane) if matches!(self.tables.as_const(lane), Some(Const::Int(_) | Const::Float(_))) => {
                    continue;
                }
                Const::Splat(_) if is_scalable => {
                    return Err("bitcode has no form for a scalable splat of a pointer or an expression");
                }
                _ if plain_members(&self.tables, constant).is_some() => continue,
                _ => {}
            }
            let operands: smallvec::SmallVec<[Value; 8]> = self.tables.const_operands(constant).collect();
            operands.into_iter().for_each(|operand| self.visit(operand));
        }
        // Operands are written as distances back from the instruction, so the constants used most go last.
        let (tables, uses) = (&self.tables, &self.rows[Tag::Const as usize].0);
        self.constants.sort_by_cached_key(|&constant| (uses[constant.index()].ilog2(), tables.const_type(constant)));
        self.rows[Tag::Global as usize].0.resize(tables[Tag::Global].len(), 0);
        for value in module.order.get().iter().map(|id| id.0).chain(self.constants.iter().map(|id| id.0)) {
            self.value_count += 1;
            self.rows[value.tag() as usize].0[value.index()] = self.value_count;
        }
        Ok(())
    }

    fn number_metadata(&mut self) {
        let mut groups: [Vec<Value>; 5] = Default::default();
        for &value in &self.metadata {
            let group = match value.kind() {
                ValueKind::Str(_) => 0,
                ValueKind::Expr(_) => 2,
                ValueKind::Node(node) => 4 - usize::from(self.tables.node(node).is_distinct()),
                _ => 1,
            };
            groups[group].push(value);
        }
        self.metadata = groups.concat();
        self.rows[Tag::Node as usize].0.resize(self.tables[Tag::Node].len(), 0);
        for (after, &value) in (1..).zip(&self.metadata) {
            if value.is_constant() {
                self.wrapped.insert(value, after);
            } else {
                self.rows[value.0.tag() as usize].0[value.0.index()] = after;
            }
        }
    }

    #[inline]
    fn after(&self, value: Value) -> u64 {
        self.rows[value.0.tag() as usize].0.get(value.0.index()).map_or(0, |&after| after.into())
    }

    /// The id of a constant or global.
    #[inline]
    pub fn value(&self, value: Value) -> u64 {
        self.after(value).saturating_sub(1)
    }

    /// One more than the id of a constant or global; zero for `NONE`.
    pub fn optional_value(&self, value: Value) -> u64 {
        self.after(value)
    }

    /// One more than the id of an operand of a node; zero for `null`.
    #[inline]
    pub fn reference(&self, value: Value) -> u64 {
        if value.is_constant() { self.wrapped.get(&value).map_or(0, |&after| after.into()) } else { self.after(value) }
    }

    /// The id of a node, expression or string.
    #[inline]
    pub fn node(&self, value: impl Into<Value>) -> u64 {
        self.after(value.into()).saturating_sub(1)
    }

    /// A field's number, unless it is a constant of a type other than the one that bitcode gives numbers.
    fn plain_number(&self, value: Value) -> Option<u64> {
        self.tables
            .field_number(value)
            .filter(|_| value.as_const().is_none_or(|id| self.tables.const_type(id) == TypeId::I64))
    }

    /// The reference for a size or a bound of a node of this kind.
    pub fn computed(&self, kind: NodeKind, value: Value) -> u64 {
        let number = self.plain_number(value).map(|number| (number, kind == NodeKind::GenericSubrange));
        self.reference(number.map_or(value, |key| self.numbers[&key]))
    }

    /// Appends each attachment's kind and node.
    pub fn attachments(&self, list: AttachId, operands: &mut Vec<u64>) {
        for attachment in self.tables.attachments(list) {
            operands.extend([
                self.kinds.partition_point(|&kind| kind < attachment.kind) as u64,
                self.node(attachment.node),
            ]);
        }
    }
}

#[inline]
pub(super) fn type_number(ty: TypeId) -> u64 {
    ty.index() as u64
}

/// One more than the row of an attribute list; zero for the empty one.
#[inline]
pub(super) fn attrs_number(attrs: AttrListId) -> u64 {
    attrs.some().map_or(0, |attrs| attrs.index() as u64 + 1)
}

#[inline]
pub(super) fn align_number(align: Option<Align>) -> u64 {
    align.map_or(0, |align| u64::from(align.log2()) + 1)
}
