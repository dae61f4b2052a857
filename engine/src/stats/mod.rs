//! Why a module is as large as it is: counts, and bytes of its text, grouped in several ways.

mod census;
mod lines;
mod sources;

use ahash::AHashMap;

use self::census::Census;
use crate::ir::{GlobalId, Module, Site, View};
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
    /// How much `count` grew, after [`Stats::compare_with`].
    pub change: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breakdown {
    pub grouping: Grouping,
    /// Largest first: by bytes for sections and metadata, and otherwise by count.
    pub entries: Vec<Entry>,
}

/// A breakdown for each of [`Grouping::ALL`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stats {
    pub text_bytes: u64,
    pub breakdowns: Vec<Breakdown>,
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

    /// Sets each entry's change since `before`, and adds an empty entry for each that is gone.
    pub fn compare_with(&mut self, before: Self) {
        for (Breakdown { grouping, entries }, old) in self.breakdowns.iter_mut().zip(before.breakdowns) {
            // Copies of one generic can have the same demangled name.
            let key = |entry: &Entry| (entry.name.clone(), (*grouping == Grouping::Function).then_some(entry.site));
            let mut old_counts: AHashMap<_, u64> = old.entries.iter().map(|entry| (key(entry), entry.count)).collect();
            for entry in entries.iter_mut() {
                entry.change = Some(entry.count as i64 - old_counts.remove(&key(entry)).unwrap_or(0) as i64);
            }
            let gone = old.entries.into_iter().filter(|entry| old_counts.contains_key(&key(entry)));
            entries.extend(gone.map(|entry| Entry {
                change: Some(-(entry.count as i64)),
                count: 0,
                bytes: 0,
                copies: entry.copies.and(Some(0)),
                site: Site::Module,
                ..entry
            }));
        }
    }
}

/// The sizes that are quick to count for every stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Those with a body.
    pub functions: u64,
    pub blocks: u64,
    pub instructions: u64,
    pub debug_records: u64,
}

impl Totals {
    /// Of those `globals` that `module` defines.
    pub fn new(module: &Module, globals: &[GlobalId]) -> Self {
        let mut totals = Self::default();
        for body in globals.iter().filter_map(|&id| crate::diff::symbol(module, id)?.body) {
            let view: View<'_> = module.view(body.chunk);
            let ops = &view.columns.ops[view.packed_rows(body.func)];
            let records = ops.iter().filter(|op| op.opcode().is_debug_record()).count();
            totals.functions += 1;
            totals.blocks += view.blocks(body.func).count() as u64;
            totals.instructions += (ops.len() - records) as u64;
            totals.debug_records += records as u64;
        }
        totals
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
}
