//! Why a module is as large as it is: counts, and bytes of its text, grouped in several ways.

mod census;
mod code;
mod lines;
mod section;
mod sources;
mod totals;

use ahash::{AHashMap, AHashSet};

use self::census::Census;
pub use self::code::{Code, Group};
pub use self::section::Section;
pub use self::totals::Totals;
use crate::ir::{GlobalId, Module, Site};
use crate::text::write::{self, Printer};

/// One way to divide a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Section,
    Opcode,
    MetadataKind,
    Function,
    /// The generics and templates of which there are several copies.
    Generic,
    /// The function whose source an inlined instruction comes from.
    InlinedFrom,
    SourceFile,
}

impl Grouping {
    pub const ALL: [Self; 7] = [
        Self::Section,
        Self::Opcode,
        Self::MetadataKind,
        Self::Function,
        Self::Generic,
        Self::InlinedFrom,
        Self::SourceFile,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Section => "section",
            Self::Opcode => "opcode",
            Self::MetadataKind => "metadata kind",
            Self::Function => "function",
            Self::Generic => "generic",
            Self::InlinedFrom => "inlined from",
            Self::SourceFile => "source file",
        }
    }

    /// Whether its rows are ordered by their bytes, rather than their count.
    pub const fn is_by_bytes(self) -> bool {
        matches!(self, Self::Section | Self::MetadataKind)
    }

    /// What [`Entry::count`] counts.
    pub const fn unit(self) -> &'static str {
        match self {
            Self::Section => "items",
            Self::MetadataKind => "nodes",
            _ => "instructions",
        }
    }
}

/// One row of a [`Breakdown`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Demangled, and safe to print.
    pub name: String,
    pub count: u64,
    /// Of text, as the module prints.
    pub bytes: u64,
    /// How many copies a generic has, or at how many calls a function was inlined.
    pub copies: Option<u64>,
    /// The code that the row leads to: its first, or for a generic its largest copy.
    pub site: Site,
    /// All that it counts: see [`Group::code`].
    pub group: Group,
    /// Set by [`Stats::compare_with`].
    pub growth: Option<Growth>,
}

/// How much an entry grew since the stage before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Growth {
    pub count: i64,
    pub bytes: i64,
}

impl Entry {
    /// Whether only the stage before has its code.
    pub fn is_gone(&self) -> bool {
        self.bytes == 0
    }

    /// What makes it the same row in two stages. Copies of one generic can have the same demangled name.
    fn key(&self) -> (&str, Option<GlobalId>) {
        (&self.name, if let Group::Function(function) = self.group { Some(function) } else { None })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breakdown {
    pub grouping: Grouping,
    /// Largest first: see [`Grouping::is_by_bytes`].
    pub entries: Vec<Entry>,
}

/// A breakdown for each of [`Grouping::ALL`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stats {
    pub text_bytes: u64,
    pub breakdowns: Vec<Breakdown>,
    /// The generics with one copy, which may have several in the stage before or after.
    lone_generics: Vec<Entry>,
}

impl Stats {
    /// Takes about as long as printing the module, which is how bytes are counted.
    pub fn of_module(module: &Module) -> Self {
        let mut census = Census::new(module, module.order.get());
        write::module(module, &mut lines::Lines::new(|line| census.line(line))).expect("counting cannot fail");
        census.finish()
    }

    /// Of these globals alone, each printed by itself.
    pub fn of_globals(module: &Module, globals: &[GlobalId]) -> Self {
        let (mut census, mut printer) = (Census::new(module, globals), Printer::new(module));
        for &global in globals {
            printer.global(global).take_text().lines().for_each(|line| census.line(line.as_bytes()));
        }
        census.finish()
    }

    /// Sets each entry's growth since `before`, and adds an empty entry for each that is gone.
    pub fn compare_with(&mut self, before: &Self) {
        for (Breakdown { grouping, entries }, old) in self.breakdowns.iter_mut().zip(&before.breakdowns) {
            let old_entries = || old.entries.iter().filter(|entry| !entry.is_gone());
            let mut unpaired: AHashMap<_, &Entry> = old_entries().map(|entry| (entry.key(), entry)).collect();
            if *grouping == Grouping::Generic {
                let had_copies = |lone: &&Entry| unpaired.get(&lone.key()).is_some_and(|old| old.copies > Some(1));
                entries.extend(self.lone_generics.iter().filter(had_copies).cloned());
                unpaired.extend(before.lone_generics.iter().map(|entry| (entry.key(), entry)));
            }
            let growth = |entry: &Entry| {
                let (count, bytes) = unpaired.get(&entry.key()).map_or((0, 0), |old| (old.count, old.bytes));
                Growth { count: entry.count as i64 - count as i64, bytes: entry.bytes as i64 - bytes as i64 }
            };
            let present: AHashSet<_> = entries.iter().map(Entry::key).collect();
            let is_listed = |entry: &&Entry| *grouping != Grouping::Generic || entry.copies > Some(1);
            let gone: Vec<Entry> = old_entries()
                .filter(is_listed)
                .filter(|entry| !present.contains(&entry.key()))
                .map(|old| Entry {
                    count: 0,
                    bytes: 0,
                    copies: old.copies.and(Some(0)),
                    site: Site::Module,
                    ..old.clone()
                })
                .collect();
            entries.extend(gone);
            entries.iter_mut().for_each(|entry| entry.growth = Some(growth(entry)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r#"
        @g = global i32 0
        define void @_Z1fIiEvv(i32 %x) !dbg !2 {
          switch i32 %x, label %a [ i32 1, label %a ], !dbg !4
        a:
          ret void, !dbg !5
        }
        define void @_Z1fIcEvv() {
          ret void
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!7}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: "a.c", directory: "")
        !2 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
        !3 = distinct !DISubprogram(name: "helper", file: !6, unit: !0, spFlags: DISPFlagDefinition)
        !4 = !DILocation(line: 1, scope: !3, inlinedAt: !5)
        !5 = !DILocation(line: 2, scope: !2)
        !6 = !DIFile(filename: "b.h", directory: "")
        !7 = !{i32 2, !"Debug Info Version", i32 3}"#;

    fn rows(stats: &Stats, grouping: Grouping) -> Vec<(&str, u64, Option<u64>)> {
        let entries = &stats.breakdowns[grouping as usize].entries;
        entries.iter().map(|entry| (entry.name.as_str(), entry.count, entry.copies)).collect()
    }

    #[test]
    fn every_byte_and_instruction_is_in_its_group() {
        let module = crate::text::read(SOURCE.as_bytes()).unwrap();
        let (stats, text) = (Stats::of_module(&module), write::to_string(&module));
        assert_eq!(stats.breakdowns[0].entries.iter().map(|entry| entry.bytes).sum::<u64>(), text.len() as u64);
        assert_eq!(rows(&stats, Grouping::Opcode), [("ret", 2, None), ("switch", 1, None)]);
        let switch_len = text.find("\na:").unwrap() - text.find("  switch").unwrap();
        assert_eq!(stats.breakdowns[Grouping::Opcode as usize].entries[1].bytes, switch_len as u64);
        assert_eq!(rows(&stats, Grouping::Generic), [("f", 3, Some(2))]);
        assert_eq!(rows(&stats, Grouping::InlinedFrom), [("helper", 1, Some(1))]);
        assert_eq!(rows(&stats, Grouping::SourceFile), [("b.h", 1, None), ("a.c", 1, None)]);
        assert!(rows(&stats, Grouping::MetadataKind).contains(&("DILocation", 2, None)));
    }

    #[test]
    fn every_row_leads_to_as_much_code_as_it_counts() {
        let module = crate::text::read(SOURCE.as_bytes()).unwrap();
        for entry in Stats::of_module(&module).breakdowns.iter().flat_map(|breakdown| &breakdown.entries) {
            let (found, counted) = match (entry.group.code(&module, module.order.get()), &entry.group) {
                (Code::Globals(globals), Group::Function(_) | Group::Copies(_)) => {
                    (globals.len(), entry.copies.unwrap_or(1))
                }
                (Code::Globals(globals), _) => (globals.len(), entry.count),
                (Code::Instructions(functions), _) => (functions.iter().map(|own| own.1.len()).sum(), entry.count),
                (Code::Nodes(nodes), _) => (nodes.len(), entry.count),
                (Code::Lines(lines), _) => (lines.len(), entry.count),
            };
            assert_eq!(found as u64, counted, "{}", entry.name);
        }
    }

    #[test]
    fn a_generic_that_is_down_to_one_copy_is_not_gone() {
        let module = crate::text::read(SOURCE.as_bytes()).unwrap();
        let (both, one) = (Stats::of_module(&module), Stats::of_globals(&module, &module.order.get()[..2]));
        for (mut after, before, expected) in [(one.clone(), &both, (2, -1)), (both.clone(), &one, (3, 1))] {
            after.compare_with(before);
            let [generic] = &after.breakdowns[Grouping::Generic as usize].entries[..] else { panic!("one generic") };
            assert_eq!((generic.count, generic.growth.unwrap().count), expected);
        }
    }
}
