//! Searching text and listing uses, in one function or through the module.

use ecsir_engine::*;

use super::Explorer;
use super::results::{MAX_RESULTS, hit};
use crate::keys::{Action, Way};
use crate::page::Page;
use crate::text::{Class, Pattern, Text, counted};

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
        self.list(title, move |list| {
            let globals: Vec<_> = globals(&list.stages[number]).into_iter().map(|global| (global, ())).collect();
            list.lines(number, &globals, value, |page, ()| lines(page));
        });
    }
}
