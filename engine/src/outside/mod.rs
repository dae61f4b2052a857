//! Stages from modules and logs that other tools wrote.
//!
//! Each module or dump is mapped into the tables of the stage before, and what is matched with an earlier self takes
//! its id or origin. From there on, diffs, histories and snapshots treat these stages as they do those of a pass.

mod bodies;
mod dump;
mod fragment;
mod function;
mod guess;
mod history;
mod log;
mod matching;
mod module;
mod nodes;
mod numbering;
mod outline;
mod prologue;
mod splice;

pub use dump::starts_as_log;
pub use log::{Log, Skipped, read_log};

use self::history::History;
use crate::ir::{Module, Stage};

/// Versions of one module, on their way to becoming stages.
///
/// ```
/// use ecsir_engine::{diff, outside::Series, text};
///
/// let mut series = Series::default();
/// series.push("before", text::read(b"define i8 @f(i8 %x) { %y = add i8 %x, 1  ret i8 %y }")?);
/// series.push("after", text::read(b"define i8 @f(i8 %0) { %2 = add nsw i8 %0, 1  ret i8 %2 }")?);
/// let stages = series.finish();
/// assert_eq!(diff::stage(&stages[0].module, &stages[1])[0].tally.changed, 1);
/// # Ok::<(), text::ReadError>(())
/// ```
#[derive(Default)]
pub struct Series(History);

impl Series {
    /// Adds a stage, even if nothing differs from the one before. The module need not be valid.
    pub fn push(&mut self, name: &str, module: Module) {
        module::import(&mut self.0, module);
        self.0.commit(name, None, &[]);
    }

    /// A stage for each module.
    pub fn finish(self) -> Vec<Stage> {
        self.0.into_stages()
    }
}
