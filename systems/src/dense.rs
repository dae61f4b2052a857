//! Side tables that keep their memory from one function to the next.

use ecsir_engine::Value;
use ecsir_engine::analysis::accumulate;

/// Numbers from zero for some of a chunk's arguments and instructions. Clearing it is free.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    values: Vec<Value>,
    /// By argument row, and by instruction row. An entry counts only if `values` agrees with it.
    numbers: [Vec<u32>; 2],
}

impl Numbering {
    pub fn clear(&mut self) {
        self.values.clear();
    }

    /// Gives the next number to an argument or instruction that has none.
    #[inline]
    pub fn push(&mut self, value: Value) -> u32 {
        let (numbers, number) = (&mut self.numbers[usize::from(value.as_inst().is_some())], self.values.len() as u32);
        if numbers.len() <= value.0.index() {
            numbers.resize(value.0.index() + 256, 0);
        }
        numbers[value.0.index()] = number;
        self.values.push(value);
        number
    }

    #[inline]
    pub fn get(&self, value: Value) -> Option<u32> {
        // Any other kind of value finds an entry that does not agree, which is cheaper than a branch on its kind.
        let number = *self.numbers[usize::from(value.as_inst().is_some())].get(value.0.index())?;
        (self.values.get(number as usize) == Some(&value)).then_some(number)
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
