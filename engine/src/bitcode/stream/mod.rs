//! The bitstream container: nested blocks of records, which abbreviations pack.

mod reader;
mod writer;

pub(super) use reader::{BlockInfo, BlockReader, Entry, Fault, Reader};
pub(super) use writer::Writer;

/// How an abbreviation stores one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Literal(u64),
    Fixed(u32),
    /// Chunks of this many bits, of which the highest says that more follow.
    Vbr(u32),
    /// A count, then that many of the next encoding, which ends the record.
    Array,
    Char6,
    Blob,
}

pub(super) const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// A signed number with its sign in the lowest bit.
pub(super) fn fold_sign(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

pub(super) fn unfold_sign(folded: u64) -> i64 {
    match folded {
        1 => i64::MIN,
        _ if folded & 1 == 0 => (folded >> 1) as i64,
        _ => -((folded >> 1) as i64),
    }
}
