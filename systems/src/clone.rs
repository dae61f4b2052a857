//! Copying a function within its module, and copying a module into fresh tables.

use ahash::AHashSet;
use ecsir_engine::mapper::{Context, ContextId, Demand, MapFlags, Mapper, Materializer, Unmapped, ValueMap, Work};
use ecsir_engine::*;

/// Why a function cannot be cloned.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CloneError {
    #[error("only a function with a body can be cloned")]
    NoBody,
    #[error("the name of the clone is taken")]
    NameTaken,
    #[error(transparent)]
    Unmapped(#[from] Unmapped),
}

/// Adds a copy of `source`, called `name`, to the end of the module. `map` may come with replacements for globals and
/// metadata, and leaves with all that was mapped. Blocks and instructions keep their origins.
///
/// The copy gets its own subprogram, scopes, variables, locations, loops and alias scopes. It shares compile units,
/// types and the subprograms of callees that were inlined into `source`.
pub fn function(
    module: &mut Module,
    source: GlobalId,
    name: &[u8],
    map: &mut ValueMap,
) -> Result<GlobalId, CloneError> {
    let original = module.tables.global(source);
    let body = original.body.ok_or(CloneError::NoBody)?;
    if module.find_global(name).is_some() {
        return Err(CloneError::NameTaken);
    }
    let name = module.tables.intern_str(name);
    let copy = module.tables.declare_global(&Global { name, comdat: ComdatId::NONE, ..original.without_contents() });
    map.move_blocks(source, copy);

    let chunk = module.chunks[body.chunk.index()].get().clone();
    let subprogram = module.tables.attachment(original.attachments, FixedKind::Dbg);
    let mut shared = SharedDebugInfo { own: subprogram.and_then(Value::as_node) };
    let mut mapper = Mapper::within_module(module, Context::with_materializer(map, &mut shared));
    mapper.map_value(subprogram.unwrap_or_default());
    copy_debug_info(&mut mapper, &chunk.columns(), body.func);
    copy_owned_metadata(&mut mapper, &chunk.columns(), body.func);
    mapper.add_flags(MapFlags::NO_MODULE_LEVEL_CHANGES);
    mapper.schedule(Work::Body { function: copy, source }, ContextId::MAIN);
    mapper.schedule(Work::Attachments { global: copy, attachments: original.attachments }, ContextId::MAIN);
    let copied = mapper.finish()?;

    module.adopt(copied);
    module.append_globals(&[copy]);
    module.split_chunks();
    module.tables.seal();
    Ok(copy)
}

/// Keeps debug info out of a copy unless it lies within the function being copied.
struct SharedDebugInfo {
    own: Option<NodeId>,
}

impl Materializer for SharedDebugInfo {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        use NodeKind::*;
        let (tables, node) = (demand.source(), value.as_node()?);
        let is_copied = match tables.node(node).kind() {
            Tuple | Location | AssignId => true,
            Subprogram | LexicalBlock | LexicalBlockFile | LocalVariable | Label | ImportedEntity => {
                self.own.is_some() && enclosing_subprogram(tables, node) == self.own
            }
            _ => false,
        };
        (!is_copied).then_some(value)
    }
}

fn enclosing_subprogram(tables: &Tables, node: NodeId) -> Option<NodeId> {
    let scopes = std::iter::successors(Some(node), |&inner| tables.node(inner).child(Field::Scope));
    // The bound ends a cycle of scopes.
    scopes.take(tables[store::Tag::Node].len()).find(|&scope| tables.node(scope).kind() == NodeKind::Subprogram)
}

fn copy_debug_info(mapper: &mut Mapper<'_>, columns: &Columns<'_>, func: FuncId) {
    for row in columns.inst_rows(func) {
        mapper.map_value(columns.locs[row].0);
        if columns.ops[row].opcode().is_debug_record() {
            mapper.map_value(columns.uses[columns.operands[row].first.index()]);
        }
    }
}

/// Copies the metadata that identifies something within one body: loops, alias scopes, access groups and assignments.
/// Two copies of a body that shared these would make false claims about each other.
pub(crate) fn copy_owned_metadata(mapper: &mut Mapper<'_>, columns: &Columns<'_>, func: FuncId) {
    use FixedKind::{AccessGroup, AliasScope, AssignId, Loop, NoAlias, ParallelLoopAccess};
    for row in columns.inst_rows(func) {
        let operands = &columns.uses[columns.operands[row].rows()];
        match (columns.ops[row].opcode(), operands) {
            (Opcode::DbgAssign, &[_, _, id, ..]) => _ = mapper.map_value(id),
            (Opcode::Call, &[scopes, callee])
                if scopes.as_node().is_some() && declares_scope(mapper.source(), callee) =>
            {
                copy_scopes(mapper, scopes);
            }
            _ => {}
        }
        let attached = columns.attached[row].0;
        for index in 0..mapper.source().attachments(attached).len() {
            let Attachment { kind, node } = mapper.source().attachments(attached)[index];
            match kind.fixed() {
                Some(AliasScope | NoAlias) => copy_scopes(mapper, node),
                Some(Loop | AccessGroup | ParallelLoopAccess | AssignId) => _ = mapper.map_value(node),
                _ => {}
            }
        }
    }
}

fn declares_scope(tables: &Tables, callee: Value) -> bool {
    callee.as_global().is_some_and(|callee| tables.global_name(callee) == b"llvm.experimental.noalias.scope.decl")
}

/// A scope that a string identifies is uniqued, so its copy is made to identify itself instead.
fn copy_scopes(mapper: &mut Mapper<'_>, list: Value) {
    let element = |mapper: &Mapper<'_>, node: Value, index: usize| {
        mapper.source().as_node(node).and_then(|node| node.elements().get(index).copied())
    };
    if mapper.demand().map().get(list).is_some() {
        return;
    }
    for index in 0.. {
        let Some(scope) = element(mapper, list, index) else { break };
        for node in [element(mapper, scope, 1).unwrap_or_default(), scope] {
            let Some(name) = element(mapper, node, 0).filter(|name| name.as_str().is_some()) else { continue };
            let mut demand = mapper.demand();
            if demand.map().get(node).is_none() {
                let domain = demand.source().as_node(node).and_then(|node| node.elements().get(1).copied());
                let elements: Vec<Value> =
                    [node].into_iter().chain(domain.filter(|_| node == scope)).chain([name]).collect();
                let copy = demand.distinct_tuple(&elements);
                demand.map().insert(node, copy);
            }
        }
    }
    mapper.map_value(list);
}

/// A copy of `source` that shares nothing with it, and whose tables hold only what it uses. A global for which
/// `defines` is false becomes a declaration. `map` leaves with all that was mapped.
pub fn module(source: &Module, defines: impl Fn(GlobalId) -> bool, map: &mut ValueMap) -> Result<Module, Unmapped> {
    let (mut copy, mut globals) = (Module::default(), Globals { defines });
    let mut mapper = Mapper::between(source, &mut copy.tables, Context::with_materializer(map, &mut globals));
    for &global in source.order.get().iter() {
        mapper.map_value(global);
    }
    copy.header = mapper.map_header(&source.header);
    let copied = mapper.finish()?;
    copy.adopt(copied);
    complete(&mut copy, source, map);
    Ok(copy)
}

/// Gives `copy` the globals that were mapped, in the order that `source` has them.
pub(crate) fn complete(copy: &mut Module, source: &Module, map: &ValueMap) {
    copy.set_order(source.order.get().iter().filter_map(|&global| map.get(global)?.as_global()));
    copy.split_chunks();
    copy.tables.seal();
}

/// Copies each global that is reached into another module.
pub(crate) struct Globals<F> {
    pub defines: F,
}

impl<F: Fn(GlobalId) -> bool> Globals<F> {
    /// An alias or ifunc can be defined only along with what it stands for.
    fn is_defined(&self, tables: &Tables, id: GlobalId) -> bool {
        with_targets(tables, id).into_iter().all(&self.defines)
    }
}

impl<F: Fn(GlobalId) -> bool> Materializer for Globals<F> {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        if let Some(Const::BlockAddress { function, .. }) = demand.source().as_const(value) {
            let ty = demand.map_type(demand.source().type_of(value));
            return (!(self.defines)(function)).then(|| demand.target().lost_block_address(ty));
        }
        let id = value.as_global()?;
        let (source, mut prototype) = (demand.source().global(id), demand.prototype(id));
        let keeps_contents = source.is_declaration() || self.is_defined(demand.source(), id);
        if keeps_contents {
            prototype.comdat = demand.map_comdat(source.comdat);
        } else {
            prototype = prototype.exported().declaration(demand.target());
        }
        let copy = demand.target().declare_global(&prototype);
        if keeps_contents {
            demand.schedule_contents(id, copy, ContextId::MAIN);
        }
        Some(copy.into())
    }
}

/// `id` and, if it is an alias or ifunc, every global on the way to what it stands for.
fn with_targets(tables: &Tables, id: GlobalId) -> Vec<GlobalId> {
    let (mut globals, mut seen, mut done) = (vec![id], AHashSet::new(), 0);
    while let Some(Global { kind, init, .. }) = globals.get(done).map(|&next| tables.global(next)) {
        done += 1;
        if matches!(kind, GlobalKind::Alias | GlobalKind::IFunc) {
            globals.extend(globals_in(tables, init).into_iter().filter(|&target| seen.insert(target)));
        }
    }
    globals
}

/// The globals that a constant is made of.
pub(crate) fn globals_in(tables: &Tables, constant: Value) -> Vec<GlobalId> {
    let (mut globals, mut seen, mut pending) = (Vec::new(), AHashSet::new(), vec![constant]);
    while let Some(value) = pending.pop() {
        match value.kind() {
            ValueKind::Global(id) => globals.push(id),
            ValueKind::Const(id) if seen.insert(id) => pending.extend(tables.const_operands(id)),
            _ => {}
        }
    }
    globals
}
