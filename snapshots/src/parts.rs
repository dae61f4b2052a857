//! The parts of an open file, each handed out only after its checksum.

use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Pod;
use bytes::Bytes;
use ecsir_engine::store::{Column, Page};
use rayon::prelude::*;
use rkyv::rend::u32_le;

use crate::check::{Check, ensure};
use crate::format::{ALIGN, ArchivedPart, checksum};

/// Where one part is. Opening has checked that this lies within the file.
struct Extent {
    start: usize,
    len: usize,
    checksum: u64,
    is_checked: AtomicBool,
}

pub struct Parts {
    file: Bytes,
    extents: Vec<Extent>,
}

impl Parts {
    /// `directory_end` is where the padding before the first part starts. The parts must fill the rest of the file.
    pub fn new(file: Bytes, directory_end: usize, parts: &[ArchivedPart]) -> Check<Self> {
        let base = directory_end.next_multiple_of(ALIGN);
        ensure(file.get(directory_end..base).is_some_and(is_zero), "is followed by bytes that are not zero")?;
        let (mut extents, mut start) = (Vec::with_capacity(parts.len()), base);
        for part in parts {
            ensure(part.offset == (start - base) as u64, "leaves a gap or an overlap between parts")?;
            let len = usize::try_from(part.len.to_native()).unwrap_or(usize::MAX);
            ensure(len <= file.len().saturating_sub(start), "puts a part outside the file")?;
            extents.push(Extent { start, len, checksum: part.checksum.to_native(), is_checked: false.into() });
            start = (start + len).next_multiple_of(ALIGN);
        }
        ensure(start == file.len(), "does not account for the whole file")?;
        Ok(Self { file, extents })
    }

    /// A part's length, which takes no look at the part.
    pub fn len_of(&self, part: u32_le) -> Check<usize> {
        Ok(self.extent(part)?.len)
    }

    pub fn bytes(&self, part: u32_le) -> Check<Bytes> {
        let extent = self.extent(part)?;
        ensure(self.is_intact(extent), "fails its checksum")?;
        Ok(self.file.slice(extent.start..extent.start + extent.len))
    }

    pub fn column<T: Pod>(&self, part: u32_le) -> Check<Column<T>> {
        Column::mapped(self.bytes(part)?).ok_or("is not a whole number of rows")
    }

    /// A page whose bounds divide its items into exactly `rows` records.
    pub fn page<T: Pod>(&self, [bounds, items]: [u32_le; 2], rows: usize) -> Check<Page<T>> {
        let page = Page { bounds: self.column(bounds)?, items: self.column::<T>(items)? };
        ensure(page.bounds.len() == rows + 1, "has the wrong number of rows")?;
        let covers = page.bounds[0] == 0 && page.bounds[rows].to_native() as usize == page.items.len();
        ensure(covers && page.bounds.is_sorted(), "has rows that overlap or lie outside it")?;
        Ok(page)
    }

    /// The file offset of the first part that fails its checksum.
    pub fn first_damaged(&self) -> Option<usize> {
        self.extents.par_iter().find_first(|extent| !self.is_intact(extent)).map(|extent| extent.start)
    }

    fn extent(&self, part: u32_le) -> Check<&Extent> {
        self.extents.get(part.to_native() as usize).ok_or("is not in the directory")
    }

    fn is_intact(&self, extent: &Extent) -> bool {
        if extent.is_checked.load(Ordering::Relaxed) {
            return true;
        }
        let padded = &self.file[extent.start..][..extent.len.next_multiple_of(ALIGN)];
        let (bytes, padding) = padded.split_at(extent.len);
        let is_intact = checksum(bytes) == extent.checksum && is_zero(padding);
        extent.is_checked.store(is_intact, Ordering::Relaxed);
        is_intact
    }
}

fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}
