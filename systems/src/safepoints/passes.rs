//! The safepoint passes as `-passes=` builds them.

use ecsir_engine::verify;
use ecsir_engine::world::Failure;

use super::{Strategy, rewrite_pass, verify_pass};
use crate::pipeline::{Options, ParseError, Pass};

pub const VERIFY_OPTIONS: &[(&str, &str)] =
    &[("safepoint-ir", "finds uses of pointers that a statepoint did not relocate, instead"), Strategy::OPTION];

fn strategies(options: &Options<'_>) -> Result<Vec<Strategy>, ParseError> {
    options.values(Strategy::OPTION.0)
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
