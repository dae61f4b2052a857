//! An immutable array that stages share and snapshots map.

use std::ops::Deref;
use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;

/// Rows of one plain-data type, on the heap or inside a mapped file. Cloning shares them.
#[derive(Clone)]
pub struct Column<T>(Backing<T>);

#[derive(Clone)]
enum Backing<T> {
    /// The first so many rows.
    Heap(Arc<[T]>, usize),
    Mapped(Bytes),
}

impl<T: Pod> Column<T> {
    /// Borrows rows from `bytes`; `None` if they are misaligned or not a whole number of rows.
    pub fn mapped(bytes: Bytes) -> Option<Self> {
        if bytes.is_empty() {
            return Some(Self::default());
        }
        bytemuck::try_cast_slice::<u8, T>(&bytes).ok()?;
        Some(Self(Backing::Mapped(bytes)))
    }

    /// The rows for writing, copied first if anything else can see them.
    pub fn make_mut(&mut self) -> &mut [T] {
        if let Backing::Mapped(_) = self.0 {
            *self = Self::from(&self[..]);
        }
        match &mut self.0 {
            Backing::Heap(rows, len) => &mut Arc::make_mut(rows)[..*len],
            Backing::Mapped(_) => unreachable!("copied to the heap above"),
        }
    }

    /// Makes the column hold `rows`. It stays shared if it does already. Memory that nothing else can see is written
    /// over, because touching fresh memory costs more than the copy.
    pub fn assign(&mut self, rows: &[T]) {
        if bytemuck::cast_slice::<T, u8>(rows) == bytemuck::cast_slice::<T, u8>(self) {
            return;
        }
        if let Backing::Heap(held, len) = &mut self.0
            && let Some(place) = Arc::get_mut(held).and_then(|held| held.get_mut(..rows.len()))
        {
            place.copy_from_slice(rows);
            *len = rows.len();
        } else {
            *self = rows.into();
        }
    }

    /// Whether both are the same memory, which is how a later stage shows that it left a column alone.
    pub fn shares(&self, other: &Self) -> bool {
        self.len() == other.len() && (self.is_empty() || std::ptr::eq(self.as_ptr(), other.as_ptr()))
    }
}

impl<T: Pod> Deref for Column<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Backing::Heap(rows, len) => &rows[..*len],
            Backing::Mapped(bytes) => bytemuck::cast_slice(bytes),
        }
    }
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self(Backing::Heap(Arc::default(), 0))
    }
}

impl<T: Pod> From<&[T]> for Column<T> {
    fn from(rows: &[T]) -> Self {
        Self(Backing::Heap(rows.into(), rows.len()))
    }
}

impl<T: Pod> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let rows: Arc<[T]> = rows.into_iter().collect();
        let len = rows.len();
        Self(Backing::Heap(rows, len))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assigning_reuses_memory_only_where_nothing_else_sees_it() {
        let mut column = Column::from(&[1_u8, 2, 3][..]);
        let start = column.as_ptr();
        column.assign(&[4, 5]);
        assert_eq!((&column[..], column.as_ptr()), (&[4, 5][..], start));
        let earlier = column.clone();
        column.assign(&[6]);
        assert_eq!((&earlier[..], &column[..]), (&[4, 5][..], &[6][..]));
    }
}
