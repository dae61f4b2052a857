//! Writing blocks and records.

use super::*;

/// Bits being written. Threads each fill one, and [`Writer::append`] joins them.
#[derive(Default)]
pub(in crate::bitcode) struct Writer {
    bytes: Vec<u8>,
    pending: u64,
    /// Below 32.
    pending_bits: u32,
}

/// The width of entry ids in every block.
const ID_WIDTH: u32 = 5;

impl Writer {
    /// Up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(value >> width == 0);
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    #[inline(always)]
    pub fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }

    /// Adds `other`'s bits and empties it. It may hold blocks or blobs only if this is at a multiple of 32 bits.
    pub fn append(&mut self, other: &mut Self) {
        if self.pending_bits == 0 {
            self.bytes.extend_from_slice(&other.bytes);
        } else {
            other.bytes.as_chunks().0.iter().for_each(|word| self.fixed(u32::from_le_bytes(*word).into(), 32));
        }
        self.fixed(other.pending, other.pending_bits);
        other.bytes.clear();
        (other.pending, other.pending_bits) = (0, 0);
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty() && self.pending_bits == 0
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }

    /// A block outside all others.
    pub fn outer_block(&mut self, id: u64, contents: impl FnOnce(&mut Self)) {
        self.block_within(2, id, contents);
    }

    /// A block. It ends at a multiple of 32 bits.
    pub fn block(&mut self, id: u64, contents: impl FnOnce(&mut Self)) {
        self.block_within(ID_WIDTH, id, contents);
    }

    fn block_within(&mut self, outer_width: u32, id: u64, contents: impl FnOnce(&mut Self)) {
        self.fixed(ENTER_BLOCK, outer_width);
        self.vbr(id, 8);
        self.vbr(ID_WIDTH.into(), 4);
        self.align();
        self.fixed(0, 32);
        let start = self.bytes.len();
        contents(self);
        self.fixed(END_BLOCK, ID_WIDTH);
        self.align();
        let words = u32::try_from((self.bytes.len() - start) / 4).expect("bitcode holds at most 16 GiB in a block");
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    #[inline]
    pub fn record(&mut self, code: u64, operands: &[u64]) {
        self.fixed(UNABBREVIATED, ID_WIDTH);
        self.vbr(code, 6);
        self.vbr(operands.len() as u64, 6);
        operands.iter().for_each(|&operand| self.vbr(operand, 6));
    }

    /// A record of some numbers and then the bytes of a text.
    pub fn text_record(&mut self, code: u64, numbers: &[u64], text: &[u8]) {
        let operands: Vec<u64> = numbers.iter().copied().chain(text.iter().map(|&byte| byte.into())).collect();
        self.record(code, &operands);
    }

    pub fn define(&mut self, encodings: &[Encoding]) {
        self.fixed(DEFINE_ABBREVIATION, ID_WIDTH);
        self.vbr(encodings.len() as u64, 5);
        for &encoding in encodings {
            let (kind, width) = match encoding {
                Encoding::Literal(value) => {
                    self.fixed(1, 1);
                    self.vbr(value, 8);
                    continue;
                }
                Encoding::Fixed(width) => (1, Some(width)),
                Encoding::Vbr(width) => (2, Some(width)),
                Encoding::Array => (3, None),
                Encoding::Char6 => (4, None),
                Encoding::Blob => (5, None),
            };
            self.fixed(kind << 1, 4);
            width.into_iter().for_each(|width| self.vbr(width.into(), 5));
        }
    }

    /// A record in the block's abbreviation `index`, which is `encodings` and starts with the code as a literal.
    /// `operands` fill its scalars, and `text` its array or blob.
    #[inline]
    pub fn abbreviated(&mut self, index: usize, encodings: &[Encoding], operands: &[u64], text: &[u8]) {
        self.fixed(FIRST_ABBREVIATION + index as u64, ID_WIDTH);
        for (&encoding, &operand) in encodings[1..].iter().zip(operands) {
            match encoding {
                Encoding::Fixed(width) => self.fixed(operand, width),
                Encoding::Vbr(width) => self.vbr(operand, width),
                _ => debug_assert_eq!(encoding, Encoding::Literal(operand)),
            }
        }
        let tail = &encodings[1 + operands.len()..];
        if !tail.is_empty() {
            self.vbr(text.len() as u64, 6);
        }
        match tail {
            [Encoding::Array, Encoding::Char6] => {
                text.iter().for_each(|&byte| self.fixed(CHAR6_CODES[byte as usize].into(), 6))
            }
            [Encoding::Array, Encoding::Fixed(width)] => text.iter().for_each(|&byte| self.fixed(byte.into(), *width)),
            [Encoding::Blob] => {
                self.align();
                self.bytes.extend_from_slice(text);
                self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
            }
            _ => {}
        }
    }

    pub fn is_char6(text: &[u8]) -> bool {
        text.iter().all(|&byte| CHAR6_CODES[byte as usize] != u8::MAX)
    }
}

static CHAR6_CODES: [u8; 256] = {
    let (mut codes, mut code) = ([u8::MAX; 256], 0);
    while code < CHAR6.len() {
        codes[CHAR6[code] as usize] = code as u8;
        code += 1;
    }
    codes
};
