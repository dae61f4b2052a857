//! The history of a source line, as a list of results.

use ecsir_engine::diff::Change;
use ecsir_engine::history::{self, Event, Line};
use ecsir_engine::*;

use super::Explorer;
use super::results::{Hit, List};
use crate::catalog::global_name;
use crate::lens::Target;
use crate::lens::history::{sides, stage_label};
use crate::page::{Place, Subject};
use crate::text::{Class, Text, counted};

impl Explorer {
    /// The function in view comes first, then those that the line was inlined or copied into or from.
    pub(super) fn list_line_history(&mut self) {
        let Some(cursor) = self.reader.as_ref().map(|reader| reader.cursor()) else { return };
        let (tables, here) = (cursor.page.tables(), cursor.page.global());
        let Some(at) = cursor.page.source_line(cursor.line).filter(|_| here.is_some()) else {
            return self.tell("This line has no debug location");
        };
        let (line, source) = (Line { file: at.path(tables), number: at.line }, self.sources.line(tables, at));
        let title = Text::new(Class::Heading, format_args!("History of {}", at.label(tables)));
        self.list(title, move |list| {
            list.extend(source.map(|source| (Text::faint(source), None)));
            let own = history::of_line(&list.stages, &line, Some(&[here]));
            own.iter().for_each(|event| add(list, event, false));
            let mut others = if list.is_closed() { Vec::new() } else { history::of_line(&list.stages, &line, None) };
            others.retain(|event| event.change.global != here);
            list.extend(others.first().map(|_| (Text::new(Class::Heading, "In other functions"), None)));
            others.iter().for_each(|event| add(list, event, true));
            list.conclude(format_args!("{} here, {} elsewhere", counted(own.len(), "stage"), others.len()));
        });
    }
}

fn add(list: &mut List<'_>, event: &Event, names_function: bool) {
    if list.is_closed() {
        return;
    }
    let (stage, global) = (event.stage, event.change.global);
    let pages = [stage.saturating_sub(1), stage].map(|stage| list.page(stage, Subject::Global(global)));
    let mut heading = stage_label(&list.stages[stage], stage, Class::Heading);
    if names_function {
        let module = pages[usize::from(event.change.change != Change::Removed)].module();
        heading = heading.aside("in ").then(Class::Global, global_name(module, global)).shortened(200);
    }
    let rows = event.steps.iter().flat_map(|step| {
        let target = Some(Target::Change(Place { stage, site: Site::Local(global, step.origin) }));
        let pages = &pages;
        sides(stage, step).map(move |side| -> Hit {
            (side.mark.join(&pages[usize::from(side.is_after)].definition(side.value).shortened(300)), target)
        })
    });
    list.extend([(heading, None)].into_iter().chain(rows));
}
