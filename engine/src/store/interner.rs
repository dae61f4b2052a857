//! A pool that finds a record by its contents.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, cast_slice};

use super::Pool;
use super::index::{Index, hash, same};

/// Which part of a record identifies it. One without a key is identified by its row alone.
#[derive(Clone, Copy, Debug)]
pub enum Keying {
    Whole,
    /// The first four bytes, unless they are zero.
    FirstWord,
    /// All of it, unless its first byte has this bit.
    Unless(u8),
}

impl Keying {
    #[inline(always)]
    fn key<T: Pod>(self, record: &[T]) -> Option<&[u8]> {
        let bytes: &[u8] = cast_slice(record);
        match self {
            Self::Whole => Some(bytes),
            Self::FirstWord => bytes.get(..4).filter(|first| *first != [0; 4]),
            Self::Unless(bit) => (bytes.first()? & bit == 0).then_some(bytes),
        }
    }
}

/// How many look-ups share one wait for memory.
const BATCH: usize = 32;

/// A [`Pool`] with an index. The index of sealed rows is shared by clones and built only when first needed.
#[derive(Clone)]
pub struct Interner<T> {
    pool: Pool<T>,
    keying: Keying,
    /// Covers rows below `shared_rows`.
    shared_index: Arc<OnceLock<Index>>,
    shared_rows: usize,
    own_index: Index,
}

impl<T: Pod + Eq> Interner<T> {
    pub fn new(pool: Pool<T>, keying: Keying) -> Self {
        Self { shared_rows: pool.len(), pool, keying, shared_index: Arc::default(), own_index: Index::default() }
    }

    /// The row of the record with this key.
    #[inline]
    pub fn find(&self, key: &[T]) -> Option<usize> {
        self.find_hashed(cast_slice(key), hash(cast_slice(key)))
    }

    #[inline(always)]
    fn find_hashed(&self, key: &[u8], hash: u32) -> Option<usize> {
        let own = self.own_index.find(
            hash,
            #[inline(always)]
            |row| self.has_key(row, key),
        );
        if own.is_some() || self.shared_rows == 0 { own } else { self.find_shared(key, hash) }
    }

    fn find_shared(&self, key: &[u8], hash: u32) -> Option<usize> {
        self.shared_index.get_or_init(|| self.index_shared_rows()).find(hash, |row| self.has_key(row, key))
    }

    #[inline(always)]
    fn has_key(&self, row: usize, key: &[u8]) -> bool {
        self.keying.key(self.pool.get(row)).is_some_and(|own| same(own, key))
    }

    #[cold]
    fn index_shared_rows(&self) -> Index {
        let (mut index, mut rows, mut hashes) = (Index::default(), Vec::new(), Vec::new());
        index.reserve(self.shared_rows);
        for first in (0..self.shared_rows).step_by(BATCH) {
            for row in first..self.shared_rows.min(first + BATCH) {
                if let Some(key) = self.keying.key(self.pool.get(row)) {
                    rows.push(row);
                    hashes.push(hash(key));
                }
            }
            index.warm(&hashes);
            hashes.drain(..).zip(rows.drain(..)).for_each(|(hash, row)| index.insert(hash, row));
        }
        index
    }

    /// The row of the record with `record`'s key, appending `record` if there is none.
    pub fn intern(&mut self, record: &[T]) -> usize {
        self.intern_hashed(record, self.keying.key(record).map_or(0, hash))
    }

    #[inline(always)]
    fn intern_hashed(&mut self, record: &[T], hash: u32) -> usize {
        let Some(key) = self.keying.key(record) else { return self.pool.push(record) };
        if let Some(row) = self.find_hashed(key, hash) {
            return row;
        }
        let row = self.pool.push(record);
        self.own_index.insert(hash, row);
        row
    }

    /// Like [`Interner::intern`], but may repeat a shared row, which spares a look-up that misses the cache. For an overlay,
    /// whose merging finds the repeats.
    pub fn intern_own(&mut self, record: &[T]) -> usize {
        let Some(key) = self.keying.key(record) else { return self.pool.push(record) };
        let hash = hash(key);
        self.own_index.find(hash, |row| self.has_key(row, key)).unwrap_or_else(|| {
            let row = self.pool.push(record);
            self.own_index.insert(hash, row);
            row
        })
    }

    /// Interns `count` records in order and tells `interned` the row of each. On a large table this is several times
    /// faster than one at a time.
    #[inline]
    pub fn intern_all<'a>(&mut self, count: usize, record: impl Fn(usize) -> &'a [T], mut interned: impl FnMut(usize)) {
        for first in (0..count).step_by(BATCH) {
            let len = BATCH.min(count - first);
            let (mut records, mut hashes) = ([&[][..]; BATCH], [0; BATCH]);
            for offset in 0..len {
                records[offset] = record(first + offset);
                hashes[offset] = self.keying.key(records[offset]).map_or(0, hash);
            }
            self.own_index.warm(&hashes[..len]);
            self.shared_index.get().into_iter().for_each(|shared| shared.warm(&hashes[..len]));
            (0..len).for_each(|offset| interned(self.intern_hashed(records[offset], hashes[offset])));
        }
    }

    /// Appends a record that is not finished, and so cannot be looked up until [`Interner::index_row`].
    pub fn push_unindexed(&mut self, record: &[T]) -> usize {
        self.pool.push(record)
    }

    /// A record for writing. After changing its key, call [`Interner::index_row`].
    pub fn get_mut(&mut self, row: usize) -> &mut [T] {
        self.pool.get_mut(row)
    }

    /// Makes `row` findable under the key that it has now.
    pub fn index_row(&mut self, row: usize) {
        if let Some(key) = self.keying.key(self.pool.get(row)) {
            self.own_index.insert(hash(key), row);
        }
    }

    /// Lets `rewrite` change any record, and indexes afresh when next needed.
    pub fn rewrite(&mut self, rewrite: impl FnOnce(&mut Pool<T>)) {
        rewrite(&mut self.pool);
        self.pool.seal();
        *self = Self::new(std::mem::take(&mut self.pool), self.keying);
    }

    /// Makes room in the index for `more` records.
    pub fn reserve(&mut self, more: usize) {
        self.own_index.reserve(more);
    }

    /// See [`Pool::seal_full_pages`].
    pub fn seal_full_pages(&mut self) {
        self.pool.seal_full_pages();
    }

    /// Moves own rows and their index into what clones share.
    pub fn seal(&mut self) {
        self.pool.seal();
        let mut own = std::mem::take(&mut self.own_index);
        if self.shared_rows == 0 {
            self.shared_index = Arc::new(own.into());
        } else if own.len() > 0
            && let Some(shared) = Arc::make_mut(&mut self.shared_index).get_mut()
        {
            if own.len() > shared.len() {
                std::mem::swap(shared, &mut own);
            }
            shared.reserve(own.len());
            own.entries().for_each(|(hash, row)| shared.insert(hash, row));
        } else if self.shared_index.get().is_none() {
            // An earlier clone must not fill in an index that would lack the new rows.
            self.shared_index = Arc::default();
        }
        self.shared_rows = self.pool.len();
    }

    /// Forgets the rows added since the last [`Interner::seal`], keeping their memory for reuse.
    pub fn discard_own(&mut self) {
        self.pool.discard_own();
        self.own_index.clear();
    }
}

impl<T> Deref for Interner<T> {
    type Target = Pool<T>;

    #[inline]
    fn deref(&self) -> &Pool<T> {
        &self.pool
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_finds_shared_rows_and_keeps_its_own_to_itself() {
        let mut base = Interner::<u8>::new(Pool::default(), Keying::Whole);
        let shared = base.intern(b"shared");
        base.seal();
        let mut overlay = base.clone();
        assert_eq!(overlay.intern(b"shared"), shared);
        let own = overlay.intern(b"own");
        overlay.seal();
        assert_eq!((overlay.find(b"own"), base.find(b"own")), (Some(own), None));
    }
}
