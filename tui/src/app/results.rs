//! The list of results, and the jobs that fill it.

use std::rc::Rc;

use ecsir_engine::*;
use rayon::prelude::*;

use super::Explorer;
use crate::catalog::global_name;
use crate::jobs::{Kind, Link};
use crate::lens::{Item, Lens, Target};
use crate::listing::Detail;
use crate::page::{Page, Subject};
use crate::text::{Class, Text, counted};
use crate::timeline::Stages;

/// A list stops when it is this long.
pub const MAX_RESULTS: usize = 20_000;

/// A row of the list.
pub type Hit = (Text, Option<Target>);

pub fn hit(page: &Page, line: usize, value: Value) -> Hit {
    let text = Text::faint(format_args!("{:5} ", line + 1)).join(&page.text(line).trimmed().shortened(300));
    (text, Some(Target::Use(page.place_of_line(line), value)))
}

/// The list as a job sees it.
pub struct List<'a> {
    pub stages: Stages,
    pub detail: Detail,
    link: &'a Link<Explorer>,
    title: Text,
    len: usize,
}

impl List<'_> {
    pub fn page(&self, stage: usize, subject: Subject) -> Page {
        Page::new(self.stages[stage].clone(), stage, subject, self.detail)
    }

    /// Whether nothing more will be shown.
    pub fn is_closed(&self) -> bool {
        self.len >= MAX_RESULTS || self.link.is_cancelled()
    }

    /// Takes no more of `hits` than there is room for.
    pub fn extend(&mut self, hits: impl IntoIterator<Item = Hit>) {
        let hits: Vec<Hit> = hits.into_iter().take(MAX_RESULTS - self.len).collect();
        self.len += hits.len();
        if !hits.is_empty() {
            self.link.update(|explorer| explorer.add_results(hits));
        }
    }

    /// Adds to the title what was found.
    pub fn conclude(&self, found: impl std::fmt::Display) {
        let cut =
            if self.len >= MAX_RESULTS { format!("; the list stops at {MAX_RESULTS} rows") } else { String::new() };
        let title = self.title.clone().aside(format_args!(": {found}{cut}"));
        self.link.update(|explorer| explorer.edit_results(|results| results[0] = title.into()));
    }

    /// Lists the `lines` of each of `globals` under its name, with the cursor to go on `value`.
    pub fn lines<T: Sync>(
        &mut self,
        stage: usize,
        globals: &[(GlobalId, T)],
        value: Value,
        lines: impl Fn(&Page, &T) -> Vec<usize> + Sync,
    ) {
        const BATCH: usize = 128;
        let (mut count, mut holders) = (0, 0);
        for (batch, batch_globals) in globals.chunks(BATCH).enumerate() {
            if self.is_closed() {
                break;
            }
            self.link.progress(format!("searching {}%", batch * BATCH * 100 / globals.len()));
            let look = |(global, own): &(GlobalId, T)| {
                let page = self.page(stage, Subject::Global(*global));
                let lines = Some(lines(&page, own)).filter(|lines| !lines.is_empty())?;
                let name = Text::new(Class::Global, global_name(page.module(), *global)).shortened(200);
                let hits = lines.iter().take(MAX_RESULTS).map(|&line| hit(&page, line, value));
                Some((lines.len(), [(name, None)].into_iter().chain(hits).collect::<Vec<Hit>>()))
            };
            let found: Vec<_> = batch_globals.par_iter().filter_map(look).collect();
            (count, holders) = (count + found.iter().map(|own| own.0).sum::<usize>(), holders + found.len());
            self.extend(found.into_iter().flat_map(|(_, hits)| hits));
        }
        let bound = if self.is_closed() { "at least " } else { "" };
        self.conclude(format_args!("{bound}{} in {}", counted(count, "line"), counted(holders, "global")));
    }
}

impl Explorer {
    /// Opens a list that a job fills.
    pub(super) fn list(&mut self, title: Text, fill: impl FnOnce(&mut List<'_>) + Send + 'static) {
        self.show_results(title.clone());
        let (stages, detail) = (self.timeline.stages.clone(), self.timeline.detail);
        self.jobs.start(Kind::Search, move |link| {
            link.progress("searching".into());
            fill(&mut List { stages, detail, link, title, len: 0 });
            Ok(())
        });
    }

    pub(super) fn show_results(&mut self, title: Text) {
        self.jobs.cancel(Kind::Search);
        self.results = Rc::new(vec![title.into()]);
        self.open_panel(Lens::Results);
    }

    pub(super) fn add_results(&mut self, hits: Vec<Hit>) {
        self.edit_results(|results| results.extend(hits.into_iter().map(|(text, target)| Item::code(text, target))));
    }

    fn edit_results(&mut self, edit: impl FnOnce(&mut Vec<Item>)) {
        // With the panel's share gone the list is edited in place.
        self.panel.iter_mut().filter(|panel| panel.lens == Lens::Results).for_each(|panel| panel.items = Rc::default());
        edit(Rc::make_mut(&mut self.results));
        self.outdate_panel();
    }
}
