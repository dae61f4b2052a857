//! Why a snapshot is refused.

use ecsir_engine::store::Damage;

use crate::VERSION;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("this is not an ecsir snapshot: it does not start with the magic number")]
    Foreign,
    #[error("the snapshot is truncated: it ends after {found} bytes, and needs {expected}")]
    Truncated { found: u64, expected: u64 },
    #[error("the snapshot is newer than this ecsir: its format is version {0}, and this reads version {VERSION}")]
    Newer(u32),
    #[error("the snapshot is older than this ecsir: its format is version {0}, and this reads version {VERSION}")]
    Older(u32),
    #[error("the snapshot is damaged: {0}")]
    Damaged(#[from] Damage),
}

impl Error {
    pub(crate) fn damaged(what: impl Into<String>) -> Self {
        Self::Damaged(Damage(what.into()))
    }
}
