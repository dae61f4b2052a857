//! Searching text and listing uses, in one function or through the module.

use std::rc::Rc;

use ecsir_engine::*;
use rayon::prelude::*;

use super::Explorer;
use crate::catalog::global_name;
use crate::jobs::Kind;
use crate::keys::{Action, Way};
use crate::lens::{Item, Lens, Target};
use crate::page::{Page, Subject};
use crate::text::{Class, Pattern, Text, counted};

/// A list stops when it is this long.
const MAX_RESULTS: usize = 20_000;

impl Explorer {
    pub(super) fn search_word(&mut self) {
        let Some(cursor) = self.reader.as_ref().map(|reader| reader.cursor()) else { return };
        self.search = cursor.page.text(cursor.line).string.get(cursor.bytes).and_then(Pattern::word);
        self.step_match(Way::Forth);
    }

    pub(super) fn step_match(&mut self, way: Way) {
        let (Some(reader), Some(pattern)) = (&mut self.reader, &self.search) else {
            return self.tell(format_args!("Nothing is being searched for; {} starts a search", Action::Search.key()));
        };
        let from = reader.row;
        let rows = reader.matches(pattern);
        let row = match way {
            Way::Forth => rows.iter().find(|&&row| row > from).or(rows.first()),
            Way::Back => rows.iter().rfind(|&&row| row < from).or(rows.last()),
        };
        let Some(&row) = row else {
            return self
                .complain(format_args!("No match here; {} searches the whole module", Action::SearchModule.key()));
        };
        reader.go_to_row(row);
        let (page, line) = reader.line(row);
        let first = pattern.find(&page.text(line).string).next();
        reader.go_to_byte(first.map_or(0, |found| found.start));
    }

    pub(super) fn list_uses(&mut self) {
        let Some(cursor) = self.reader.as_ref().map(|reader| reader.cursor()) else { return };
        if let Some(global) = cursor.value.as_global() {
            return self.list_users_of(global);
        }
        let (page, value) = (&cursor.page, cursor.value);
        let users = page.users(value);
        let title =
            Text::new(Class::Heading, format_args!("{} of ", counted(users.len(), "user"))).join(&page.name(value));
        self.show_results(if value.is_local() { title } else { title.and(" in this function") });
        let lines = users.into_iter().take(MAX_RESULTS).filter_map(|user| page.listing.lines_of(user.into()).next());
        self.add_results(lines.map(|line| hit(page, line, value)).collect());
    }

    pub(super) fn list_users_of(&mut self, global: GlobalId) {
        let Some(page) = self.reader.as_ref().map(|reader| reader.cursor().page).filter(|_| global.is_some()) else {
            return self.tell("This is not a function or global");
        };
        let title = Text::new(Class::Heading, "Callers and users of ").join(&page.name(global.into()));
        let users = move |stage: &Stage| {
            diff::symbol(&stage.module, global).map_or(Vec::new(), |_| stage.global_users().of(global).to_vec())
        };
        self.scan(title, page.number, users, global.into(), move |page| {
            let mut finder = GlobalFinder::new(page.tables());
            let names_it = |&line: &usize| finder.named_by(page.listing.values(line)).contains(&global);
            let is_own_header = |line: usize| line == 0 && page.global() == global;
            (0..page.listing.len()).filter(names_it).filter(|&line| !is_own_header(line)).collect()
        });
    }

    pub(super) fn search_module(&mut self, pattern: Pattern) {
        self.search = Some(pattern.clone());
        let title = Text::new(Class::Heading, "Matches of ").and(&pattern.text);
        self.scan(
            title,
            self.stage(),
            |stage| stage.module.order.get().to_vec(),
            Value::NONE,
            move |page| (0..page.listing.len()).filter(|&line| page.matches(line, &pattern)).collect(),
        );
    }

    /// Lists, as a job finds them, the `lines` of each of some `globals`.
    fn scan(
        &mut self,
        title: Text,
        number: usize,
        globals: impl FnOnce(&Stage) -> Vec<GlobalId> + Send + 'static,
        value: Value,
        lines: impl Fn(&Page) -> Vec<usize> + Send + Sync + 'static,
    ) {
        const BATCH: usize = 256;
        self.show_results(title.clone());
        let (stage, detail) = (self.timeline.stages[number].clone(), self.timeline.detail);
        self.jobs.start(Kind::Search, move |link| {
            link.progress("searching".into());
            let (globals, mut count, mut holders) = (globals(&stage), 0, 0);
            let look = |&global: &GlobalId| {
                let page = Page::new(stage.clone(), number, Subject::Global(global), detail);
                let hits: Vec<Hit> =
                    lines(&page).into_iter().take(MAX_RESULTS).map(|line| hit(&page, line, value)).collect();
                (!hits.is_empty())
                    .then(|| (Text::new(Class::Global, global_name(&stage.module, global)).shortened(200), hits))
            };
            for (batch, batch_globals) in globals.chunks(BATCH).enumerate() {
                if link.is_cancelled() || count >= MAX_RESULTS {
                    break;
                }
                link.progress(format!("searching {}%", batch * BATCH * 100 / globals.len()));
                let mut found = Vec::new();
                for (name, hits) in batch_globals.par_iter().filter_map(look).collect::<Vec<_>>() {
                    (count, holders) = (count + hits.len(), holders + 1);
                    found.push((name, None));
                    found.extend(hits);
                }
                if !found.is_empty() {
                    link.update(|explorer: &mut Self| explorer.add_results(found));
                }
            }
            let cut = if count >= MAX_RESULTS { "the first " } else { "" };
            let title =
                title.aside(format_args!(": {cut}{} in {}", counted(count, "line"), counted(holders, "global")));
            link.update(|explorer| explorer.edit_results(|results| results[0] = title.into()));
            Ok(())
        });
    }

    fn show_results(&mut self, title: Text) {
        self.jobs.cancel(Kind::Search);
        self.results = Rc::new(vec![title.into()]);
        self.open_panel(Lens::Results);
    }

    fn add_results(&mut self, hits: Vec<Hit>) {
        self.edit_results(|results| results.extend(hits.into_iter().map(|(text, target)| Item::code(text, target))));
    }

    fn edit_results(&mut self, edit: impl FnOnce(&mut Vec<Item>)) {
        // With the panel's share gone the list is edited in place.
        self.panel.iter_mut().filter(|panel| panel.lens == Lens::Results).for_each(|panel| panel.items = Rc::default());
        edit(Rc::make_mut(&mut self.results));
        self.outdate_panel();
    }
}

type Hit = (Text, Option<Target>);

fn hit(page: &Page, line: usize, value: Value) -> Hit {
    let text = Text::faint(format_args!("{:5} ", line + 1)).join(&page.text(line).trimmed().shortened(300));
    (text, Some(Target::Use(page.place_of_line(line), value)))
}
