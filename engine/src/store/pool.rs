//! A growing sequence of variable-length records, in pages that copies share.

use std::sync::Arc;

use bytemuck::Pod;
use rend::u32_le;

use super::{Column, Lazy};

/// Records in every page of a [`Pool`] but the last.
pub const PAGE_ROWS: usize = 1024;

/// Consecutive records: record `i` is `items[bounds[i]..bounds[i + 1]]`.
#[derive(Clone)]
pub struct Page<T> {
    pub bounds: Column<u32_le>,
    pub items: Column<T>,
}

impl<T: Pod> Page<T> {
    #[inline]
    fn range(&self, row: usize) -> std::ops::Range<usize> {
        let bounds = &self.bounds[row..row + 2];
        bounds[0].to_native() as usize..bounds[1].to_native() as usize
    }

    #[inline]
    pub fn records(&self) -> impl ExactSizeIterator<Item = &[T]> {
        let items = &self.items[..];
        self.bounds.windows(2).map(move |bounds| &items[bounds[0].to_native() as usize..bounds[1].to_native() as usize])
    }
}

/// Records addressed by row. Sealed rows live in shared pages; rows added since are this pool's own.
///
/// Cloning a sealed pool is cheap, so a clone serves as a later stage or as one worker's overlay.
#[derive(Clone)]
pub struct Pool<T> {
    pages: Arc<Vec<Lazy<Page<T>>>>,
    sealed_len: usize,
    own_bounds: Vec<usize>,
    own_items: Vec<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self::from_pages(Vec::new(), 0)
    }
}

impl<T> Pool<T> {
    /// A sealed pool of `len` records.
    pub fn from_pages(pages: Vec<Lazy<Page<T>>>, len: usize) -> Self {
        Self { pages: Arc::new(pages), sealed_len: len, own_bounds: vec![0], own_items: Vec::new() }
    }

    /// The pages of the sealed rows.
    pub fn pages(&self) -> &[Lazy<Page<T>>] {
        &self.pages
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.sealed_len + self.own_bounds.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether both are sealed and the same memory.
    pub fn shares(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pages, &other.pages) && self.len() == other.len() && self.len() == self.sealed_len
    }

    /// Rows from here on were added since the last [`Pool::seal`].
    #[inline]
    pub fn sealed_len(&self) -> usize {
        self.sealed_len
    }

    /// Forgets the rows added since the last [`Pool::seal`], keeping their memory for reuse.
    pub fn discard_own(&mut self) {
        self.own_bounds.truncate(1);
        self.own_items.clear();
    }
}

impl<T: Pod> Pool<T> {
    /// A sealed pool of `len` records, from items that each name their row. A record is sorted and without repeats.
    pub fn grouped(len: usize, mut items: Vec<(usize, T)>) -> Self
    where
        T: Ord,
    {
        items.sort_unstable();
        items.dedup();
        let (mut pool, mut items) = (Self::default(), items.into_iter().peekable());
        for row in 0..len {
            pool.own_items.extend(std::iter::from_fn(|| items.next_if(|item| item.0 == row)).map(|item| item.1));
            pool.own_bounds.push(pool.own_items.len());
        }
        pool.seal();
        pool
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &[T] {
        match row.checked_sub(self.sealed_len) {
            None => {
                let page = self.pages[row / PAGE_ROWS].get();
                &page.items[page.range(row % PAGE_ROWS)]
            }
            Some(own) => &self.own_items[self.own_bounds[own]..self.own_bounds[own + 1]],
        }
    }

    /// A record for writing. A page that another pool shares is copied first.
    pub fn get_mut(&mut self, row: usize) -> &mut [T] {
        match row.checked_sub(self.sealed_len) {
            None => {
                let page = Arc::make_mut(&mut self.pages)[row / PAGE_ROWS].get_mut();
                let range = page.range(row % PAGE_ROWS);
                &mut page.items.make_mut()[range]
            }
            Some(own) => &mut self.own_items[self.own_bounds[own]..self.own_bounds[own + 1]],
        }
    }

    /// Appends a record and returns its row.
    #[inline]
    pub fn push(&mut self, record: &[T]) -> usize {
        self.own_items.extend_from_slice(record);
        self.own_bounds.push(self.own_items.len());
        self.len() - 1
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Every item for writing, a page at a time.
    pub fn items_mut(&mut self) -> Vec<&mut [T]> {
        let sealed = Arc::make_mut(&mut self.pages).iter_mut().map(|page| page.get_mut().items.make_mut());
        sealed.chain([&mut self.own_items[..]]).collect()
    }

    /// Moves this pool's own rows into shared pages.
    pub fn seal(&mut self) {
        if self.sealed_len < self.len() {
            self.seal_rows(self.len());
        }
    }

    /// Seals as many rows as fill whole pages, which keeps the buffer of a long run of pushes small.
    pub fn seal_full_pages(&mut self) {
        let rows = self.len() / PAGE_ROWS * PAGE_ROWS;
        if rows > self.sealed_len {
            self.seal_rows(rows);
        }
    }

    fn seal_rows(&mut self, end: usize) {
        let pages = Arc::make_mut(&mut self.pages);
        if !self.sealed_len.is_multiple_of(PAGE_ROWS) {
            // Take the part-filled last page back, so that it is written again with the rows that follow it.
            let last = pages.pop().expect("sealed rows have a page");
            let last = last.get();
            self.own_bounds.iter_mut().for_each(|bound| *bound += last.items.len());
            self.own_bounds.splice(..1, last.bounds.iter().map(|bound| bound.to_native() as usize));
            self.own_items.splice(..0, last.items.iter().copied());
            self.sealed_len -= self.sealed_len % PAGE_ROWS;
        }
        let count = end - self.sealed_len;
        for first in (0..count).step_by(PAGE_ROWS) {
            let bounds = &self.own_bounds[first..=count.min(first + PAGE_ROWS)];
            let items = &self.own_items[bounds[0]..bounds[bounds.len() - 1]];
            assert!(u32::try_from(items.len()).is_ok(), "a page holds at most 2^32 items");
            let bounds = bounds.iter().map(|bound| u32_le::from_native((bound - bounds[0]) as u32)).collect();
            pages.push(Page { bounds, items: items.into() }.into());
        }
        let moved = self.own_bounds[count];
        self.own_items.drain(..moved);
        self.own_bounds.drain(..count);
        self.own_bounds.iter_mut().for_each(|bound| *bound -= moved);
        self.sealed_len = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_survive_any_mix_of_pushes_seals_and_writes() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut pool, mut expected) = (Pool::<u8>::default(), Vec::<Vec<u8>>::new());
        let mut earlier = Vec::new();
        for _ in 0..6000 {
            expected.push((0..random.usize(1..5)).map(|_| random.u8(..)).collect());
            pool.push(expected.last().unwrap());
            match random.u32(..400) {
                0 => pool.seal(),
                1 => pool.seal_full_pages(),
                2 => earlier.push((pool.clone(), expected.clone())),
                3..20 => {
                    let row = random.usize(..expected.len());
                    expected[row][0] ^= 1;
                    pool.get_mut(row)[0] ^= 1;
                }
                _ => {}
            }
        }
        earlier.push((pool, expected));
        for (pool, expected) in earlier {
            assert!(pool.iter().eq(expected.iter().map(Vec::as_slice)));
        }
    }
}
