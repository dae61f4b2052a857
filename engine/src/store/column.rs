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
    Heap(Arc<[T]>),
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
            Backing::Heap(rows) => Arc::make_mut(rows),
            Backing::Mapped(_) => unreachable!("copied to the heap above"),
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
            Backing::Heap(rows) => rows,
            Backing::Mapped(bytes) => bytemuck::cast_slice(bytes),
        }
    }
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self(Backing::Heap(Arc::default()))
    }
}

impl<T: Pod> From<&[T]> for Column<T> {
    fn from(rows: &[T]) -> Self {
        Self(Backing::Heap(rows.into()))
    }
}

impl<T: Pod> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        Self(Backing::Heap(rows.into_iter().collect()))
    }
}
