//! A hash index from keys that live elsewhere to their rows.
//!
//! A module's indexes outgrow the cache, where a general table costs two misses a look-up and cannot be told what
//! comes next. This one costs one, and [`Index::warm`] lets a batch of look-ups share the wait.

use std::hash::{BuildHasher, Hasher};

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    /// One more than the row; zero in an empty slot.
    row_after: u32,
}

/// Linear probing over slots in order of hash, so that growing is one sequential pass.
#[derive(Clone, Default)]
pub(super) struct Index {
    slots: Vec<Slot>,
    len: usize,
}

impl Index {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn after(&self, place: usize) -> usize {
        if place + 1 == self.slots.len() { 0 } else { place + 1 }
    }

    /// The first row with this hash that `matches`.
    #[inline(always)]
    pub fn find(&self, hash: u32, matches: impl Fn(usize) -> bool) -> Option<usize> {
        let mut place = self.home(hash);
        loop {
            let slot = self.slots.get(place)?;
            let row = slot.row_after.checked_sub(1)? as usize;
            if slot.hash == hash && matches(row) {
                return Some(row);
            }
            place = self.after(place);
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, hash: u32, row: usize) {
        if (self.len + 1) * 8 > self.slots.len() * 5 {
            self.reserve(self.len + 32);
        }
        self.place(Slot { hash, row_after: row as u32 + 1 });
        self.len += 1;
    }

    #[inline(always)]
    fn place(&mut self, slot: Slot) {
        let mut place = self.home(slot.hash);
        while self.slots[place].row_after != 0 {
            place = self.after(place);
        }
        self.slots[place] = slot;
    }

    /// Makes room for `more` rows.
    pub fn reserve(&mut self, more: usize) {
        let wanted = (self.len + more) * 8 / 5 + 1;
        if wanted > self.slots.len() {
            // A table that is sealed again and again asks for a few more each time.
            let len = wanted.max(self.slots.len() + self.slots.len() / 4);
            let old = std::mem::replace(&mut self.slots, vec![Slot::default(); len]);
            old.into_iter().filter(|slot| slot.row_after != 0).for_each(|slot| self.place(slot));
        }
    }

    /// Starts fetching the slots of these hashes. The loads do not depend on each other, so they overlap.
    #[inline]
    pub fn warm(&self, hashes: &[u32]) {
        let touched =
            hashes.iter().filter_map(|&hash| self.slots.get(self.home(hash))).fold(0, |sum, slot| sum ^ slot.hash);
        std::hint::black_box(touched);
    }

    /// Each hash with its row.
    pub fn entries(&self) -> impl Iterator<Item = (u32, usize)> {
        self.slots.iter().filter_map(|slot| Some((slot.hash, slot.row_after.checked_sub(1)? as usize)))
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.len) > 0 {
            self.slots.fill(Slot::default());
        }
    }
}

#[inline(always)]
pub(super) fn hash(key: &[u8]) -> u32 {
    const STATE: ahash::RandomState = ahash::RandomState::with_seeds(1, 2, 3, 4);
    let mut hasher = STATE.build_hasher();
    hasher.write(key);
    hasher.finish() as u32
}

/// Most keys are short enough that calling `memcmp` would cost more than comparing them.
#[inline(always)]
pub(super) fn same(left: &[u8], right: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    left.len() == right.len()
        && match left.len() {
            2..4 => ends::<2>(left) == ends(right),
            4..8 => ends::<4>(left) == ends(right),
            8..16 => ends::<8>(left) == ends(right),
            16..=32 => ends::<16>(left) == ends(right),
            _ => left == right,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reserving_a_little_at_a_time_rarely_moves_the_table() {
        let (mut index, mut moves) = (Index::default(), 0);
        for row in 0..100_000_usize {
            let before = index.slots.len();
            index.reserve(1);
            index.insert(hash(&row.to_le_bytes()), row);
            moves += usize::from(index.slots.len() != before);
        }
        assert!(moves < 60, "{moves} moves");
    }
}
