//! A run of whole function bodies, as one column for each row type.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use rkyv::{Archive, Portable};

use super::ids::*;
use super::op::Op;
use super::rows::*;
use crate::store::{Column, Tag, Word};
use crate::tables::Renumbering;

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

/// Packed function bodies. Rows are in program order, and nothing is erased. It is one pointer wide, because each of
/// thousands of stages may list it.
#[derive(Clone, Default)]
pub struct Chunk(Arc<ChunkColumns>);

/// A [`Chunk`], for as long as something else holds it.
#[derive(Default)]
pub(crate) struct WeakChunk(Weak<ChunkColumns>);

impl WeakChunk {
    /// The chunk, which `make` supplies if nothing holds it.
    pub fn get_or_make(&mut self, make: impl FnOnce() -> Chunk) -> Chunk {
        let chunk = self.0.upgrade().map_or_else(make, Chunk);
        self.0 = Arc::downgrade(&chunk.0);
        chunk
    }
}

impl Deref for Chunk {
    type Target = ChunkColumns;

    #[inline]
    fn deref(&self) -> &ChunkColumns {
        &self.0
    }
}

impl DerefMut for Chunk {
    fn deref_mut(&mut self) -> &mut ChunkColumns {
        Arc::make_mut(&mut self.0)
    }
}

macro_rules! columns {
    ($($(#[$meta:meta])* $name:ident: $row:ty,)*) => {
        /// What a [`Chunk`] holds.
        #[derive(Clone, Default)]
        pub struct ChunkColumns {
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

        impl Columns<'_> {
            /// Whether every column is the same memory as `other`'s. One alone says nothing: a snapshot stores equal
            /// columns once.
            pub fn shares(&self, other: &Self) -> bool {
                $(std::ptr::eq(self.$name, other.$name))&&*
            }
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
                Ok(Self(Arc::new(ChunkColumns { $($name: source.column(stringify!($name))?,)* })))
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
                Chunk(Arc::new(ChunkColumns { $($name: self.$name[..].into(),)* }))
            }

            /// Like [`ChunkBuf::freeze`], but keeps each column of `before` that is equal, and reuses the memory of others.
            pub fn freeze_over(&self, mut before: Chunk) -> Chunk {
                $(before.$name.assign(&self.$name);)*
                before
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

impl Chunk {
    /// Passes every reference to the module's tables through `map`, which must leave other words as they are. A
    /// column in which nothing changes stays shared.
    pub fn map_references(&mut self, map: impl Fn(Word) -> Word + Copy) {
        self.map_tables(|_| true, map);
    }

    /// Gives the chunk the ids that its overlay's rows have after merging.
    pub fn renumber(&mut self, renumbering: &Renumbering) {
        self.map_tables(|tag| renumbering.moves(tag), |word| renumbering.map(word));
    }

    /// Skips each column that cannot refer to a table that `moves`.
    fn map_tables(&mut self, moves: impl Fn(Tag) -> bool, map: impl Fn(Word) -> Word + Copy) {
        macro_rules! map_columns {
            ($($column:ident: $($tag:ident)|*,)*) => {
                $(if $(moves(Tag::$tag))||* {
                    map_words(&mut self.$column, map);
                })*
            };
        }
        map_columns! {
            funcs: Global,
            args: Type | Str,
            blocks: Str,
            uses: Const | Global | Node | Expr | Str,
            types: Type,
            details: Type | Extra,
            names: Str,
            locs: Node,
            attached: Attach,
        }
    }
}

fn map_words<T: Pod>(column: &mut Column<T>, map: impl Fn(Word) -> Word) {
    if let Some(first) = bytemuck::cast_slice::<T, Word>(column).iter().position(|&word| map(word) != word) {
        let words: &mut [Word] = bytemuck::cast_slice_mut(column.make_mut());
        words[first..].iter_mut().for_each(|word| *word = map(*word));
    }
}
