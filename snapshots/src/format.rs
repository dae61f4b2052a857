//! The file's layout: a header, a directory, then parts. Any change here or to a stored row needs a new [`VERSION`].

use bytemuck::{Pod, Zeroable};
use ecsir_engine::Tables;
use rkyv::rend::{u32_le, u64_le};
use rkyv::{Archive, Serialize};

use crate::Error;

/// The version of the format that this build reads and writes.
pub const VERSION: u32 = 1;
/// The first byte starts no text, and a transfer that rewrites line ends spoils the last two.
const MAGIC: [u8; 8] = *b"\x89ECSIR\r\n";
/// Every part starts at a multiple of this, after zeros.
pub const ALIGN: usize = 8;

/// Whether `bytes` start as a snapshot does, as far as they go.
pub fn is_snapshot(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().zip(MAGIC).all(|(&found, expected)| found == expected)
}

pub fn checksum(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

/// The start of the file. Its first sixteen bytes mean the same in every version.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    magic: [u8; 8],
    version: u32_le,
    /// Tells a damaged version from a newer one.
    inverted_version: u32_le,
    pub file_len: u64_le,
    pub directory_len: u64_le,
    pub directory_checksum: u64_le,
    /// Of the fields above.
    checksum: u64_le,
}

impl Header {
    pub const LEN: usize = size_of::<Self>();

    pub fn new(file_len: u64, directory: &[u8]) -> Self {
        let mut header = Self {
            magic: MAGIC,
            version: VERSION.into(),
            inverted_version: (!VERSION).into(),
            file_len: file_len.into(),
            directory_len: (directory.len() as u64).into(),
            directory_checksum: checksum(directory).into(),
            checksum: 0.into(),
        };
        header.checksum = header.own_checksum().into();
        header
    }

    /// The header of `file`, if it is whole and of this version and the file has the length that it states.
    pub fn read(file: &[u8]) -> Result<Self, Error> {
        let found = file.len() as u64;
        if !file.is_empty() && !is_snapshot(file) {
            return Err(Error::Foreign);
        }
        let bytes = file.get(..Self::LEN).ok_or(Error::Truncated { found, expected: Self::LEN as u64 })?;
        let header: Self = bytemuck::pod_read_unaligned(bytes);
        let (version, expected) = (header.version.to_native(), header.file_len.to_native());
        match version {
            _ if !version != header.inverted_version => Err(Error::damaged("its version number is corrupt")),
            _ if version > VERSION => Err(Error::Newer(version)),
            _ if version < VERSION => Err(Error::Older(version)),
            _ if header.checksum != header.own_checksum() => Err(Error::damaged("its header fails its checksum")),
            _ if found < expected => Err(Error::Truncated { found, expected }),
            _ if found > expected => Err(Error::damaged(format!("{} bytes follow its end", found - expected))),
            _ => Ok(header),
        }
    }

    fn own_checksum(&self) -> u64 {
        checksum(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, checksum)])
    }
}

/// The archive that follows the header.
#[derive(Archive, Serialize)]
pub struct Directory {
    pub parts: Vec<Part>,
    pub stages: Vec<StageEntry>,
}

/// A run of bytes: the archived rows of one column, or an archived [`Manifest`].
#[derive(Archive, Serialize)]
pub struct Part {
    /// From the first aligned byte after the directory.
    pub offset: u64,
    pub len: u64,
    pub checksum: u64,
}

/// A row of [`Directory::parts`].
pub type PartId = u32;

#[derive(Archive, Serialize)]
pub struct StageEntry {
    pub name: String,
    pub manifest: PartId,
}

/// The parts of one stage, and what is too small to be a part.
#[derive(Archive, Serialize)]
pub struct Manifest {
    pub strings: PoolEntry,
    /// In the order of [`Tables::RECORD_TAGS`].
    pub records: [PoolEntry; Tables::RECORD_TAGS.len()],
    /// For each page of constants, how deep each nests, so that a page can be checked without all that it leads to.
    pub const_depths: Vec<PartId>,
    pub symbols: PoolEntry,
    pub users: PoolEntry,
    pub notes: PoolEntry,
    pub order: PartId,
    pub chunks: Vec<[PartId; CHUNK_COLUMNS]>,
    /// The source file name, data layout, triple and module assembly, as words.
    pub header: [u32; 4],
    /// Each record is a name, then operands.
    pub named_metadata: PoolEntry,
    pub counters: Vec<(String, u64)>,
}

/// How many columns [`Chunk::visit`](ecsir_engine::Chunk::visit) shows. The first is `funcs`.
pub const CHUNK_COLUMNS: usize = 13;

#[derive(Archive, Serialize)]
pub struct PoolEntry {
    pub rows: u32,
    /// The bounds and the items of each page.
    pub pages: Vec<[PartId; 2]>,
}
