//! Which definitions cannot lie in different modules.

use ahash::AHashMap;
use ecsir_engine::store::Tag;
use ecsir_engine::*;
use rayon::prelude::*;

use crate::clone::globals_in;
use crate::link::lists_constructors;

/// Pairs of globals that go together: an alias or ifunc and its target, the members of a comdat, a function and
/// whatever names its blocks or its frame, and a list of constructors and the globals that they are for.
#[derive(Default)]
pub(super) struct Ties(AHashMap<GlobalId, Vec<GlobalId>>);

impl Ties {
    /// Reads every global and constant, but bodies only if something could name another's blocks or frame.
    pub fn new(module: &Module) -> Self {
        let tables = &module.tables;
        let (labelled, recovers_frames) = (labelled_functions(tables), module.find_global(LOCAL_RECOVER).is_some());
        let owners = |value: &Value| value.as_const().and_then(|id| labelled.get(&id)).into_iter().flatten().copied();
        let partners = |&id: &GlobalId| {
            let global = tables.global(id);
            let mut partners: Vec<GlobalId> = global.operands().iter().flat_map(owners).collect();
            if matches!(global.kind, GlobalKind::Alias | GlobalKind::IFunc) {
                partners.extend(globals_in(tables, global.init));
            }
            if global.linkage == Linkage::Appending && lists_constructors(tables, &global) {
                partners.extend(constructed(tables, global.init));
            }
            if (recovers_frames || !labelled.is_empty())
                && let Some((view, func)) = module.body(id)
            {
                for inst in view.blocks(func).flat_map(|block| view.insts(block)) {
                    partners.extend(view.operands(inst).iter().flat_map(owners));
                    partners.extend(recovered_frame(&view, inst));
                }
            }
            (global.comdat.is_some() || !partners.is_empty()).then_some((id, global.comdat, partners))
        };
        let tied: Vec<_> = module.order.get().par_iter().filter_map(partners).collect();

        let (mut ties, mut first_members) = (Self::default(), AHashMap::new());
        for (id, comdat, partners) in tied {
            let first_member = comdat.some().map(|comdat| *first_members.entry(comdat).or_insert(id));
            for partner in partners.into_iter().chain(first_member).filter(|&partner| partner != id) {
                ties.0.entry(id).or_default().push(partner);
                ties.0.entry(partner).or_default().push(id);
            }
        }
        ties
    }

    pub fn of(&self, id: GlobalId) -> &[GlobalId] {
        self.0.get(&id).map_or(&[], Vec::as_slice)
    }
}

/// The definitions that the entries of a list of constructors are for. Where one is only declared, both the linker and
/// the back end drop its entry; and to split the list would change the order in which its entries run.
fn constructed(tables: &Tables, list: Value) -> impl Iterator<Item = GlobalId> {
    let members = |value: Value| match tables.as_const(value) {
        Some(Const::Aggregate(members)) => members,
        _ => &[],
    };
    let keys = members(list).iter().filter_map(move |&entry| members(entry).get(2));
    keys.flat_map(|&key| globals_in(tables, key)).filter(|&key| !tables.global(key).is_declaration())
}

const LOCAL_RECOVER: &[u8] = b"llvm.localrecover";

fn recovered_frame(view: &View<'_>, inst: InstId) -> Option<GlobalId> {
    let callee = view.direct_callee(inst).filter(|&callee| view.tables.global_name(callee) == LOCAL_RECOVER);
    callee.and_then(|_| view.operand(inst, 0).as_global())
}

/// For each constant that holds block addresses: the functions that those blocks are in.
fn labelled_functions(tables: &Tables) -> AHashMap<ConstId, Vec<GlobalId>> {
    let (count, mut labelled) = (tables[Tag::Const].len(), AHashMap::<ConstId, Vec<GlobalId>>::new());
    let is_label = |row: usize| matches!(tables.constant(ConstId::new(row)), Const::BlockAddress { .. });
    // A constant refers only to earlier ones, so one sweep from the first label finds all.
    for id in ((0..count).into_par_iter().position_first(is_label).unwrap_or(count)..count).map(ConstId::new) {
        let mut functions: Vec<GlobalId> = match tables.constant(id) {
            Const::BlockAddress { function, .. } => vec![function],
            _ => tables
                .const_operands(id)
                .filter_map(|part| labelled.get(&part.as_const()?))
                .flatten()
                .copied()
                .collect(),
        };
        functions.sort_unstable();
        functions.dedup();
        if !functions.is_empty() {
            labelled.insert(id, functions);
        }
    }
    labelled
}
