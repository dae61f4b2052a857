//! An index from name to global that can be stored, because its hash is the same everywhere.

use super::{GlobalKind, Tables};
use crate::ir::GlobalId;
use crate::store::{Pool, Tag, Word};

/// Finds a global without reading any other's name, where an interner would first hash every string.
#[derive(Clone)]
pub(super) struct SymbolIndex {
    buckets: Pool<Word>,
    /// The global table that was indexed. While it is unchanged, a name that is not in the index is not in the module.
    indexed: Pool<Word>,
}

fn bucket_of(name: &[u8], buckets: usize) -> usize {
    (xxhash_rust::xxh3::xxh3_64(name) % buckets as u64) as usize
}

impl Tables {
    /// The named globals, each in the row that its name's XXH3 gives, modulo the number of rows.
    pub fn symbol_buckets(&self) -> Pool<Word> {
        let rows = self[Tag::Global].len();
        let buckets = rows.div_ceil(2);
        let named = (0..rows).map(GlobalId::new).filter(|&id| self.global(id).name.is_some());
        Pool::grouped(buckets, named.map(|id| (bucket_of(self.global_name(id), buckets), id.0)).collect())
    }

    /// Makes [`Tables::find_global`] use the [`Tables::symbol_buckets`] of these very tables.
    pub fn with_symbol_buckets(mut self, buckets: Pool<Word>) -> Self {
        self.symbols = (!buckets.is_empty()).then(|| SymbolIndex { buckets, indexed: Pool::clone(&self[Tag::Global]) });
        self
    }

    /// The global with this name, unless it is absent.
    pub fn find_global(&self, name: &[u8]) -> Option<GlobalId> {
        let id = match &self.symbols {
            Some(SymbolIndex { buckets, indexed }) if indexed.shares(&self[Tag::Global]) => {
                let bucket = buckets.get(bucket_of(name, buckets.len()));
                bucket.iter().map(|&word| GlobalId(word)).find(|&id| self.global_name(id) == name)?
            }
            _ => GlobalId::new(self[Tag::Global].find(&[Word::new(Tag::Str, self.strings.find(name)?)])?),
        };
        (self.global(id).kind != GlobalKind::Absent).then_some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Global;

    #[test]
    fn the_index_gives_way_once_globals_change() {
        let declare = |tables: &mut Tables, name: &[u8]| {
            let name = tables.intern_str(name);
            tables.declare_global(&Global { name, kind: GlobalKind::Variable, ..Global::default() })
        };
        let mut tables = Tables::default();
        let old = declare(&mut tables, b"old");
        tables.seal();
        let mut tables = tables.clone().with_symbol_buckets(tables.symbol_buckets());
        assert_eq!((tables.find_global(b"old"), tables.find_global(b"new")), (Some(old), None));
        let mut renamed = tables.clone();
        let name = renamed.intern_str(b"new");
        renamed.update_global(old, |global| global.name = name);
        assert_eq!((renamed.find_global(b"old"), renamed.find_global(b"new")), (None, Some(old)));
        let new = declare(&mut tables, b"new");
        assert_eq!(tables.find_global(b"new"), Some(new));
    }
}
