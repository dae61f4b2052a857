//! Storage that knows nothing of IR: tagged words, shared columns and paged pools of records.

mod column;
mod index;
mod interner;
mod lazy;
mod pool;
mod word;

pub use column::Column;
pub use interner::{Interner, Keying};
pub use lazy::{Damage, Lazy, Source};
pub use pool::{PAGE_ROWS, Page, Pool};
pub use word::{Tag, Word};
