//! Reading blocks and records. Every count is checked against the bits that are left before anything is allocated.

use super::*;

/// What is wrong with the bits just read.
pub(in crate::bitcode) type Fault = &'static str;

const CUT_SHORT: Fault = "the data ends in the middle of a block";

#[derive(Clone)]
pub(in crate::bitcode) struct Reader<'a> {
    bytes: &'a [u8],
    /// In bits. Past the end, reads give zeros, and the next entry is a fault.
    pub at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    pub fn bits_left(&self) -> usize {
        (self.bytes.len() * 8).saturating_sub(self.at)
    }

    /// At least the next 56 bits.
    #[inline(always)]
    fn window(&self) -> u64 {
        let start = self.at / 8;
        let word = match self.bytes.get(start..start + 8).and_then(|bytes| bytes.first_chunk()) {
            Some(bytes) => u64::from_le_bytes(*bytes),
            None => self.bytes.iter().skip(start).rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.at % 8)
    }

    /// Up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.window() & ((1 << width) - 1);
        self.at += width as usize;
        value
    }

    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)).unbounded_shl(shift);
            if chunk & more == 0 {
                return value;
            }
            shift = shift.saturating_add(width - 1);
        }
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }

    /// A count of things that take at least a bit each.
    #[inline]
    fn count(&mut self) -> Result<usize, Fault> {
        let count = self.vbr(6);
        if count <= self.bits_left() as u64 { Ok(count as usize) } else { Err(CUT_SHORT) }
    }

    #[inline(always)]
    fn scalar(&mut self, encoding: Encoding) -> u64 {
        match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Vbr(width) => self.vbr(width),
            _ => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    /// The width of a block's entry ids and the bit at which it ends, just after [`Entry::Block`].
    fn block_header(&mut self) -> Result<(u32, usize), Fault> {
        let width = self.vbr(4);
        self.align();
        let len = self.fixed(32) as usize * 32;
        match width {
            _ if len > self.bits_left() => Err("the data ends before the block that starts here does"),
            2..=32 => Ok((width as u32, self.at + len)),
            _ => Err("a block has an impossible id width"),
        }
    }

    /// Steps over the block just announced.
    pub fn skip_block(&mut self) -> Result<(), Fault> {
        self.at = self.block_header()?.1;
        Ok(())
    }

    fn abbreviation(&mut self) -> Result<Vec<Encoding>, Fault> {
        const MALFORMED: Fault = "an abbreviation is malformed";
        let count = self.vbr(5);
        if !(1..=1024).contains(&count) {
            return Err(MALFORMED);
        }
        let encodings = (0..count).map(|_| {
            Ok(match if self.fixed(1) == 1 { 0 } else { self.fixed(3) + 1 } {
                0 => Encoding::Literal(self.vbr(8)),
                kind @ (2 | 3) => match (kind, self.vbr(5)) {
                    (_, 0) => Encoding::Literal(0),
                    (2, width @ ..=32) => Encoding::Fixed(width as u32),
                    (3, width @ 2..=32) => Encoding::Vbr(width as u32),
                    _ => return Err(MALFORMED),
                },
                4 => Encoding::Array,
                5 => Encoding::Char6,
                6 => Encoding::Blob,
                _ => return Err(MALFORMED),
            })
        });
        let encodings = encodings.collect::<Result<Vec<_>, _>>()?;
        let scalars = match encodings[..] {
            [ref scalars @ .., Encoding::Array, Encoding::Fixed(_) | Encoding::Vbr(_) | Encoding::Char6]
            | [ref scalars @ .., Encoding::Blob] => scalars,
            ref scalars => scalars,
        };
        let is_sound =
            !scalars.is_empty() && !scalars.iter().any(|encoding| matches!(encoding, Encoding::Array | Encoding::Blob));
        if is_sound { Ok(encodings) } else { Err(MALFORMED) }
    }
}

/// The abbreviations that every block of some kind starts with.
#[derive(Default)]
pub(in crate::bitcode) struct BlockInfo(ahash::AHashMap<u64, Vec<Vec<Encoding>>>);

impl BlockInfo {
    /// Reads the block just announced.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, Fault> {
        let (mut info, none) = (Self::default(), Self::default());
        let (mut block, mut operands, mut described) = (none.enter(reader, 0)?, Vec::new(), 0);
        loop {
            let entry = block.next(reader, &mut operands)?;
            info.0.entry(described).or_default().append(&mut block.own);
            match entry {
                Entry::End => return Ok(info),
                Entry::Block(_) => reader.skip_block()?,
                Entry::Record(1) => described = *operands.first().ok_or("block info names no block")?,
                Entry::Record(_) => {}
            }
        }
    }

    /// Starts on the block just announced.
    pub fn enter<'a>(&self, reader: &mut Reader<'a>, id: u64) -> Result<BlockReader<'a, '_>, Fault> {
        let (width, end) = reader.block_header()?;
        Ok(BlockReader {
            width,
            end,
            inherited: self.0.get(&id).map_or(&[], Vec::as_slice),
            own: Vec::new(),
            blob: &[],
        })
    }

    /// Reads the block just announced, showing `record` each code with its operands and blob. Inner blocks are skipped.
    #[inline]
    pub fn records<'a>(
        &self,
        reader: &mut Reader<'a>,
        id: u64,
        mut record: impl FnMut(u64, &[u64], &'a [u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (mut block, mut operands) = (self.enter(reader, id)?, Vec::with_capacity(64));
        loop {
            match block.next(reader, &mut operands)? {
                Entry::End => return Ok(()),
                Entry::Block(_) => reader.skip_block()?,
                Entry::Record(code) => record(code, &operands, block.blob)?,
            }
        }
    }
}

pub(in crate::bitcode) enum Entry {
    End,
    /// The id of an inner block, which must be entered or skipped.
    Block(u64),
    Record(u64),
}

pub(in crate::bitcode) struct BlockReader<'a, 'i> {
    width: u32,
    end: usize,
    inherited: &'i [Vec<Encoding>],
    own: Vec<Vec<Encoding>>,
    /// Of the last record that had one.
    blob: &'a [u8],
}

impl<'a> BlockReader<'a, '_> {
    /// The level outside all blocks.
    pub fn outermost() -> Self {
        Self { width: 2, end: usize::MAX, inherited: &[], own: Vec::new(), blob: &[] }
    }

    /// The next entry. A record's operands replace those in `operands`.
    #[inline]
    pub fn next(&mut self, reader: &mut Reader<'a>, operands: &mut Vec<u64>) -> Result<Entry, Fault> {
        operands.clear();
        loop {
            if reader.at >= self.end {
                return Err("a record runs past the end of its block");
            }
            match reader.fixed(self.width) {
                END_BLOCK => {
                    reader.align();
                    return if reader.at == self.end {
                        Ok(Entry::End)
                    } else {
                        Err("a block ends before its stated length")
                    };
                }
                ENTER_BLOCK => return Ok(Entry::Block(reader.vbr(8))),
                DEFINE_ABBREVIATION => self.own.push(reader.abbreviation()?),
                UNABBREVIATED => {
                    let (code, count) = (reader.vbr(6), reader.count()?);
                    operands.extend((0..count).map(|_| reader.vbr(6)));
                    return Ok(Entry::Record(code));
                }
                id => return self.abbreviated(reader, (id - FIRST_ABBREVIATION) as usize, operands).map(Entry::Record),
            }
        }
    }

    #[inline(always)]
    fn abbreviated(&mut self, reader: &mut Reader<'a>, index: usize, operands: &mut Vec<u64>) -> Result<u64, Fault> {
        let encodings = self.inherited.get(index).or_else(|| self.own.get(index - self.inherited.len()));
        let encodings = encodings.ok_or("a record uses an abbreviation that is not defined")?;
        let code = reader.scalar(encodings[0]);
        for &encoding in &encodings[1..] {
            match encoding {
                Encoding::Array => {
                    let (count, element) = (reader.count()?, encodings[encodings.len() - 1]);
                    operands.extend((0..count).map(|_| reader.scalar(element)));
                    break;
                }
                Encoding::Blob => {
                    let len = reader.count()?;
                    reader.align();
                    self.blob = reader.bytes.get(reader.at / 8..reader.at / 8 + len).ok_or(CUT_SHORT)?;
                    reader.at += len * 8;
                    reader.align();
                }
                _ => operands.push(reader.scalar(encoding)),
            }
        }
        Ok(code)
    }
}
