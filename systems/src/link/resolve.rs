//! Deciding, for each global of an input, whether it or the one linked so far prevails.

use ahash::AHashMap;
use ecsir_engine::store::Tag;
use ecsir_engine::*;

use super::comdats::{self, Winner};
use super::{LinkError, Options, Symbols};

/// One global of the input.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// Its record, with the properties that it shares with `existing` already merged.
    pub global: Global,
    /// The visible symbol of the same name in the result so far.
    pub existing: Option<GlobalId>,
    /// `existing` is defined for good: it is neither a declaration nor `available_externally`.
    pub is_settled: bool,
    /// Its definition goes into the result.
    pub is_taken: bool,
    /// An alias or ifunc of the input stands for it.
    pub is_target: bool,
}

pub(super) struct Plan {
    /// By the input's ids.
    pub entries: Vec<Entry>,
    /// The definitions that are taken whether or not anything uses them.
    pub roots: Vec<GlobalId>,
    /// The `linkonce` members of each comdat of the input, which come along with any other member that is taken.
    pub companions: AHashMap<ComdatId, Vec<GlobalId>>,
    /// Variables that lost, but whose contents their `nodeduplicate` comdat keeps.
    pub kept_losers: Vec<GlobalId>,
}

pub(super) fn resolve(
    result: &mut Module,
    symbols: &mut Symbols,
    source: &Module,
    options: Options,
) -> Result<Plan, LinkError> {
    let entries = vec![Entry::default(); source.tables[Tag::Global].len()];
    let mut plan = Plan { entries, roots: Vec::new(), companions: AHashMap::new(), kept_losers: Vec::new() };
    let winners = comdats::choose(result, symbols, source)?;
    let targets: ahash::AHashSet<GlobalId> = (source.globals())
        .filter(|(_, global)| matches!(global.kind, GlobalKind::Alias | GlobalKind::IFunc))
        .filter_map(|(id, _)| source.tables.base_object(id))
        .collect();

    for (id, mut global) in source.globals() {
        let comdat = source.tables.comdat_of(id);
        let winner = comdat.map(|comdat| winners[&comdat]);
        let is_target = targets.contains(&id);
        if winner == Some(Winner::Earlier) && global.linkage == Linkage::Private && !is_target {
            // Its group is discarded, so its contents may be looked at but not emitted.
            (global.linkage, global.comdat) = (Linkage::AvailableExternally, ComdatId::NONE);
        }
        let existing = counterpart(result, source, &global);
        let mut entry = Entry { global, existing, is_target, ..Entry::default() };
        let earlier = existing.map(|existing| result.tables.global(existing));
        entry.is_settled = earlier.is_some_and(|earlier| !is_open(&earlier));

        let appends = global.linkage == Linkage::Appending;
        let is_wanted = !options.only_needed || appends || earlier.is_some_and(|earlier| earlier.is_declaration());
        if let Some(existing) = existing.filter(|_| is_wanted && !appends) {
            result.tables.update_global(existing, |earlier| share_properties(earlier, &mut entry.global));
        }
        let waits_for_a_use = existing.is_none() && !options.overrides && global.linkage.is_discardable();
        let is_candidate = is_wanted && !waits_for_a_use && !global.is_declaration() && winner != Some(Winner::Earlier);
        let is_companion = comdat.is_some() && global.linkage.is_link_once();
        if is_candidate || is_companion {
            let prevails = match existing {
                Some(existing) if !options.overrides => prevails(result, symbols, existing, source, &global)?,
                _ => true,
            };
            if let Some(existing) = existing.filter(|_| is_candidate && winner == Some(Winner::Both)) {
                if global.kind != GlobalKind::Variable || result.tables.global(existing).kind != GlobalKind::Variable {
                    let problem = "is defined twice in a nodeduplicate comdat, and is not a variable";
                    return Err(symbols.symbol_conflict(&result.tables, existing, problem));
                }
                if prevails { comdats::keep_contents(result, symbols, existing) } else { plan.kept_losers.push(id) }
            }
            entry.is_taken = is_candidate && prevails;
            plan.roots.extend(entry.is_taken.then_some(id));
            if let Some(comdat) = comdat.filter(|_| is_companion && prevails) {
                plan.companions.entry(comdat).or_default().push(id);
            }
        }
        plan.entries[id.index()] = entry;
    }
    plan.roots.sort_by_key(|root| {
        let kind = plan.entries[root.index()].global.kind;
        (kind != GlobalKind::Variable, kind != GlobalKind::Function, kind)
    });
    Ok(plan)
}

/// The symbol of the result that `global` would be the same as.
fn counterpart(result: &Module, source: &Module, global: &Global) -> Option<GlobalId> {
    if global.linkage.is_local() {
        return None;
    }
    let existing = result.find_global(source.tables.str(global.name.some()?))?;
    (!result.tables.global(existing).linkage.is_local()).then_some(existing)
}

/// Whether a real definition is still to come.
fn is_open(global: &Global) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally
}

fn gives_way(linkage: Linkage) -> bool {
    linkage.is_link_once() || matches!(linkage, Linkage::Weak | Linkage::WeakOdr | Linkage::Common)
}

/// Whether the definition `later` replaces `existing`.
fn prevails(
    result: &Module,
    symbols: &Symbols,
    existing: GlobalId,
    source: &Module,
    later: &Global,
) -> Result<bool, LinkError> {
    let earlier = result.tables.global(existing);
    Ok(match (earlier.linkage, later.linkage) {
        (Linkage::Appending, _) | (_, Linkage::Appending) => true,
        (_, Linkage::AvailableExternally) => earlier.is_declaration(),
        _ if is_open(&earlier) => true,
        (Linkage::Common, Linkage::Common) => size(result, source, later) > size(result, result, &earlier),
        (held, Linkage::Common) => gives_way(held),
        (held, Linkage::Weak | Linkage::WeakOdr) => held.is_link_once(),
        (_, Linkage::LinkOnce | Linkage::LinkOnceOdr) => false,
        (held, _) if gives_way(held) => true,
        _ => return Err(symbols.symbol_conflict(&result.tables, existing, "is defined twice")),
    })
}

/// The bytes that a variable of `owner` takes on the result's target.
pub(super) fn size(result: &Module, owner: &Module, variable: &Global) -> u64 {
    result.data_layout().of(&owner.tables, variable.value_ty).alloc_size()
}

/// Gives two records of one symbol the promises that both make, and the restrictions that either makes.
fn share_properties(earlier: &mut Global, later: &mut Global) {
    if earlier.kind == GlobalKind::Variable && later.kind == GlobalKind::Variable {
        if earlier.is_declaration() && later.is_declaration() && !later.flags.contains(GlobalFlags::CONSTANT) {
            earlier.flags.remove(GlobalFlags::CONSTANT);
        }
        if earlier.linkage == Linkage::Common && later.linkage == Linkage::Common {
            later.align = earlier.align.max(later.align);
            earlier.align = later.align;
        }
    }
    let either = |visibility: Visibility| [earlier.visibility, later.visibility].contains(&visibility);
    let visibility = [Visibility::Hidden, Visibility::Protected].into_iter().find(|&strict| either(strict));
    let unnamed_addr = earlier.unnamed_addr.min(later.unnamed_addr);
    for global in [earlier, later] {
        (global.visibility, global.unnamed_addr) = (visibility.unwrap_or_default(), unnamed_addr);
        if global.is_implicitly_dso_local() {
            global.flags.insert(GlobalFlags::DSO_LOCAL);
        }
    }
}
