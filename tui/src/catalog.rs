//! Every global of a stage with its readable name and size. Making one reads the whole module, so jobs do it.

use std::cmp::Reverse;
use std::sync::Arc;

use ecsir_engine::demangle::readable;
use ecsir_engine::store::Damage;
use ecsir_engine::*;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use crate::summary::{Summary, volume};
use crate::text::{Class, Text};

pub struct Entry {
    pub global: GlobalId,
    pub kind: GlobalKind,
    pub is_declaration: bool,
    /// Demangled.
    pub name: Arc<str>,
    symbol: StrId,
    /// Instructions, without debug records.
    pub size: usize,
    pub relocations: usize,
}

#[derive(Default)]
pub struct Catalog {
    /// Functions with a body first, then the rest, each in the module's order.
    pub entries: Vec<Entry>,
    /// How many have a body.
    pub bodies: usize,
    /// By [`GlobalId`].
    places: Vec<Option<u32>>,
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
    pub fn new(module: &Module, other: &Self, is_cancelled: impl Fn() -> bool) -> Option<Self> {
        let mut catalog = Self::default();
        for (id, global) in module.globals() {
            if is_cancelled() {
                return None;
            }
            let known = other.entry(id).filter(|entry| entry.symbol == global.name).map(|entry| entry.name.clone());
            // A damaged body is reported to whoever opens it, and must not keep the others from being found.
            let measures = Damage::catch(|| module.body(id).map(|(view, func)| measure(&view, func)));
            let (size, relocations) = measures.ok().flatten().unwrap_or_default();
            catalog.entries.push(Entry {
                global: id,
                kind: global.kind,
                is_declaration: global.is_declaration(),
                name: known.unwrap_or_else(|| global_name(module, id).into()),
                symbol: global.name,
                size,
                relocations,
            });
        }
        catalog.entries.sort_by_key(|entry| entry.size == 0);
        catalog.bodies = catalog.entries.partition_point(|entry| entry.size > 0);
        catalog.places = vec![None; module.tables[store::Tag::Global].len()];
        for (place, entry) in catalog.entries.iter().enumerate() {
            catalog.places[entry.global.index()] = Some(place as u32);
        }
        Some(catalog)
    }

    pub fn place(&self, global: GlobalId) -> Option<usize> {
        Some((*self.places.get(global.some()?.index())?)? as usize)
    }

    fn entry(&self, global: GlobalId) -> Option<&Entry> {
        Some(&self.entries[self.place(global)?])
    }

    /// The places of the entries that `query` matches loosely, best first. A query that starts with `_Z` or `_R` is held
    /// against symbols as they are mangled. `None` if it was cancelled.
    pub fn rank(
        &self,
        tables: &Tables,
        summary: Option<&Summary>,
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
                Sort::Change => summary
                    .and_then(|summary| summary.change(entry.global))
                    .map_or(0, |change| 1 + volume(change.tally)),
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

/// The demangled name.
pub fn global_name(module: &Module, global: GlobalId) -> String {
    match diff::symbol(module, global).map(|global| module.tables.str(global.name)) {
        Some([]) | None => format!("(unnamed {})", global.index()),
        Some(symbol) => readable(symbol),
    }
}
