//! Finding the global that a user means.

use ecsir::engine::GlobalId;
use ecsir::engine::demangle::{demangle, printable};
use ecsir::{Diagnostic, Module};
use rayon::prelude::*;

/// How many other names are offered.
const SUGGESTIONS: usize = 5;

/// The globals called `name`, with or without its `@`. A symbol's exact name takes no scan. Failing that, it may be the
/// number of an unnamed global, or a demangled name with or without its parameters, which several can share.
pub fn find(module: &Module, name: &str) -> Vec<GlobalId> {
    let bare = name.strip_prefix('@').unwrap_or(name);
    let unquoted = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(bare);
    if let Some(id) = [name, bare, unquoted].into_iter().find_map(|name| module.find_global(name.as_bytes())) {
        return vec![id];
    }
    if let Ok(number) = bare.parse::<usize>() {
        let mut unnamed: Vec<_> = module.globals().filter(|(_, global)| global.name.is_none()).collect();
        unnamed.sort_by_key(|(_, global)| global.kind);
        return unnamed.get(number).map(|&(id, _)| id).into_iter().collect();
    }
    let is_meant = |id: &GlobalId| {
        let full = demangle(module.tables.global_name(*id));
        full.is_some_and(|full| full.strip_prefix(bare).is_some_and(|rest| rest.is_empty() || rest.starts_with('(')))
    };
    module.order.get().par_iter().copied().filter(is_meant).collect()
}

/// Says that nothing is called `name`, and offers the nearest names.
pub fn unknown(module: &Module, name: &str) -> Diagnostic {
    let wanted = name.to_lowercase();
    let nearness = |candidate: &str| {
        let (candidate, tolerated) = (candidate.to_lowercase(), wanted.len() / 3 + 1);
        let edits =
            (candidate.len().abs_diff(wanted.len()) <= tolerated).then(|| strsim::osa_distance(&candidate, &wanted));
        // A slip of the fingers comes before a part of a longer name.
        let slip = edits.filter(|&edits| edits <= tolerated);
        slip.or_else(|| candidate.contains(&wanted).then_some(tolerated + candidate.len()))
    };
    let rank = |&id: &GlobalId| {
        let symbol = module.tables.global_name(id);
        let spellings = [demangle(symbol), (!symbol.is_empty()).then(|| printable(symbol))];
        spellings.into_iter().flatten().filter_map(|name| Some((nearness(&name)?, name))).min_by_key(|near| near.0)
    };
    let mut near: Vec<_> = module.order.get().par_iter().filter_map(rank).collect();
    near.sort_unstable();
    near.dedup();
    let unknown = Diagnostic::new(format_args!("there is no function or global called `{name}`"));
    near.iter()
        .take(SUGGESTIONS)
        .fold(unknown, |unknown, (_, name)| unknown.with_note(format_args!("did you mean `{name}`?")))
}
