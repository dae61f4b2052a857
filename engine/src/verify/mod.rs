//! The verifier: every rule that LLVM's parser and verifier hold a module to, beyond its syntax.
//!
//! What many places share (types, constants, symbols, expressions) is surveyed once into a `Context`. Globals, chunks
//! and pages of metadata are then checked in parallel. Rules never assume more than an earlier rule has established,
//! so a module in any state gives faults rather than a panic.

#[macro_use]
mod fault;

mod arithmetic;
mod asm;
mod attachments;
mod attributes;
mod body;
mod calls;
mod constants;
mod context;
mod debug;
mod globals;
mod instructions;
mod intrinsics;
mod metadata;
mod operations;
mod pads;
mod scope;
mod tokens;
mod types;

use ahash::{AHashMap, AHashSet};
use rayon::prelude::*;

use self::body::Body;
pub(crate) use self::constants::is_well_typed;
use self::context::Context;
pub use self::fault::{Fault, MAX_FAULTS};
use self::fault::{Faults, Flaw};
use self::scope::Scope;
use crate::ir::{ChunkId, GlobalId, Module, Site};
use crate::store::PAGE_ROWS;

/// The first [`MAX_FAULTS`] faults of `module` in the order of its text, or none if it is valid.
pub fn module(module: &Module) -> Vec<Fault> {
    run(module, &Scope::default())
}

/// The same for `after`, given that `before` is valid. What `after` shares with it, in surroundings that have not
/// changed either, is not checked again.
pub fn changed(before: &Module, after: &Module) -> Vec<Fault> {
    run(after, &Scope::between(before, after))
}

fn run(module: &Module, scope: &Scope) -> Vec<Fault> {
    let context = &Context::new(module);
    // A block that is gone leaves constants dangling in code that has not changed.
    let scope = &if context.has_dangling_constants() { scope.of_nodes_alone() } else { scope.clone() };
    let ((mut faults, bodies), nodes) = rayon::join(
        || rayon::join(|| check_globals(context, scope), || check_bodies(context, scope)),
        || context.check_nodes(scope.known_nodes),
    );
    faults.extend(bodies);
    if !faults.is_empty() {
        let places: AHashMap<GlobalId, usize> = module.order.get().iter().copied().zip(0..).collect();
        faults.sort_by_key(|fault| match fault.site {
            Site::Global(global) | Site::Local(global, _) => places.get(&global),
            _ => None,
        });
    }
    let mut rest = Faults::default();
    for named in &module.header.named_metadata {
        rest.note(Site::NamedMetadata(named.name), context.check_named_metadata(named));
    }
    faults.extend(rest.0.into_iter().chain(nodes));
    if faults.is_empty() {
        faults.extend(context.types.check_all().err().map(|flaw| flaw.at(Site::Module)));
    }
    faults.truncate(MAX_FAULTS);
    faults
}

fn check_globals(context: &Context<'_>, scope: &Scope) -> Vec<Fault> {
    let order = context.module.order.get();
    let check_run = |run: &[GlobalId]| {
        let mut faults = Faults::default();
        for &id in run.iter().filter(|id| id.index() >= scope.known_globals) {
            let site = if id.index() < context.symbols.len() { Site::Global(id) } else { Site::Module };
            faults.note(site, context.check_global(id));
        }
        faults.0
    };
    let mut faults: Vec<Fault> = order.par_chunks(PAGE_ROWS).flat_map_iter(check_run).collect();
    let (mut listed, mut described) = (vec![false; context.symbols.len()], AHashSet::new());
    for &id in order.iter() {
        if listed.get_mut(id.index()).is_some_and(|listed| std::mem::replace(listed, true)) {
            faults.push(Flaw::new(format_args!("the module lists this global twice")).at(Site::Global(id)));
        } else if context.symbol(id).subprogram.some().is_some_and(|subprogram| !described.insert(subprogram)) {
            let flaw = Flaw::new(format_args!("this function's DISubprogram describes another function too"));
            faults.push(flaw.in_debug_info().at(Site::Global(id)));
        }
    }
    let circular = context.circular_aliases().into_iter().take(MAX_FAULTS);
    faults
        .extend(circular.map(|id| Flaw::new(format_args!("this alias leads round in a circle")).at(Site::Global(id))));
    faults
}

fn check_bodies(context: &Context<'_>, scope: &Scope) -> Vec<Fault> {
    let chunks = (0..context.module.chunks.len()).into_par_iter().filter(|&chunk| !scope.knows_chunk(chunk));
    chunks
        .map_init(|| Body::new(context), |body, chunk| body.check_chunk(ChunkId::new(chunk)).0)
        .flatten_iter()
        .collect()
}
