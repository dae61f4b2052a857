//! Every global of a stage with its readable name, size and changes. Making one reads the whole module, so jobs do it.

use std::cmp::Reverse;
use std::sync::Arc;

use ecsir_engine::demangle::readable;
use ecsir_engine::diff::{self, GlobalChange, Tally};
use ecsir_engine::store::Damage;
use ecsir_engine::*;
use ecsir_systems::mapping::Mapping;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use crate::text::{Class, Text};

pub struct Entry {
    pub global: GlobalId,
    /// Its place in the module.
    pub order: usize,
    pub kind: GlobalKind,
    pub is_declaration: bool,
    /// Demangled.
    pub name: Arc<str>,
    symbol: StrId,
    /// Instructions, without debug records.
    pub size: usize,
    pub relocations: usize,
    /// What the stage's pass did to it.
    pub change: Option<GlobalChange>,
}

#[derive(Default)]
pub struct Catalog {
    /// Functions with a body first, then the rest, each in the module's order.
    pub entries: Vec<Entry>,
    /// How many have a body.
    pub bodies: usize,
    /// By [`GlobalId`].
    places: Vec<Option<u32>>,
    pub changes: Vec<GlobalChange>,
    pub total: Tally,
    /// Each global that the stage copied with each that got a copy, sorted.
    copies: Vec<(GlobalId, GlobalId)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sort {
    #[default]
    Order,
    Size,
    Change,
    Relocations,
}

impl Sort {
    pub const ALL: [Self; 4] = [Self::Order, Self::Size, Self::Change, Self::Relocations];

    pub fn name(self) -> &'static str {
        ["order", "size", "change", "relocations"][self as usize]
    }
}

impl Catalog {
    /// Names that `other` has are not demangled again. `None` if it was cancelled.
    pub fn new(stage: &Stage, before: Option<&Module>, other: &Self, is_cancelled: impl Fn() -> bool) -> Option<Self> {
        let (mut catalog, module) = (Self::default(), &stage.module);
        let mappings = stage.notes.iter().filter_map(Mapping::decode).filter(|mapping| mapping.source.is_some());
        catalog.copies = mappings.map(|mapping| (mapping.source, mapping.receiver)).collect();
        catalog.copies.sort_unstable();
        catalog.copies.dedup();
        for (id, global) in module.globals() {
            if is_cancelled() {
                return None;
            }
            let known = other.entry(id).filter(|entry| entry.symbol == global.name).map(|entry| entry.name.clone());
            // A damaged body is reported to whoever opens it, and must not keep the others from being found.
            let measures = Damage::catch(|| module.body(id).map(|(view, func)| measure(&view, func)));
            let (size, relocations) = measures.ok().flatten().unwrap_or_default();
            let change = Damage::catch(|| diff::global(before?, module, id)).ok().flatten();
            catalog.changes.extend(change);
            catalog.entries.push(Entry {
                global: id,
                order: catalog.entries.len(),
                kind: global.kind,
                is_declaration: global.is_declaration(),
                name: known.unwrap_or_else(|| global_name(module, id).into()),
                symbol: global.name,
                size,
                relocations,
                change,
            });
        }
        if let Some(before) = before {
            let gone = before.order.get().iter().filter(|&&id| diff::symbol(module, id).is_none());
            catalog.changes.extend(gone.filter_map(|&id| diff::global(before, module, id)));
        }
        catalog.entries.sort_by_key(|entry| entry.size == 0);
        catalog.bodies = catalog.entries.partition_point(|entry| entry.size > 0);
        catalog.places = vec![None; module.tables[store::Tag::Global].len()];
        for (place, entry) in catalog.entries.iter().enumerate() {
            catalog.places[entry.global.index()] = Some(place as u32);
        }
        for GlobalChange { tally, .. } in &catalog.changes {
            catalog.total.added += tally.added;
            catalog.total.removed += tally.removed;
            catalog.total.changed += tally.changed;
            catalog.total.moved += tally.moved;
        }
        Some(catalog)
    }

    pub fn place(&self, global: GlobalId) -> Option<usize> {
        Some((*self.places.get(global.some()?.index())?)? as usize)
    }

    pub fn entry(&self, global: GlobalId) -> Option<&Entry> {
        Some(&self.entries[self.place(global)?])
    }

    /// The globals that got a copy of `source` in this stage.
    pub fn receivers(&self, source: GlobalId) -> impl Iterator<Item = GlobalId> {
        let from = &self.copies[self.copies.partition_point(|copy| copy.0 < source)..];
        from.iter().take_while(move |copy| copy.0 == source).map(|copy| copy.1)
    }

    /// The places of the entries that `query` matches loosely, best first. A query that starts with `_Z` or `_R` is held
    /// against symbols as they are mangled. `None` if it was cancelled.
    pub fn rank(
        &self,
        tables: &Tables,
        query: &str,
        sort: Sort,
        is_cancelled: impl Fn() -> bool,
    ) -> Option<Vec<usize>> {
        let query = query.trim_start_matches('@');
        let is_mangled = query.starts_with("_Z") || query.starts_with("_R");
        let (pattern, mut matcher, mut scratch) = (fuzzy(query), Matcher::new(Config::DEFAULT), Vec::new());
        let mut ranked = Vec::new();
        for (place, entry) in self.entries.iter().enumerate() {
            if is_cancelled() {
                return None;
            }
            let name = if is_mangled {
                Utf32Str::Ascii(tables.str(entry.symbol))
            } else {
                Utf32Str::new(&entry.name, &mut scratch)
            };
            let Some(score) = pattern.score(name, &mut matcher) else { continue };
            let weight = match sort {
                Sort::Order => 0,
                Sort::Size => entry.size,
                Sort::Change => entry.change.map_or(0, |change| 1 + volume(change.tally)),
                Sort::Relocations => entry.relocations,
            };
            let length = if query.is_empty() { 0 } else { entry.name.len() };
            ranked.push((Reverse(weight), Reverse(score), entry.size == 0, length, place));
        }
        ranked.sort_unstable();
        Some(ranked.into_iter().map(|ranked| ranked.4).collect())
    }
}

fn fuzzy(query: &str) -> Pattern {
    Pattern::parse(query, CaseMatching::Smart, Normalization::Smart)
}

/// Marks the characters of names that a query matches.
pub struct Highlighter(Pattern, Matcher);

impl Highlighter {
    pub fn new(query: &str) -> Self {
        Self(fuzzy(query.trim_start_matches('@')), Matcher::new(Config::DEFAULT))
    }

    /// At most `columns` characters of `name`.
    pub fn mark(&mut self, name: &str, columns: usize, is_faint: bool) -> Text {
        let mut places = Vec::new();
        self.0.indices(Utf32Str::new(name, &mut Vec::new()), &mut self.1, &mut places);
        let (mut text, class) = (Text::default(), if is_faint { Class::Faint } else { Class::Plain });
        for (place, character) in (0..).zip(name.chars()).take(columns) {
            let class = if places.contains(&place) { Class::Key } else { class };
            text.push(class, character.encode_utf8(&mut [0; 4]).as_bytes(), Value::NONE);
        }
        text.shortened(columns.saturating_sub(1))
    }
}

fn measure(view: &View<'_>, func: FuncId) -> (usize, usize) {
    let insts = || view.blocks(func).flat_map(|block| view.insts(block));
    let relocations = insts().filter(|&inst| view.intrinsic(inst) == Some(Intrinsic::GcRelocate));
    (insts().count(), if view.symbol(func).gc.is_some() { relocations.count() } else { 0 })
}

fn volume(tally: Tally) -> usize {
    tally.added + tally.removed + tally.changed + tally.moved
}

/// `+3 -1 ~2`, without the zeroes.
pub fn tally_text(tally: Tally) -> Text {
    let parts = [
        (Class::Good, '+', tally.added),
        (Class::Bad, '-', tally.removed),
        (Class::Label, '~', tally.changed + tally.moved),
    ];
    let shown = parts.into_iter().filter(|part| part.2 > 0);
    shown.fold(Text::default(), |text, (class, sign, count)| text.then(class, format_args!(" {sign}{count}"))).trimmed()
}

/// What a pass did to a global, in a few characters.
pub fn change_text(change: GlobalChange) -> Text {
    match change.change {
        diff::Change::Added => Text::new(Class::Good, "new"),
        diff::Change::Removed => Text::new(Class::Bad, "removed"),
        _ if volume(change.tally) == 0 => Text::new(Class::Label, "~"),
        _ => tally_text(change.tally),
    }
}

/// The demangled name.
pub fn global_name(module: &Module, global: GlobalId) -> String {
    match diff::symbol(module, global).map(|global| module.tables.str(global.name)) {
        Some([]) | None => format!("(unnamed {})", global.index()),
        Some(symbol) => readable(symbol),
    }
}
