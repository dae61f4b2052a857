//! Taking some globals out of a module, or leaving just those out.
//!
//! The two halves link back together: what was local becomes hidden, what could be discarded becomes weak, and what
//! cannot be parted (`ties`) is chosen as one. Only the bodies and metadata that the chosen globals reach are read, so a
//! large snapshot stays mostly untouched.

mod ties;

use ahash::{AHashMap, AHashSet};
use ecsir_engine::mapper::{Context, Demand, MapFlags, Mapper, Materializer, Unmapped, ValueMap};
use ecsir_engine::store::{Tag, Word};
use ecsir_engine::*;

use self::ties::Ties;
use crate::clone::{Globals, complete};

/// What to do with the chosen globals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Choose also every function that a chosen one calls, directly or not.
    pub recursive: bool,
    /// Keep everything but the chosen definitions.
    pub delete: bool,
    /// Keep the initializers of constants, chosen or not.
    pub keep_const_init: bool,
}

/// A module that defines the `chosen` globals and declares what they use. `map` leaves with all that was mapped.
pub fn extract(source: &Module, chosen: &[GlobalId], options: Options, map: &mut ValueMap) -> Result<Module, Unmapped> {
    let chosen = closure(source, chosen, options);
    let keeps = |id: &GlobalId| chosen.contains(id) != options.delete;
    let roots: Vec<GlobalId> = source.order.get().iter().copied().filter(keeps).collect();
    let defines = |id: GlobalId| {
        keeps(&id) || (options.keep_const_init && source.tables.global(id).flags.contains(GlobalFlags::CONSTANT))
    };

    let mut source = source.clone();
    let trimmed_units = (!options.delete).then(|| variables_by_unit(&mut source, &roots));
    let mut needed = Needed { globals: Globals { defines }, trimmed_units, closed: false };
    let mut copy = Module::default();
    let mut mapper = Mapper::between(&source, &mut copy.tables, Context::with_materializer(map, &mut needed));
    for &root in roots.iter().filter(|&&root| !options.delete || !source.tables.global(root).is_declaration()) {
        mapper.map_value(root);
    }
    let copied = mapper.finish()?;
    copy.adopt(copied);

    let mut header = source.header.clone();
    if let Some(trimmed) = &needed.trimmed_units {
        header.asm = StrId::NONE;
        let is_used = |unit: &Value| map.get(*unit).is_some() || trimmed.contains_key(unit);
        let is_unit_list = |named: &&mut NamedMetadata| source.tables.str(named.name) == b"llvm.dbg.cu";
        header.named_metadata.iter_mut().filter(is_unit_list).for_each(|named| named.operands.retain(is_used));
        header.named_metadata.retain(|named| !named.operands.is_empty());
    }
    needed.closed = true;
    copy.header = Mapper::between(&source, &mut copy.tables, Context::with_materializer(map, &mut needed))
        .with_flags(MapFlags::NULL_MISSING_GLOBALS)
        .map_header(&header);

    export_all(&mut copy.tables, &source.tables, map);
    complete(&mut copy, &source, map);
    Ok(copy)
}

/// Lets the other half refer to each global that was copied. One without a name gets the same in both halves.
fn export_all(copy: &mut Tables, source: &Tables, map: &ValueMap) {
    for (original, id) in map.iter().filter_map(|(from, to)| Value(from).as_global().zip(Value(to).as_global())) {
        let name = copy.global(id).name.some().unwrap_or_else(|| {
            let mut name = format!("__unnamed_{}", original.index());
            while source.find_global(name.as_bytes()).is_some() {
                name.push('_');
            }
            copy.intern_str(name.as_bytes())
        });
        copy.update_global(id, |global| *global = Global { name, ..global.exported() });
    }
}

/// The chosen globals with those that must, or were asked to, go along.
fn closure(source: &Module, chosen: &[GlobalId], options: Options) -> AHashSet<GlobalId> {
    let (ties, mut all, mut pending) = (Ties::new(source), AHashSet::new(), chosen.to_vec());
    while let Some(id) = pending.pop() {
        if !all.insert(id) {
            continue;
        }
        pending.extend(ties.of(id));
        if options.recursive
            && let Some((view, func)) = source.body(id)
        {
            let callees = view.packed_rows(func).filter_map(|row| view.direct_callee(InstId::new(row)));
            pending.extend(callees.filter(|&callee| !source.tables.global(callee).is_declaration()));
        }
    }
    all
}

/// For each compile unit that describes some of `roots`, a new list of just those variables.
fn variables_by_unit(source: &mut Module, roots: &[GlobalId]) -> AHashMap<Value, NodeId> {
    let variables = roots.iter().map(|&id| source.tables.global(id)).filter(|root| root.kind == GlobalKind::Variable);
    let attachments = variables.flat_map(|variable| source.tables.attachments(variable.attachments));
    let described: AHashSet<Value> = attachments.map(|attachment| attachment.node).collect();
    let mut lists = AHashMap::new();
    if described.is_empty() {
        return lists;
    }
    for unit in source.named_metadata("llvm.dbg.cu").to_vec() {
        let all = source.tables.as_node(unit).and_then(|unit| source.tables.as_node(unit.get(Field::Globals)));
        let kept = all.into_iter().flat_map(Node::elements).filter(|variable| described.contains(variable));
        let record: Vec<Word> =
            [Node::header(NodeKind::Tuple, false)].into_iter().chain(kept.map(|kept| kept.0)).collect();
        if record.len() > 1 {
            // Interning would index, and so read, every node of the source.
            lists.insert(unit, NodeId::new(source.tables[Tag::Node].push_unindexed(&record)));
        }
    }
    lists
}

struct Needed<F> {
    globals: Globals<F>,
    /// Set if compile units lose their lists, except for these lists of variables.
    trimmed_units: Option<AHashMap<Value, NodeId>>,
    /// Named metadata is no reason to bring a global along.
    closed: bool,
}

impl<F: Fn(GlobalId) -> bool> Materializer for Needed<F> {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        let Some(node) = demand.source().as_node(value) else {
            return if self.closed { None } else { self.globals.materialize(value, demand) };
        };
        let variables = self.trimmed_units.as_ref().filter(|_| node.kind() == NodeKind::CompileUnit)?.get(&value);
        let unit = [Field::Enums, Field::RetainedTypes, Field::Imports, Field::Macros]
            .into_iter()
            .fold(NodeBuilder::from_node(node), |unit, list| unit.with(list, Value::NONE))
            .with(Field::Globals, variables.copied().unwrap_or_default());
        Some(demand.distinct_node(unit).into())
    }
}
