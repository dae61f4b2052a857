//! Importing a whole module as the next state of a history.

use ahash::{AHashMap, AHashSet};
use rayon::prelude::*;

use super::bodies::{Draft, Rows, by_origin};
use super::history::{History, ONLY};
use super::matching;
use super::nodes::{self, Pair, Walk};
use super::outline::Outline;
use crate::diff::likeness::{Likeness, mix};
use crate::ir::*;
use crate::mapper::{Context, MapFlags, Mapper, ValueMap};
use crate::store::{Tag, Word};
use crate::tables::*;

/// A body of the module, matched with its earlier self.
#[derive(Default)]
struct Matched {
    /// For each origin that the module gives a local, the one that the history does.
    origins: Vec<Origin>,
    next_origin: Origin,
    nodes: Vec<Pair>,
}

pub(super) fn import(history: &mut History, source: Module) {
    history.end_prologue();
    if history.is_empty() {
        return adopt(history, source);
    }
    history.begin_epoch();
    let mut map = ValueMap::default();
    let globals = pair_globals(history, &source, &mut map);
    let match_body = |likeness: &mut [Likeness; 2], &(from, to): &(GlobalId, GlobalId)| {
        source.body(from).map(|body| Matched::new(history, to, body, likeness))
    };
    let mut bodies: Vec<Option<Matched>> = globals.par_iter().map_init(Default::default, match_body).collect();
    let nodes = pair_nodes(history, &source, &globals, &mut bodies);
    nodes.iter().for_each(|&(old, new)| map.insert(new, old));
    let places: AHashMap<GlobalId, usize> = globals.iter().map(|&(from, _)| from).zip(0..).collect();
    map_block_addresses(history, &source, &mut map, |function, block| {
        let place = *places.get(&function)?;
        Some((globals[place].1, *bodies[place].as_ref()?.origins.get(block.index())?))
    });

    let mut reselected = AHashSet::new();
    for (&(from, to), matched) in globals.iter().zip(bodies) {
        let mut mapper = mapper(&source, &mut history.tables, &mut map);
        let global = map_global(&mut mapper, source.tables.global(from));
        let draft = matched.zip(source.body(from)).map(|(matched, (view, func))| {
            let origin = |local: Value| matched.origins[view.origin_of(local).unwrap_or_default().index()];
            draft(&mut mapper, &view, func, origin, matched.next_origin)
        });
        drop(mapper);
        if let Some(comdat) = source.tables.global(from).comdat.some().map(|id| source.tables.comdat(id)) {
            if history.tables.comdat(global.comdat).selection != comdat.selection {
                history.tables.set_selection(global.comdat, comdat.selection);
                reselected.insert(global.comdat);
            }
            reselected.contains(&global.comdat).then(|| history.mark_changed(to));
        }
        history.define(to, global, draft.as_ref());
    }

    let mut mapper = mapper(&source, &mut history.tables, &mut map);
    let (header, mut rewritten) = (mapper.map_header(&source.header), Vec::new());
    for (old, new) in nodes {
        let record: Vec<Word> =
            source.tables.node(new).record().iter().map(|&word| map_word(&mut mapper, word)).collect();
        if mapper.target().node(old).record() != record {
            rewritten.push((old, record));
        }
    }
    drop(mapper);
    // Which file a module came from is no part of it.
    let source_filename = header.source_filename;
    history.module_differs |= Header { source_filename, ..std::mem::take(&mut history.header) } != header;
    history.header = header;
    if !rewritten.is_empty() {
        nodes::rewrite(&mut history.tables, rewritten);
        history.module_differs = true;
    }

    let order: Vec<GlobalId> = globals.iter().map(|&(_, to)| to).collect();
    let kept: AHashSet<GlobalId> = order.iter().copied().collect();
    let gone: Vec<GlobalId> = history.order().iter().copied().filter(|id| !kept.contains(id)).collect();
    history.remove(&gone);
    history.set_order(order);
}

/// The first module keeps its tables and its origins.
fn adopt(history: &mut History, source: Module) {
    (history.tables, history.header) = (source.tables.clone(), source.header.clone());
    let mut map = ValueMap::default();
    for (id, global) in source.globals() {
        let draft = source.body(id).map(|(view, func)| {
            let mut mapper = unchanging_mapper(&mut history.tables, &mut map);
            let origin = |local: Value| view.origin_of(local).unwrap_or_default();
            draft(&mut mapper, &view, func, origin, view.func(func).next_origin)
        });
        history.define(id, global, draft.as_ref());
    }
    history.set_order(source.order.get().to_vec());
}

/// A mapper from `source` that leaves locals to its caller.
pub(super) fn mapper<'a>(source: &'a Module, target: &'a mut Tables, map: &'a mut ValueMap) -> Mapper<'a> {
    Mapper::between(source, target, Context::new(map)).with_flags(MapFlags::IGNORE_MISSING_LOCALS)
}

/// A mapper that leaves everything as it is.
pub(super) fn unchanging_mapper<'a>(tables: &'a mut Tables, map: &'a mut ValueMap) -> Mapper<'a> {
    let flags = MapFlags::IGNORE_MISSING_LOCALS | MapFlags::NO_MODULE_LEVEL_CHANGES;
    Mapper::within(tables, Context::new(map)).with_flags(flags)
}

fn map_word(mapper: &mut Mapper<'_>, word: Word) -> Word {
    mapper.map_value(Value(word)).unwrap_or_default().0
}

pub(super) fn map_global(mapper: &mut Mapper<'_>, global: Global) -> Global {
    Global::decode(&global.encode().map(|word| map_word(mapper, word)))
}

pub(super) fn draft(
    mapper: &mut Mapper<'_>,
    view: &View<'_>,
    func: FuncId,
    origin: impl Fn(Value) -> Origin,
    next_origin: Origin,
) -> Draft {
    let mut rows = Rows::default();
    view.locals(func).for_each(|local| rows.push_mapped(mapper, view, local, |local| by_origin(local, origin(local))));
    Draft { rows, next_origin }
}

/// Each global of `source` with its row in the history. One with a name goes by that, any other by what it holds.
fn pair_globals(history: &mut History, source: &Module, map: &mut ValueMap) -> Vec<(GlobalId, GlobalId)> {
    let mut unnamed = pair_unnamed(history, source);
    let mut pairs = Vec::new();
    for (from, global) in source.globals() {
        let to = unnamed.remove(&from).unwrap_or_else(|| {
            let ptr_ty = mapper(source, &mut history.tables, map).map_type(global.ptr_ty);
            history.row_for(source.tables.str(global.name), ptr_ty)
        });
        map.insert(from, to);
        pairs.push((from, to));
    }
    pairs
}

fn pair_unnamed(history: &History, source: &Module) -> AHashMap<GlobalId, GlobalId> {
    let keyed = |tables: &Tables, order: &[GlobalId], body_hash: &dyn Fn(GlobalId, &mut Likeness) -> Option<u64>| {
        let mut likeness = Likeness::default();
        let unnamed = order.iter().map(|&id| (id, tables.global(id))).filter(|(_, global)| global.name.is_none());
        let keys = |(id, global): (GlobalId, Global)| {
            let typed = mix(global.kind as u64, likeness.of(tables, global.value_ty.0));
            let held = body_hash(id, &mut likeness).unwrap_or_else(|| likeness.of(tables, global.init.0));
            (id, [mix(typed, held), typed, global.kind as u64])
        };
        unnamed.map(keys).collect::<Vec<_>>()
    };
    let shapes = |outline: Outline<'_>| outline.items.iter().fold(0, |hash, item| mix(hash, item.shape));
    let mut old = keyed(&history.tables, history.order(), &|id, likeness| {
        Some(shapes(Outline::new(View::packed(&history.tables, history.body(id)?.columns()), ONLY, likeness)))
    });
    let mut new = keyed(&source.tables, source.order.get(), &|id, likeness| {
        source.body(id).map(|(view, func)| shapes(Outline::new(view, func, likeness)))
    });
    let mut pairs = AHashMap::new();
    for level in 0..3 {
        // Those that share no more than their kind are paired only where one was edited into the other.
        if level > 0 && old.len() != new.len() {
            break;
        }
        let mut waiting = AHashMap::<u64, Vec<GlobalId>>::new();
        old.iter().rev().for_each(|(id, keys)| waiting.entry(keys[level]).or_default().push(*id));
        new.retain(|(id, keys)| {
            waiting.get_mut(&keys[level]).and_then(Vec::pop).map(|to| pairs.insert(*id, to)).is_none()
        });
        let left: AHashSet<GlobalId> = waiting.into_values().flatten().collect();
        old.retain(|(id, _)| left.contains(id));
    }
    pairs
}

impl Matched {
    fn new(history: &History, id: GlobalId, (view, func): (View<'_>, FuncId), likeness: &mut [Likeness; 2]) -> Self {
        let (before, new) = (history.body(id), Outline::new(view, func, &mut likeness[1]));
        let old = before
            .as_ref()
            .map(|body| Outline::new(View::packed(&history.tables, body.columns()), ONLY, &mut likeness[0]));
        let partners = old.as_ref().map_or_else(|| vec![None; new.items.len()], |old| matching::pair_bodies(old, &new));
        let (by_place, next_origin) = matching::origins(old.as_ref(), &new, &partners);
        let mut matched =
            Self { origins: vec![next_origin; view.func(func).next_origin.index()], next_origin, ..Self::default() };
        for (place, (item, origin)) in new.items.iter().zip(by_place).enumerate() {
            matched.origins[new.origin(place).index()] = origin;
            let Some((old, partner)) = old.as_ref().zip(partners[place]) else { continue };
            if let (Some(before), Some(after)) = (old.items[partner].value.as_inst(), item.value.as_inst()) {
                nodes::of_insts(&old.view, before, &view, after, &mut |pair| matched.nodes.push(pair));
            }
        }
        matched.nodes.dedup();
        matched
    }
}

fn pair_nodes(
    history: &History,
    source: &Module,
    globals: &[(GlobalId, GlobalId)],
    bodies: &mut [Option<Matched>],
) -> Vec<Pair> {
    let (old, new) = (&history.tables, &source.tables);
    let mut walk = Walk::new(old, new);
    for &(from, to) in globals {
        let (before, after) =
            (old.attachments(old.global(to).attachments), new.attachments(new.global(from).attachments));
        nodes::of_attachments((old, before), (new, after), &mut |pair| walk.start_at(pair));
    }
    let earlier: AHashMap<&[u8], &[Value]> =
        history.header.named_metadata.iter().map(|named| (old.str(named.name), &named.operands[..])).collect();
    for named in &source.header.named_metadata {
        walk.start_at_lists(earlier.get(new.str(named.name)).copied().unwrap_or_default(), &named.operands);
    }
    bodies.iter_mut().flatten().flat_map(|body| std::mem::take(&mut body.nodes)).for_each(|pair| walk.start_at(pair));
    walk.finish()
}

/// Maps each `blockaddress` to the function and the block that `moved` gives for its own.
pub(super) fn map_block_addresses(
    history: &mut History,
    source: &Module,
    map: &mut ValueMap,
    moved: impl Fn(GlobalId, Origin) -> Option<(GlobalId, Origin)>,
) {
    for id in (0..source.tables[Tag::Const].len()).map(ConstId::new) {
        if let Const::BlockAddress { function, block } = source.tables.constant(id)
            && let Some((function, block)) = moved(function, block)
        {
            let ty = mapper(source, &mut history.tables, map).map_type(source.tables.const_type(id));
            map.insert(id, history.tables.intern_const(ty, Const::BlockAddress { function, block }));
        }
    }
}
