//! Function bodies as columns, the module that holds them, and the view that reads them.

mod call;
mod chunk;
mod global_users;
mod ids;
mod module;
mod op;
mod pads;
mod rows;
mod stage;
mod view;

pub use call::{Call, DebugRecord};
pub(crate) use chunk::WeakChunk;
pub use chunk::{CHUNK_INSTS, Chunk, ChunkBuf, ChunkColumns, ColumnSource, ColumnVisitor, Columns, Row};
pub use global_users::{GlobalFinder, GlobalUsers};
pub use ids::*;
pub use module::{Header, Module, NamedMetadata, Site};
pub use op::{Align, Flags, Op};
pub use rows::*;
pub use stage::{Counter, Note, NoteKind, Notes, Stage};
pub use view::{Links, View, Walk};
