//! The bitcode writer. Constants and nodes all go in the module's own blocks, so function blocks depend on nothing
//! but the numbering and are encoded in parallel.

mod attributes;
mod body;
mod constants;
mod instructions;
mod metadata;
mod module;
mod numbering;
mod types;

use std::io::{self, Write};

use self::numbering::Numbering;
use super::codes::{ENTRY, MAGIC, block, identification};
use super::stream::{Encoding, Writer};
use crate::Module;

/// Writes a verified module as bitcode that LLVM 22 reads.
pub fn write(module: &Module, out: &mut impl Write) -> io::Result<()> {
    let numbering = attributes::check(&module.tables).and_then(|()| Numbering::new(module));
    let numbering = numbering.map_err(|cause| io::Error::new(io::ErrorKind::InvalidInput, cause))?;
    let (mut stream, mut strings) = (Writer::default(), Vec::new());
    stream.fixed(u32::from_le_bytes(MAGIC).into(), 32);
    stream.outer_block(block::IDENTIFICATION, |stream| {
        stream.text_record(identification::PRODUCER, &[], concat!("ecsir", env!("CARGO_PKG_VERSION")).as_bytes());
        stream.record(identification::EPOCH, &[0]);
    });
    stream.outer_block(block::MODULE, |stream| module::write(stream, module, &numbering, &mut strings));
    stream.outer_block(block::STRINGS, |stream| {
        const BLOB: [Encoding; 2] = [Encoding::Literal(ENTRY), Encoding::Blob];
        stream.define(&BLOB);
        stream.abbreviated(0, &BLOB, &[], &strings);
    });
    out.write_all(&stream.into_bytes())
}
