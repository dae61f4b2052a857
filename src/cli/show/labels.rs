//! How topics name what is in a function.

use std::fmt;

use ecsir::engine::text::write::Printer;
use ecsir::engine::{FuncId, InstId, TypeId, Value};
use ecsir::systems::liveness::NextUse;
use ecsir::{Module, View};
use serde::Serialize;

/// The longest list of names that a line of text spells out. JSON has them all.
const LISTED: usize = 8;

/// Names the locals of one function as its text does.
pub struct Labels<'a> {
    pub view: View<'a>,
    pub func: FuncId,
    printer: Printer<'a>,
}

impl<'a> Labels<'a> {
    pub fn new(module: &'a Module, view: View<'a>, func: FuncId) -> Self {
        Self { view, func, printer: Printer::new(module) }
    }

    pub fn name(&mut self, value: impl Into<Value>) -> String {
        self.printer.operand(self.view, value.into()).take_text()
    }

    pub fn names<V: Into<Value>>(&mut self, values: impl IntoIterator<Item = V>) -> Vec<String> {
        values.into_iter().map(|value| self.name(value)).collect()
    }

    /// An instruction on one line.
    pub fn text(&mut self, inst: InstId) -> String {
        one_line(&mut self.printer, self.view, inst)
    }

    pub fn way(&mut self, next: NextUse) -> Way {
        Way { user: self.text(next.user), path: self.names(next.path) }
    }

    /// The argument, block or instruction called `name`, with or without its `%`.
    pub fn find(&mut self, name: &str) -> Option<Value> {
        let (view, bare) = (self.view, name.strip_prefix('%').unwrap_or(name));
        let mut named = view.locals(self.func).filter(|&local| view.type_of(local) != TypeId::VOID);
        named.find(|&local| {
            self.name(local).strip_prefix('%').is_some_and(|own| own == bare || own.trim_matches('"') == bare)
        })
    }
}

fn one_line<'a>(printer: &mut Printer<'a>, view: View<'a>, inst: InstId) -> String {
    printer.inst(view, inst).take_text().lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// The start of an instruction. A phi or switch may be quoted for each of its uses, so its whole text would be quadratic.
pub fn quote<'a>(printer: &mut Printer<'a>, view: View<'a>, inst: InstId) -> String {
    const QUOTED_BYTES: usize = 400;
    let mut text = one_line(printer, view, inst);
    if text.len() > QUOTED_BYTES {
        text.replace_range(QUOTED_BYTES.., "...");
    }
    text
}

/// A value's next use, and the blocks entered on the way there.
#[derive(Serialize)]
pub struct Way {
    pub user: String,
    pub path: Vec<String>,
}

impl fmt::Display for Way {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "used by `{}`", self.user)?;
        if self.path.is_empty() { Ok(()) } else { write!(formatter, " by way of {}", abridged(&self.path, " -> ")) }
    }
}

/// A list, without its middle if it is long.
pub fn abridged(names: &[String], separator: &str) -> String {
    match names.len().checked_sub(LISTED) {
        Some(skipped @ 2..) => {
            let (first, last) = (names[..LISTED - 1].join(separator), &names[names.len() - 1]);
            format!("{first}{separator}({skipped} more){separator}{last}")
        }
        _ => names.join(separator),
    }
}
