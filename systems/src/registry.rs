//! Every pass that `-passes=` can name.

use crate::inline;
use crate::pipeline::{Options, ParseError, Pass};
use crate::safepoints::{self, Strategy};

/// A pass as users know it.
pub struct PassInfo {
    pub name: &'static str,
    /// One line on what it does.
    pub help: &'static str,
    /// The name and help of each option.
    pub options: &'static [(&'static str, &'static str)],
    pub build: fn(&Options<'_>) -> Result<Pass, ParseError>,
}

/// The passes, in the order that help lists them.
#[rustfmt::skip]
pub static PASSES: &[PassInfo] = &[
    PassInfo::new("mem2reg", "turns stack slots that are only loaded and stored into SSA values", |_| Ok(crate::mem2reg::pass().into())),
    PassInfo::new("dce", "erases instructions whose results are unused and that have no effect", |_| Ok(crate::dce::pass().into())),
    PassInfo::new("strip-debug", "removes all debug info, valid or not", |_| Ok(crate::strip_debug::pass())),
    PassInfo::new("always-inline", "inlines the calls that are alwaysinline", |_| Ok(inline::pass(inline::Mode::Always))),
    PassInfo { options: inline::OPTIONS, ..PassInfo::new("inline", "inlines the calls that are cheap enough, callees first", inline::by_cost) },
    PassInfo::new("globaldce", "removes the globals that nothing visible can reach", |_| Ok(globaldce())),
    PassInfo::new("inferattrs", "gives declarations of C library functions their known attributes", |_| Ok(crate::inferattrs::pass())),
    PassInfo {
        options: crate::attributor::SWITCHES,
        ..PassInfo::new("attributor", "deduces the attributes of functions, arguments and results", crate::attributor::pass)
    },
    PassInfo { options: safepoints::passes::PLACE_OPTIONS, ..PassInfo::new("place-safepoints", "inlines polls at function entries and back edges", safepoints::passes::place) },
    PassInfo { options: &[Strategy::OPTION], ..PassInfo::new(safepoints::REWRITE, "wraps calls in statepoints and relocates live pointers", safepoints::passes::rewrite) },
    PassInfo { options: safepoints::passes::VERIFY_OPTIONS, ..PassInfo::new("verify", "checks the module, and changes nothing", safepoints::passes::verify) },
];

fn globaldce() -> Pass {
    Pass::module(|module, context| {
        context.journal.count("globals removed", crate::globaldce::remove_dead_globals(module).len() as u64);
        Ok(())
    })
}

impl PassInfo {
    const fn new(name: &'static str, help: &'static str, build: fn(&Options<'_>) -> Result<Pass, ParseError>) -> Self {
        Self { name, help, options: &[], build }
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        PASSES.iter().find(|info| info.name == name)
    }

    pub fn option_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.options.iter().map(|&(name, _)| name)
    }

    pub fn has_option(&self, name: &str) -> bool {
        self.option_names().any(|own| own == name)
    }
}
