//! A writer that hands on whole lines.

use std::io::{self, Write};

/// Calls `each` with every line written, without its newline.
pub struct Lines<F> {
    each: F,
    unfinished: Vec<u8>,
}

impl<F: FnMut(&[u8])> Lines<F> {
    pub fn new(each: F) -> Self {
        Self { each, unfinished: Vec::new() }
    }
}

impl<F: FnMut(&[u8])> Write for Lines<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            if self.unfinished.is_empty() {
                (self.each)(&bytes[start..end]);
            } else {
                self.unfinished.extend_from_slice(&bytes[start..end]);
                (self.each)(&std::mem::take(&mut self.unfinished));
            }
            start = end + 1;
        }
        self.unfinished.extend_from_slice(&bytes[start..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
