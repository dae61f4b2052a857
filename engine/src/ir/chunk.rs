//! A run of whole function bodies, as one column for each row type.

use bytemuck::Pod;
use rkyv::{Archive, Portable};

use super::ids::*;
use super::op::Op;
use super::rows::*;
use crate::store::{Column, Word};

/// About how many instructions a chunk holds: enough to amortise loading it, few enough to stay in cache.
pub const CHUNK_INSTS: usize = 4096;

/// The type of a column's rows.
pub trait Row: Pod + Portable + Archive<Archived = Self> + Send + Sync {}

impl<T: Pod + Portable + Archive<Archived = T> + Send + Sync> Row for T {}

/// Is shown each column of a chunk, in a fixed order.
pub trait ColumnVisitor<'a> {
    fn column<T: Row>(&mut self, name: &'static str, column: &'a Column<T>);
}

/// Supplies each column of a chunk, in the order that a [`ColumnVisitor`] sees them.
pub trait ColumnSource {
    type Error;

    fn column<T: Row>(&mut self, name: &'static str) -> Result<Column<T>, Self::Error>;
}

macro_rules! columns {
    ($($(#[$meta:meta])* $name:ident: $row:ty,)*) => {
        /// Packed function bodies. Rows are in program order, and nothing is erased.
        #[derive(Clone, Default)]
        pub struct Chunk {
            $($(#[$meta])* pub $name: Column<$row>,)*
        }

        /// A [`Chunk`] being written.
        #[derive(Clone, Default)]
        pub struct ChunkBuf {
            $($(#[$meta])* pub $name: Vec<$row>,)*
        }

        /// The columns of a chunk, borrowed from wherever they are.
        #[derive(Clone, Copy, Default)]
        pub struct Columns<'a> {
            $($(#[$meta])* pub $name: &'a [$row],)*
        }

        impl Chunk {
            #[inline]
            pub fn columns(&self) -> Columns<'_> {
                Columns { $($name: &self.$name,)* }
            }

            pub fn visit<'a>(&'a self, visitor: &mut impl ColumnVisitor<'a>) {
                $(visitor.column(stringify!($name), &self.$name);)*
            }

            pub fn assemble<S: ColumnSource>(source: &mut S) -> Result<Self, S::Error> {
                Ok(Self { $($name: source.column(stringify!($name))?,)* })
            }

            /// Whether every column is the same memory as `other`'s.
            pub fn shares(&self, other: &Self) -> bool {
                $(self.$name.shares(&other.$name))&&*
            }
        }

        impl ChunkBuf {
            #[inline]
            pub fn columns(&self) -> Columns<'_> {
                Columns { $($name: &self.$name,)* }
            }

            /// Copies the rows out, so that the buffer can be reused.
            pub fn freeze(&self) -> Chunk {
                Chunk { $($name: self.$name[..].into(),)* }
            }

            /// Like [`ChunkBuf::freeze`], but shares each column that equals `before`'s.
            pub fn freeze_against(&self, before: &Chunk) -> Chunk {
                Chunk { $($name: share_or_copy(&self.$name, &before.$name),)* }
            }

            pub fn clear(&mut self) {
                $(self.$name.clear();)*
            }
        }
    };
}

columns! {
    /// By [`FuncId`].
    funcs: Func,
    /// By [`ArgId`].
    args: Arg,
    /// By [`BlockId`].
    blocks: Block,
    /// By [`UseId`].
    uses: Value,
    /// By [`InstId`], like every column below.
    ops: Op,
    types: Ty,
    details: Detail,
    operands: Operands,
    names: Name,
    locs: Loc,
    attached: Attached,
    parents: Parent,
    origins: Origin,
}

impl Columns<'_> {
    /// Whether every instruction has its row in each of the columns that go by [`InstId`].
    pub fn has_whole_rows(&self) -> bool {
        let described = [self.types.len(), self.details.len(), self.operands.len(), self.names.len()];
        let placed = [self.locs.len(), self.attached.len(), self.parents.len(), self.origins.len()];
        [described, placed] == [[self.ops.len(); 4]; 2]
    }
}

fn share_or_copy<T: Pod>(rows: &[T], before: &Column<T>) -> Column<T> {
    let same = bytemuck::cast_slice::<T, u8>(rows) == bytemuck::cast_slice::<T, u8>(before);
    if same { before.clone() } else { rows.into() }
}

impl Chunk {
    /// Passes every reference to the module's tables through `map`, which must leave other words as they are. A
    /// column in which nothing changes stays shared.
    pub fn map_references(&mut self, map: impl Fn(Word) -> Word + Copy) {
        map_words(&mut self.funcs, map);
        map_words(&mut self.args, map);
        map_words(&mut self.blocks, map);
        map_words(&mut self.uses, map);
        map_words(&mut self.types, map);
        map_words(&mut self.details, map);
        map_words(&mut self.names, map);
        map_words(&mut self.locs, map);
        map_words(&mut self.attached, map);
    }
}

fn map_words<T: Pod>(column: &mut Column<T>, map: impl Fn(Word) -> Word) {
    if let Some(first) = bytemuck::cast_slice::<T, Word>(column).iter().position(|&word| map(word) != word) {
        let words: &mut [Word] = bytemuck::cast_slice_mut(column.make_mut());
        words[first..].iter_mut().for_each(|word| *word = map(*word));
    }
}
