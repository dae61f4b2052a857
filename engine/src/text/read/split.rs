//! Cutting the text into segments that threads parse at once.

use std::ops::Range;

use super::cursor::{Cursor, is_name_byte};

/// Small enough that a segment's tables stay in cache, large enough that merging them costs little.
const SEGMENT_BYTES: usize = 1 << 19;

/// Ranges that cover `source[start..]`, each but the first starting at a line that looks like a top-level item.
///
/// That is a guess: such a line can lie inside a string or another item. The merger notices, because the segment
/// before then ends elsewhere, and parses that stretch again.
pub(super) fn segments(source: &[u8], mut start: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    loop {
        let end = next_item(source, start + SEGMENT_BYTES).unwrap_or(source.len());
        ranges.push(start..end);
        if end == source.len() {
            return ranges;
        }
        start = end;
    }
}

/// The number on the last line, where LLVM prints its last node, as far as the size of the text bears it out.
pub(super) fn likely_node_count(source: &[u8]) -> usize {
    const SHORT_NODE_BYTES: usize = 32;
    let last_line = memchr::memrchr(b'\n', source.trim_ascii_end()).unwrap_or(0);
    let cursor = Cursor::new(source, last_line);
    let number = cursor.digits_at(cursor.at + 1).filter(|_| cursor.peek() == b'!');
    number.map_or(0, |(number, _)| (number as usize).min(source.len() / SHORT_NODE_BYTES))
}

fn next_item(source: &[u8], from: usize) -> Option<usize> {
    memchr::memchr_iter(b'\n', source.get(from..)?).find_map(|newline| {
        let line = &source[from + newline + 1..];
        let indent = line.iter().position(|byte| !matches!(byte, b' ' | b'\t'))?;
        starts_item(&line[indent..]).then_some(from + newline + 1 + indent)
    })
}

fn starts_item(line: &[u8]) -> bool {
    match line {
        [b'@' | b'$', b'"', ..] => true,
        [b'@' | b'$' | b'!', rest @ ..] => {
            let name = rest.iter().take_while(|&&byte| is_name_byte(byte)).count();
            rest[name..].starts_with(b" =")
        }
        _ => line.starts_with(b"define ") || line.starts_with(b"declare "),
    }
}
