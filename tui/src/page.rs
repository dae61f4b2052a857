//! One function, global or node of one stage: its lines, and the analyses of it that have been asked for.

use std::cell::{LazyCell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ahash::AHashMap;
use ecsir_engine::analysis::{Cfg, Dominators, Loops};
use ecsir_engine::*;
use ecsir_systems::safepoints::WRAPPED_CALLEE;

use crate::lens::{live, safepoint};
use crate::listing::{Detail, Listing, snippet};
use crate::text::{Class, Pattern, Span, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The target and the named metadata.
    Module,
    Global(GlobalId),
    Node(NodeId),
}

impl Subject {
    pub fn of(site: Site) -> Self {
        match site {
            Site::Module | Site::NamedMetadata(_) => Self::Module,
            Site::Global(global) | Site::Local(global, _) => Self::Global(global),
            Site::Node(node) => Self::Node(node),
        }
    }

    pub fn site(self) -> Site {
        match self {
            Self::Module => Site::Module,
            Self::Global(global) => Site::Global(global),
            Self::Node(node) => Site::Node(node),
        }
    }
}

/// Somewhere that the cursor can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub stage: usize,
    pub site: Site,
}

pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

/// Results worked out on demand for some of a page's values.
pub struct Memo<T>(RefCell<AHashMap<Value, Rc<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Memo<T> {
    pub fn get(&self, value: Value, compute: impl FnOnce() -> T) -> Rc<T> {
        self.0.borrow_mut().entry(value).or_insert_with(|| Rc::new(compute())).clone()
    }
}

pub struct Page {
    pub stage: Arc<Stage>,
    /// The stage's number.
    pub number: usize,
    pub subject: Subject,
    pub listing: LazyCell<Listing, Box<dyn FnOnce() -> Listing>>,
    pub live: live::Cache,
    pub safepoints: safepoint::Cache,
    demangles: bool,
    by_origin: OnceCell<Vec<Value>>,
    flow: OnceCell<Flow>,
    short_names: Memo<Option<String>>,
}

impl Page {
    /// The number of a stage that is an input to linking, and so not on the timeline.
    pub const FOREIGN: usize = usize::MAX;

    pub fn new(stage: Arc<Stage>, number: usize, subject: Subject, detail: Detail) -> Self {
        let own = stage.clone();
        Self {
            listing: LazyCell::new(Box::new(move || Listing::new(&own.module, subject, detail.debug))),
            stage,
            number,
            subject,
            live: Default::default(),
            safepoints: Default::default(),
            demangles: detail.demangle,
            by_origin: OnceCell::new(),
            flow: OnceCell::new(),
            short_names: Memo::default(),
        }
    }

    pub fn module(&self) -> &Module {
        &self.stage.module
    }

    pub fn tables(&self) -> &Tables {
        &self.stage.module.tables
    }

    /// The page's global, even if this stage lacks it; `NONE` on other pages.
    pub fn global(&self) -> GlobalId {
        if let Subject::Global(global) = self.subject { global } else { GlobalId::NONE }
    }

    pub fn symbol(&self) -> Option<Global> {
        diff::symbol(self.module(), self.global().some()?)
    }

    pub fn body(&self) -> Option<(View<'_>, FuncId)> {
        self.module().find_body(self.global())
    }

    pub fn flow(&self) -> Option<&Flow> {
        let (view, func) = self.body()?;
        Some(self.flow.get_or_init(|| {
            let cfg = Cfg::new(&view, func);
            let dominators = Dominators::new(&cfg);
            Flow { loops: Loops::new(&cfg, &dominators), cfg, dominators }
        }))
    }

    /// The argument, block or instruction with this origin.
    pub fn local(&self, origin: Origin) -> Option<Value> {
        let (view, func) = self.body()?;
        let by_origin = self.by_origin.get_or_init(|| {
            let mut values = Vec::new();
            for (origin, value) in view.locals(func).filter_map(|value| Some((view.origin_of(value)?.index(), value))) {
                values.resize(values.len().max(origin + 1), Value::NONE);
                values[origin] = value;
            }
            values
        });
        by_origin.get(origin.index())?.some()
    }

    pub fn origin(&self, value: Value) -> Option<Origin> {
        self.body()?.0.origin_of(value)
    }

    /// What a word of a note stands for here: its locals are origins.
    pub fn resolve(&self, stable: Value) -> Option<Value> {
        if stable.is_local() { self.local(Origin::new(stable.0.index())) } else { Some(stable) }
    }

    /// What a site of this page's subject is in this stage.
    pub fn value_at(&self, site: Site) -> Option<Value> {
        match site {
            Site::Local(_, origin) => self.local(origin),
            Site::Global(global) => Some(global.into()),
            Site::Node(node) => Some(node.into()),
            Site::NamedMetadata(name) => Some(name.into()),
            Site::Module => None,
        }
    }

    /// Where `value` is defined, if it has a definition.
    pub fn place(&self, value: Value) -> Option<Place> {
        let site = match value.kind() {
            ValueKind::Global(global) => Site::Global(global),
            ValueKind::Node(node) => Site::Node(node),
            _ => Site::Local(self.global(), self.origin(value)?),
        };
        Some(Place { stage: self.number, site })
    }

    pub fn place_of_line(&self, line: usize) -> Place {
        let own = self.place(self.listing.entity(line)).filter(|place| Subject::of(place.site) == self.subject);
        own.unwrap_or(Place { stage: self.number, site: self.subject.site() })
    }

    /// The block that holds or is `value`.
    pub fn block_of(&self, value: Value) -> Option<BlockId> {
        value.as_block().or_else(|| Some(self.body()?.0.parent(value.as_inst()?)))
    }

    /// The lines of a block, with its label.
    pub fn block_lines(&self, view: &View<'_>, block: BlockId) -> Range<usize> {
        self.listing.lines_of(block.into()).start..self.listing.lines_of(view.block(block).last.into()).end
    }

    /// The instructions that have `value` as an operand, or a node as a location or attachment.
    pub fn users(&self, value: Value) -> Vec<InstId> {
        let Some((view, func)) = self.body() else { return Vec::new() };
        let is_attached =
            |inst| view.loc(inst).0 == value.0 || view.attachments(inst).iter().any(|attached| attached.node == value);
        let uses =
            |&inst: &InstId| view.operands(inst).contains(&value) || (value.as_node().is_some() && is_attached(inst));
        let is_shown = |&inst: &InstId| !self.listing.lines_of(inst.into()).is_empty();
        view.packed_rows(func).map(InstId::new).filter(uses).filter(is_shown).collect()
    }

    /// The debug node of a line: an instruction's location or a global's description.
    pub fn location(&self, line: usize) -> Option<NodeId> {
        match self.listing.entity(line).kind() {
            ValueKind::Inst(inst) => self.body()?.0.loc(inst).some(),
            ValueKind::Global(_) => self.tables().attachment(self.symbol()?.attachments, FixedKind::Dbg)?.as_node(),
            ValueKind::Node(node) => Some(node),
            _ => None,
        }
    }

    pub fn source_line(&self, line: usize) -> Option<SourceLine> {
        SourceLine::of(self.tables(), self.location(line)?)
    }

    /// A line as the screen shows it.
    pub fn text(&self, line: usize) -> Text {
        self.with_short_names(self.listing.text(line))
    }

    pub fn matches(&self, line: usize, pattern: &Pattern) -> bool {
        let is_renamed = || self.listing.values(line).any(|value| self.short_name(value).is_some());
        pattern.is_in(&self.listing.str(line)) || (is_renamed() && pattern.is_in(&self.text(line).string))
    }

    /// `value` as an operand, without its type.
    pub fn name(&self, value: Value) -> Text {
        let listed = || LazyCell::get(&self.listing).filter(|_| value.is_local())?.local_name(value);
        let printed = || match (self.body(), value.as_inst()) {
            (Some((view, _)), Some(inst)) if view.ty(inst) == TypeId::VOID => {
                Text::new(Class::Opcode, view.opcode(inst).name())
            }
            (Some((view, _)), _) => snippet(self.module(), |printer| printer.operand(view, value)),
            (None, _) => snippet(self.module(), |printer| printer.shared_operand(value)),
        };
        self.with_short_names(listed().unwrap_or_else(printed)).shortened(100)
    }

    /// The line that defines a local, or else the value's name.
    pub fn definition(&self, value: Value) -> Text {
        let (Some(inst), Some((view, _))) = (value.as_inst(), self.body()) else { return self.name(value) };
        let listed =
            LazyCell::get(&self.listing).and_then(|listing| Some(listing.text(listing.lines_of(value).next()?)));
        self.with_short_names(listed.unwrap_or_else(|| snippet(self.module(), |printer| printer.inst(view, inst))))
            .trimmed()
    }

    fn short_name(&self, value: Value) -> Option<String> {
        let symbol = self.tables().global_name(value.as_global().filter(|_| self.demangles)?);
        if let Some(intrinsic) = self.tables().intrinsic(value.as_global()?) {
            return intrinsic.name().split_once("experimental.").map(|(_, name)| name.to_owned());
        }
        if !symbol.starts_with(b"_") {
            return None;
        }
        (*self.short_names.get(value, || demangle::generic_name(symbol))).clone()
    }

    /// A statepoint without its own function type and bookkeeping arguments, which would push the callee out of sight.
    fn without_statepoint_noise(&self, text: &Text) -> Option<Text> {
        let is_statepoint = |span: &Span| {
            span.value.as_global().and_then(|global| self.tables().intrinsic(global)) == Some(Intrinsic::GcStatepoint)
        };
        let place = text.spans.iter().position(is_statepoint).filter(|_| self.demangles)?;
        let [ty, intrinsic, arguments @ ..] = text.spans.get(place.checked_sub(1)?..)? else { return None };
        let result_end = ty.bytes.start + text.string[ty.bytes.clone()].find(" (")?;
        let mut values = arguments.iter().filter(|span| span.value.is_some());
        let (callee, flags) = (values.nth(WRAPPED_CALLEE)?, values.nth(1)?);
        let call = text.slice(0..result_end).join(&text.slice(ty.bytes.end..intrinsic.bytes.end)).and('(').aside("… ");
        Some(
            call.join(&text.slice(callee.bytes.clone()))
                .aside(" …")
                .join(&text.slice(flags.bytes.end..text.string.len())),
        )
    }

    fn with_short_names(&self, text: Text) -> Text {
        let text = self.without_statepoint_noise(&text).unwrap_or(text);
        let (mut shown, mut done) = (Text::default(), 0);
        for span in &text.spans {
            if let Some(name) = self.short_name(span.value) {
                shown = shown.join(&text.slice(done..span.bytes.start));
                shown.push(Class::Global, format!("@‹{name}›").as_bytes(), span.value);
                done = span.bytes.end;
            }
        }
        if done == 0 { text } else { shown.join(&text.slice(done..text.string.len())) }
    }
}
