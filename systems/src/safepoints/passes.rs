//! The safepoint passes as `-passes=` builds them.

use ecsir_engine::verify;
use ecsir_engine::world::Failure;

use super::{Placement, Strategy, place_pass, rewrite_pass, verify_pass};
use crate::pipeline::{Options, ParseError, Pass};

pub const VERIFY_OPTIONS: &[(&str, &str)] =
    &[("safepoint-ir", "finds uses of pointers that a statepoint did not relocate, instead"), Strategy::OPTION];

pub const PLACE_OPTIONS: &[(&str, &str)] = &[
    ("spp-no-entry", "puts no poll at a function's entry"),
    ("spp-no-backedge", "puts no poll in a loop"),
    ("spp-all-backedges", "also polls in loops that are short or always make a call"),
    ("spp-split-backedge", "polls in a new block on the back edge"),
    ("spp-counted-loop-trip-width", "a loop is short if its number of turns fits in this many bits (32)"),
    Strategy::OPTION,
];

fn strategies(options: &Options<'_>) -> Result<Vec<Strategy>, ParseError> {
    options.values(Strategy::OPTION.0)
}

pub fn place(options: &Options<'_>) -> Result<Pass, ParseError> {
    Ok(place_pass(Placement {
        strategies: strategies(options)?,
        at_entries: !options.switch("spp-no-entry", false)?,
        at_back_edges: !options.switch("spp-no-backedge", false)?,
        in_all_loops: options.switch("spp-all-backedges", false)?,
        splits_edges: options.switch("spp-split-backedge", false)?,
        trip_bits: options.value("spp-counted-loop-trip-width")?.unwrap_or(Placement::default().trip_bits),
    }))
}

pub fn rewrite(options: &Options<'_>) -> Result<Pass, ParseError> {
    Ok(rewrite_pass(strategies(options)?))
}

pub fn verify(options: &Options<'_>) -> Result<Pass, ParseError> {
    if options.switch("safepoint-ir", false)? {
        return Ok(verify_pass(strategies(options)?));
    }
    Ok(Pass::module(|module, _| match verify::module(module).into_iter().next() {
        Some(fault) => Err(Failure::new(fault.site, fault.message)),
        None => Ok(()),
    }))
}
