//! Side tables that keep their memory from one function to the next.

use std::hint::select_unpredictable;

use ecsir_engine::Value;
use ecsir_engine::analysis::accumulate;

/// Numbers from zero for some of a chunk's arguments and instructions. Clearing it is free.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    values: Vec<Value>,
    /// By argument row, and by instruction row: one more than the number, plus `cleared` as it was then. The last of each
    /// is never written, and serves every other value.
    numbers: [Vec<u32>; 2],
    /// How many values were numbered before the last clearing.
    cleared: u32,
}

impl Numbering {
    pub fn clear(&mut self) {
        self.cleared += self.values.len() as u32;
        self.values.clear();
        if self.cleared > u32::MAX / 2 {
            (self.numbers, self.cleared) = Default::default();
        }
    }

    /// Gives the next number to an argument or instruction that has none.
    #[inline]
    pub fn push(&mut self, value: Value) -> u32 {
        let (numbers, number) = (&mut self.numbers[usize::from(value.as_inst().is_some())], self.values.len() as u32);
        if numbers.len() <= value.0.index() + 1 {
            numbers.resize(value.0.index() + 256, 0);
        }
        numbers[value.0.index()] = self.cleared + number + 1;
        self.values.push(value);
        number
    }

    /// Operands are a random mix of kinds, so only the answer takes a branch.
    #[inline]
    pub fn get(&self, value: Value) -> Option<u32> {
        let (is_inst, is_arg) = (value.as_inst().is_some(), value.as_arg().is_some());
        let (numbers, row) =
            (&self.numbers[usize::from(is_inst)], select_unpredictable(is_inst | is_arg, value.0.index(), usize::MAX));
        numbers.get(row.min(numbers.len().wrapping_sub(1)))?.checked_sub(self.cleared + 1)
    }

    #[inline]
    pub fn value(&self, number: u32) -> Value {
        self.values[number as usize]
    }

    /// The values, by number.
    #[inline]
    pub fn values(&self) -> &[Value] {
        &self.values
    }
}

/// A list for each of the numbers from zero, filled in any order and then read.
#[derive(Clone, Debug, Default)]
pub struct Groups<T> {
    pending: Vec<(u32, T)>,
    bounds: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    #[inline]
    pub fn push(&mut self, group: u32, item: T) {
        self.pending.push((group, item));
    }

    /// `len` lists of these `(group, item)` pairs.
    pub fn from_pairs(len: usize, pairs: impl Iterator<Item = (usize, T)>) -> Self {
        let mut groups = Self { pending: pairs.map(|(group, item)| (group as u32, item)).collect(), ..Self::default() };
        groups.finish(len);
        groups
    }

    pub fn group_count(&self) -> usize {
        self.bounds.len().saturating_sub(2)
    }

    /// Becomes `len` lists of what was pushed since the last call, each in the order pushed.
    pub fn finish(&mut self, len: usize) {
        let mut pending = std::mem::take(&mut self.pending);
        self.assign(len, &pending, |&pair| pair);
        pending.clear();
        self.pending = pending;
    }

    /// Becomes `len` lists, with the group and item that `pair` makes of each of `sources`.
    #[inline]
    pub fn assign<S>(&mut self, len: usize, sources: &[S], pair: impl Fn(&S) -> (u32, T)) {
        self.bounds.clear();
        self.bounds.resize(len + 2, 0);
        if sources.is_empty() {
            return;
        }
        self.items.resize(self.items.len().max(sources.len()), T::default());
        let (bounds, items) = (&mut self.bounds[..], &mut self.items[..]);
        sources.iter().for_each(|source| bounds[pair(source).0 as usize + 2] += 1);
        accumulate(bounds);
        for (group, item) in sources.iter().map(pair) {
            let next = &mut bounds[group as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
    }

    /// The items of every group.
    pub fn all(&self) -> &[T] {
        &self.items[..self.bounds.last().map_or(0, |&end| end as usize)]
    }

    #[inline]
    pub fn get(&self, group: u32) -> &[T] {
        &self.items[self.bounds[group as usize] as usize..self.bounds[group as usize + 1] as usize]
    }
}
