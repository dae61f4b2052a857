//! The panel beside the code. Each lens turns the cursor into a list of items, most of which lead somewhere.

mod flow;
pub(crate) mod history;
mod inspector;
pub(crate) mod live;
mod mappings;
mod positions;
pub(crate) mod safepoint;
mod slots;
mod stages;
pub(crate) mod stats;

use std::cell::LazyCell;
use std::fmt::Display;
use std::rc::Rc;

use ecsir_engine::*;

use crate::keys::Motion;
use crate::page::{Page, Place, Subject};
use crate::reader::{Cursor, Reader};
use crate::text::{Class, Text};
use crate::timeline::Timeline;

pub(crate) use stages::{caveat_text, duration, extent};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lens {
    Inspector,
    Positions,
    Live,
    Mappings,
    Flow,
    History,
    Stages,
    Stats,
    Faults,
    Results,
}

impl Lens {
    pub fn name(self) -> &'static str {
        match self {
            Self::Inspector => "Inspector",
            Self::Positions => "Positions",
            Self::Live => "Live values",
            Self::Mappings => "Mappings",
            Self::Flow => "Control flow",
            Self::History => "History",
            Self::Stages => "Stages",
            Self::Stats => "Statistics",
            Self::Faults => "Faults",
            Self::Results => "Results",
        }
    }

    /// Whether it is a list to go through, which stays as it is while the cursor moves.
    pub(crate) fn is_list(self) -> bool {
        matches!(self, Self::Stages | Self::Stats | Self::Faults | Self::Results)
    }

    /// What the lens has most to say about in the reader's function, and what those are called.
    pub(crate) fn subjects(self, sight: &Sight<'_>) -> (&'static str, Vec<Value>) {
        let Some((view, func)) = sight.page.body() else { return ("instructions", Vec::new()) };
        let insts = view.packed_rows(func).map(InstId::new);
        let calls = insts.filter(|&inst| {
            view.opcode(inst).is_call()
                && callee(&view, inst).is_none_or(|callee| view.tables.intrinsic(callee).is_none())
        });
        match self {
            Self::Mappings => ("copies, slots or inlining decisions", mappings::subjects(sight)),
            Self::Flow => ("loops", flow::headers(sight.page)),
            Self::Live => (
                "safepoints or calls",
                safepoint::subjects(sight.page).unwrap_or_else(|| calls.map(Value::from).collect()),
            ),
            _ => ("calls", calls.map(Value::from).collect()),
        }
    }
}

/// The function that `inst` calls directly, even through a statepoint.
pub(crate) fn callee(view: &View<'_>, inst: InstId) -> Option<GlobalId> {
    match view.intrinsic(inst) {
        Some(Intrinsic::GcStatepoint) => {
            view.operands(inst).get(ecsir_systems::safepoints::WRAPPED_CALLEE)?.as_global()
        }
        _ => view.direct_callee(inst),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Place(Place),
    /// A line, in a diff against the stage before.
    Change(Place),
    /// A row of a stage's statistics.
    Row(usize, ecsir_engine::stats::Grouping, usize),
    /// A line, with the cursor on this value of it.
    Use(Place, Value),
    /// The next use of a pointer after the safepoint with this number, which is searched for only when asked.
    NextUse(Place, usize, Value),
    /// Passes to run on the last stage.
    Run(&'static str),
}

type LazyText = LazyCell<Text, Box<dyn FnOnce() -> Text>>;

#[derive(Clone)]
enum Content {
    Ready(Text),
    /// Worked out only if it comes into view.
    Lazy(Rc<LazyText>),
}

#[derive(Clone)]
pub(crate) struct Item {
    content: Content,
    pub target: Option<Target>,
    /// How many rows it may wrap to.
    pub height: usize,
}

impl From<Text> for Item {
    fn from(text: Text) -> Self {
        Self { content: Content::Ready(text), target: None, height: 5 }
    }
}

impl Item {
    /// One row, however long.
    pub fn code(text: Text, target: Option<Target>) -> Self {
        Self { content: Content::Ready(text), target, height: 1 }
    }

    pub fn text(&self) -> Text {
        match &self.content {
            Content::Ready(text) => text.clone(),
            Content::Lazy(text) => Text::clone(text),
        }
    }
}

/// What a lens looks at.
pub(crate) struct Sight<'a> {
    pub timeline: &'a Timeline,
    pub cursor: Cursor,
    /// The reader's page, which is not the cursor's on a line that the stage removed.
    pub page: &'a Rc<Page>,
    /// Of several functions with a copy of the line, the one to show beside it.
    pub partner: GlobalId,
}

impl Sight<'_> {
    /// The cursor's subject in another stage.
    fn in_stage(&self, stage: usize) -> Rc<Page> {
        self.timeline.page(stage, self.page.subject)
    }

    fn function(&self, stage: usize, global: GlobalId) -> Rc<Page> {
        self.timeline.page(stage, Subject::Global(global))
    }

    /// The local under the cursor, or else that of its line.
    fn local(&self) -> Option<Value> {
        [self.cursor.value, self.cursor.entity].into_iter().find(|value| value.is_local())
    }
}

/// The other side of a mapping.
pub(crate) struct Companion {
    pub page: Rc<Page>,
    pub line: usize,
    /// Whether the cursor's line was copied from it, rather than to it.
    pub is_source: bool,
}

/// What a lens writes.
#[derive(Default)]
struct Sheet {
    pinned: Vec<Text>,
    items: Vec<Item>,
    companion: Option<Companion>,
    /// The companion if no copy claims that place.
    slot_companion: Option<Companion>,
    lanes: Vec<Value>,
    /// The item to select at first.
    start: Option<usize>,
}

/// A section lists this many things at most.
const MAX_LISTED: usize = 2000;

impl Sheet {
    fn line(&mut self, text: Text) {
        self.items.push(text.into());
    }

    fn heading(&mut self, title: impl Display) {
        self.line(Text::new(Class::Heading, title));
    }

    fn note(&mut self, text: impl Display) {
        self.line(Text::faint(text));
    }

    fn link(&mut self, text: Text, place: Option<Place>) {
        self.items.push(Item { target: place.map(Target::Place), ..text.into() });
    }

    fn lazy(&mut self, place: Option<Place>, height: usize, text: impl FnOnce() -> Text + 'static) {
        let content = Content::Lazy(Rc::new(LazyCell::new(Box::new(text))));
        self.items.push(Item { content, target: place.map(Target::Place), height });
    }

    /// Makes the last item lead to `target`.
    fn lead_to(&mut self, target: Target) {
        self.items.last_mut().into_iter().for_each(|item| item.target = Some(target));
    }

    /// One row with the definition of `value` after `lead`.
    fn code(&mut self, lead: impl Display, page: &Rc<Page>, value: Value) {
        let (own, lead) = (page.clone(), Text::faint(lead));
        self.lazy(page.place(value).filter(|_| page.number != Page::FOREIGN), 1, move || {
            lead.join(&own.definition(value))
        });
    }

    /// An item that runs a pass.
    fn offer(&mut self, pass: &'static str, purpose: &str) {
        let text = Text::new(Class::Key, format_args!("▸ Run {pass}")).aside(format_args!(" {purpose} (Tab, Enter)"));
        self.items.push(Item { target: Some(Target::Run(pass)), ..text.into() });
    }
}

pub(crate) struct Panel {
    pub lens: Lens,
    /// Lines above the items, which do not scroll.
    pub pinned: Vec<Text>,
    pub items: Rc<Vec<Item>>,
    pub companion: Option<Companion>,
    /// The values whose live ranges the gutter shows.
    pub lanes: Vec<Value>,
    pub selected: usize,
    pub top: usize,
    pub has_focus: bool,
    pub is_zoomed: bool,
    /// The function that the cursor last crossed over from.
    pub partner: GlobalId,
    /// Whether closing it goes back to the statistics.
    pub leads_back: bool,
    table: stats::Table,
    /// The page, line and value that the items are about.
    about: Option<(Rc<Page>, usize, Value)>,
    is_outdated: bool,
}

impl Panel {
    pub fn new(lens: Lens) -> Self {
        let (items, has_focus) = (Rc::default(), lens.is_list());
        Self {
            lens,
            items,
            companion: None,
            lanes: Vec::new(),
            selected: 0,
            top: 0,
            has_focus,
            is_zoomed: false,
            partner: GlobalId::NONE,
            pinned: Vec::new(),
            leads_back: false,
            table: stats::Table::default(),
            about: None,
            is_outdated: true,
        }
    }

    pub fn outdate(&mut self) {
        self.is_outdated = true;
    }

    /// Changes what the statistics show.
    pub fn choose(&mut self, change: impl FnOnce(&mut stats::Table)) {
        change(&mut self.table);
        (self.selected, self.top, self.is_outdated) = (0, 0, true);
    }

    pub fn refresh(&mut self, timeline: &Timeline, reader: &Reader, results: &Rc<Vec<Item>>) {
        let sight = Sight { timeline, cursor: reader.cursor(), page: &reader.page, partner: self.partner };
        let Cursor { page, line, value, .. } = sight.cursor.clone();
        let is_same = self.about.as_ref().is_some_and(|about| match self.lens {
            Lens::Stages | Lens::Stats => about.0.number == reader.page.number,
            Lens::Faults | Lens::Results => true,
            _ => Rc::ptr_eq(&about.0, &page) && (about.1, about.2) == (line, value),
        });
        if is_same && !self.is_outdated {
            return;
        }
        let mut sheet = Sheet::default();
        match self.lens {
            Lens::Inspector => inspector::write(&sight, &mut sheet),
            Lens::Positions => positions::write(&sight, &mut sheet),
            Lens::Live => live::write(&sight, &mut sheet),
            Lens::Mappings => mappings::write(&sight, &mut sheet),
            Lens::Flow => flow::write(&sight, &mut sheet),
            Lens::History => history::write(&sight, &mut sheet),
            Lens::Stages => stages::write(&sight, &mut sheet),
            Lens::Stats => stats::write(&sight, &self.table, &mut sheet),
            Lens::Faults => stages::write_faults(&sight, &mut sheet),
            Lens::Results => sheet.note("Uses, callers and module-wide matches are listed here."),
        }
        self.items =
            if self.lens == Lens::Results && !results.is_empty() { results.clone() } else { Rc::new(sheet.items) };
        (self.companion, self.lanes) = (sheet.companion.or(sheet.slot_companion), sheet.lanes);
        self.pinned = sheet.pinned;
        // The statistics keep their row from stage to stage, and while they are being counted.
        if (!is_same && self.lens != Lens::Stats) || (1..=self.selected).contains(&self.items.len()) {
            (self.selected, self.top) = (0, 0);
        }
        if let Some(start) = sheet.start.filter(|_| !is_same) {
            (self.selected, self.top) = (start, start.saturating_sub(2));
        }
        if self.items.get(self.selected).is_some_and(|item| item.target.is_none() && self.top == 0) {
            const IN_SIGHT: usize = 8;
            self.selected = self.items.iter().take(IN_SIGHT).position(|item| item.target.is_some()).unwrap_or(0);
        }
        self.about = Some((if self.lens.is_list() { reader.page.clone() } else { page }, line, value));
        self.is_outdated = false;
    }

    /// In a list, headings are passed over.
    pub fn select(&mut self, motion: Motion, count: Option<usize>, height: usize) {
        self.selected = motion.apply(self.selected, count, self.items.len(), height);
        if let (Motion::Line(way), true) = (motion, self.lens.is_list())
            && self.items.get(self.selected).is_some_and(|item| item.target.is_none())
        {
            let next = way.step(self.selected, 1, self.items.len());
            self.selected = if self.items[next].target.is_some() { next } else { self.selected };
        }
    }
}
