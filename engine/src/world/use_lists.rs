//! From a value to its uses.

use ahash::AHashMap;

use crate::ir::{UseId, Value, ValueKind};

const END: u32 = u32::MAX;

/// A doubly linked list of use rows for each local, constant and global.
#[derive(Default)]
pub(super) struct UseLists {
    /// The first use of each instruction, argument and block.
    local_heads: [Vec<u32>; 3],
    shared_heads: AHashMap<Value, u32>,
    /// By use: the one before and the one after.
    links: Vec<[u32; 2]>,
}

impl UseLists {
    /// Lists that start out in row order.
    pub fn new(uses: &[Value]) -> Self {
        let mut lists = Self { links: vec![[END; 2]; uses.len()], ..Self::default() };
        uses.iter().enumerate().rev().for_each(|(row, &value)| lists.link(row, value));
        lists
    }

    #[inline]
    fn local_slot(value: Value) -> Option<(usize, usize)> {
        match value.kind() {
            ValueKind::Inst(inst) => Some((0, inst.index())),
            ValueKind::Arg(arg) => Some((1, arg.index())),
            ValueKind::Block(block) => Some((2, block.index())),
            _ => None,
        }
    }

    #[inline]
    fn head_mut(&mut self, value: Value) -> &mut u32 {
        let Some((kind, row)) = Self::local_slot(value) else { return self.shared_heads.entry(value).or_insert(END) };
        let heads = &mut self.local_heads[kind];
        if row >= heads.len() {
            heads.resize(row + 1, END);
        }
        &mut heads[row]
    }

    /// The rows from `first` on now hold `values`.
    #[inline(never)]
    pub fn link_all(&mut self, first: usize, values: &[Value]) {
        (first..).zip(values).for_each(|(row, &value)| self.link(row, value));
    }

    /// The rows from `first` on no longer hold `values`.
    #[inline(never)]
    pub fn unlink_all(&mut self, first: usize, values: &[Value]) {
        (first..).zip(values).for_each(|(row, &value)| self.unlink(row, value));
    }

    #[inline]
    fn link(&mut self, row: usize, value: Value) {
        if value.is_metadata() {
            return;
        }
        if row >= self.links.len() {
            self.links.resize(row + 1, [END; 2]);
        }
        let next = std::mem::replace(self.head_mut(value), row as u32);
        self.links[row] = [END, next];
        if next != END {
            self.links[next as usize][0] = row as u32;
        }
    }

    #[inline]
    fn unlink(&mut self, row: usize, value: Value) {
        if value.is_metadata() {
            return;
        }
        let [prev, next] = self.links[row];
        match prev {
            END => *self.head_mut(value) = next,
            _ => self.links[prev as usize][1] = next,
        }
        if next != END {
            self.links[next as usize][0] = prev;
        }
    }

    pub fn of(&self, value: Value) -> impl Iterator<Item = UseId> + use<'_> {
        let head = match Self::local_slot(value) {
            Some((kind, row)) => self.local_heads[kind].get(row),
            None => self.shared_heads.get(&value),
        };
        let some = |row: u32| (row != END).then(|| UseId::new(row as usize));
        std::iter::successors(head.copied().and_then(some), move |at| some(self.links[at.index()][1]))
    }
}
