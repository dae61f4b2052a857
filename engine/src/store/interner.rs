//! A pool that finds a record by its contents.

use std::hash::{BuildHasher, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use hashbrown::HashTable;

use super::Pool;

/// Which part of a record identifies it; `None` for a record that only its row identifies.
pub type Keying<T> = fn(&[T]) -> Option<&[T]>;

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    row: u32,
}

impl Entry {
    /// hashbrown reads both ends of a 64-bit hash.
    #[inline]
    fn wide_hash(&self) -> u64 {
        u64::from(self.hash) * 0x1_0000_0001
    }
}

/// A [`Pool`] with an index. The index of sealed rows is shared by clones and built only when first needed.
#[derive(Clone)]
pub struct Interner<T> {
    pool: Pool<T>,
    keying: Keying<T>,
    /// Covers rows below `shared_rows`.
    shared_index: Arc<OnceLock<HashTable<Entry>>>,
    shared_rows: usize,
    own_index: HashTable<Entry>,
}

impl<T: Pod + Eq> Interner<T> {
    pub fn new(pool: Pool<T>, keying: Keying<T>) -> Self {
        Self { shared_rows: pool.len(), pool, keying, shared_index: Arc::default(), own_index: HashTable::new() }
    }

    /// The row of the record with this key.
    #[inline]
    pub fn find(&self, key: &[T]) -> Option<usize> {
        self.find_hashed(key, hash(key))
    }

    #[inline]
    fn find_hashed(&self, key: &[T], hash: u32) -> Option<usize> {
        let matches = |entry: &Entry| entry.hash == hash && self.has_key(entry.row as usize, key);
        let wide_hash = Entry { hash, row: 0 }.wide_hash();
        let found = self.own_index.find(wide_hash, matches).or_else(|| self.shared_index().find(wide_hash, matches));
        found.map(|entry| entry.row as usize)
    }

    #[inline]
    fn has_key(&self, row: usize, key: &[T]) -> bool {
        (self.keying)(self.pool.get(row)).is_some_and(|own| bytes(own) == bytes(key))
    }

    #[inline]
    fn shared_index(&self) -> &HashTable<Entry> {
        self.shared_index.get_or_init(|| {
            let mut index = HashTable::with_capacity(self.shared_rows);
            for row in 0..self.shared_rows {
                if let Some(key) = (self.keying)(self.pool.get(row)) {
                    insert(&mut index, Entry { hash: hash(key), row: row as u32 });
                }
            }
            index
        })
    }

    /// The row of the record with `record`'s key, appending `record` if there is none.
    #[inline]
    pub fn intern(&mut self, record: &[T]) -> usize {
        let Some(key) = (self.keying)(record) else { return self.pool.push(record) };
        let hash = hash(key);
        self.find_hashed(key, hash).unwrap_or_else(|| {
            let row = self.pool.push(record);
            insert(&mut self.own_index, Entry { hash, row: row as u32 });
            row
        })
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
        if let Some(key) = (self.keying)(self.pool.get(row)) {
            insert(&mut self.own_index, Entry { hash: hash(key), row: row as u32 });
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
        self.own_index.reserve(more, Entry::wide_hash);
    }

    /// See [`Pool::seal_full_pages`].
    pub fn seal_full_pages(&mut self) {
        self.pool.seal_full_pages();
    }

    /// Moves own rows and their index into what clones share.
    pub fn seal(&mut self) {
        self.pool.seal();
        let mut own = std::mem::take(&mut self.own_index);
        if !own.is_empty()
            && let Some(shared) = Arc::make_mut(&mut self.shared_index).get_mut()
        {
            if own.len() > shared.len() {
                std::mem::swap(shared, &mut own);
            }
            own.into_iter().for_each(|entry| insert(shared, entry));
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

#[inline]
fn insert(index: &mut HashTable<Entry>, entry: Entry) {
    index.insert_unique(entry.wide_hash(), entry, Entry::wide_hash);
}

#[inline]
fn bytes<T: Pod>(items: &[T]) -> &[u8] {
    bytemuck::cast_slice(items)
}

#[inline]
fn hash<T: Pod>(key: &[T]) -> u32 {
    const STATE: ahash::RandomState = ahash::RandomState::with_seeds(1, 2, 3, 4);
    let mut hasher = STATE.build_hasher();
    hasher.write(bytes(key));
    hasher.finish() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_finds_shared_rows_and_keeps_its_own_to_itself() {
        let mut base = Interner::<u8>::new(Pool::default(), |record| Some(record));
        let shared = base.intern(b"shared");
        base.seal();
        let mut overlay = base.clone();
        assert_eq!(overlay.intern(b"shared"), shared);
        let own = overlay.intern(b"own");
        overlay.seal();
        assert_eq!((overlay.find(b"own"), base.find(b"own")), (Some(own), None));
    }
}
