//! The bitcode reader. The module's own blocks are read in order; function blocks, whose lengths are stated, are then
//! decoded in parallel.

mod attributes;
mod body;
mod calls;
mod constants;
mod instructions;
mod layout;
mod metadata;
mod module;
mod scope;
mod types;

use super::codes::{ENTRY, MAGIC, block, identification};
use super::stream::{BlockInfo, BlockReader, Entry, Fault, Reader};
use crate::Module;

/// Why some bitcode cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} (at byte {offset} of bitcode written by {producer})")]
pub struct BitcodeError {
    pub offset: usize,
    /// As the file states it, such as `LLVM22.1.0`, with unprintable bytes escaped.
    pub producer: String,
    pub cause: &'static str,
}

const WRAPPER_MAGIC: [u8; 4] = 0x0b17_c0de_u32.to_le_bytes();
const OLDEST_LLVM: u32 = 15;
const NEWEST_LLVM: u32 = 22;

/// Whether `bytes` start as bitcode does, with the wrapper header or without.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&WRAPPER_MAGIC)
}

/// Reads a module. It is not verified.
pub fn read(bytes: &[u8]) -> Result<Module, BitcodeError> {
    let (start, stream) = unwrap(bytes);
    let (mut reader, mut producer) = (Reader::new(stream, 32), Vec::new());
    let result = if stream.starts_with(&MAGIC) {
        read_stream(&mut reader, &mut producer)
    } else {
        Err("the magic number is wrong")
    };
    result.map_err(|cause| BitcodeError {
        offset: (start + reader.at / 8).min(bytes.len()),
        producer: if producer.is_empty() { "an unknown producer".into() } else { producer.escape_ascii().to_string() },
        cause,
    })
}

/// The stream inside the wrapper that Apple's targets use, with its offset.
fn unwrap(bytes: &[u8]) -> (usize, &[u8]) {
    match bytes.as_chunks().0 {
        [WRAPPER_MAGIC, _, start, len, ..] => {
            let [start, len] = [start, len].map(|field| u32::from_le_bytes(*field) as usize);
            let rest = bytes.get(start..).unwrap_or_default();
            (start, &rest[..len.min(rest.len())])
        }
        _ => (0, bytes),
    }
}

/// On a fault, `reader` is left where it was found.
fn read_stream(reader: &mut Reader<'_>, producer: &mut Vec<u8>) -> Result<Module, Fault> {
    let (mut outermost, plain) = (BlockReader::outermost(), BlockInfo::default());
    let (mut module_at, mut strings) = (None, None);
    // Archivers may pad the end.
    while reader.bits_left() > 64 {
        match outermost.next(reader, &mut Vec::new())? {
            Entry::Block(id @ block::IDENTIFICATION) => plain.records(reader, id, |code, operands, _| {
                match (code, operands) {
                    (identification::PRODUCER, _) => *producer = scope::bytes_of(&operands[..operands.len().min(100)]),
                    (identification::EPOCH, [(1..), ..]) => return Err("its epoch is newer than LLVM 22's"),
                    _ => {}
                }
                Ok(())
            })?,
            Entry::Block(id @ block::STRINGS) => plain.records(reader, id, |code, _, blob| {
                strings = strings.or((code == ENTRY).then_some(blob));
                Ok(())
            })?,
            Entry::Block(id) => {
                if id == block::MODULE && module_at.replace(reader.at).is_some() {
                    return Err("the file holds several modules; split it with llvm-modextract");
                }
                reader.skip_block()?;
            }
            _ => return Err("a record stands outside all blocks"),
        }
    }
    let major = producer.strip_prefix(b"LLVM").and_then(|version| version.split(|&byte| byte == b'.').next());
    match major.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()) {
        Some(..OLDEST_LLVM) => return Err("it is older than LLVM 15; pass it through a newer opt first"),
        Some(major) if major > NEWEST_LLVM => return Err("it is newer than LLVM 22"),
        _ => {}
    }
    let (module_at, strings) = module_at.zip(strings).ok_or("the module or its string table is missing")?;
    reader.at = module_at;
    module::read(reader, strings)
}
