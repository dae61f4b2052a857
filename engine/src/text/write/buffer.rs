//! Bytes of output: numbers, escapes and names, without `fmt`.

/// Short text padded to a fixed size, so that appending it is a few moves rather than a call.
#[derive(Clone, Copy)]
pub(super) struct Padded<const N: usize> {
    bytes: [u8; N],
    len: u8,
}

impl<const N: usize> Padded<N> {
    pub const EMPTY: Self = Self { bytes: [0; N], len: 0 };

    /// This followed by `text`, which must fit.
    pub const fn and(mut self, text: &[u8]) -> Self {
        self.bytes.split_at_mut(self.len as usize).1.split_at_mut(text.len()).0.copy_from_slice(text);
        self.len += text.len() as u8;
        self
    }
}

const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

#[derive(Default)]
pub(super) struct Buffer(pub Vec<u8>);

impl Buffer {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    #[inline(always)]
    pub fn str(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    #[inline(always)]
    pub fn padded<const N: usize>(&mut self, text: &Padded<N>) {
        self.prefix_of(&text.bytes, text.len.into());
    }

    #[inline(always)]
    fn prefix_of<const N: usize>(&mut self, bytes: &[u8; N], len: usize) {
        let end = self.len() + len;
        self.bytes(bytes);
        self.0.truncate(end);
    }

    #[inline(always)]
    pub fn unsigned(&mut self, number: u64) {
        if number >= 100_000_000 {
            return self.long_unsigned(number);
        }
        // Splits the number into halves, pairs and digits within one register, first digit in the lowest byte.
        let halves = (number / 10_000) | ((number % 10_000) << 32);
        let hundreds = ((halves * 10_486) >> 20) & 0x7f_0000_007f;
        let pairs = hundreds | ((halves - 100 * hundreds) << 16);
        let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
        let digits = tens | ((pairs - 10 * tens) << 8);
        let leading_zeros = (digits | (1 << 56)).trailing_zeros() / 8;
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * leading_zeros);
        self.prefix_of(&text.to_le_bytes(), 8 - leading_zeros as usize);
    }

    #[inline(never)]
    fn long_unsigned(&mut self, number: u64) {
        self.str(itoa::Buffer::new().format(number));
    }

    pub fn signed(&mut self, number: i64) {
        if number < 0 {
            self.byte(b'-');
        }
        self.unsigned(number.unsigned_abs());
    }

    /// The lowest `digits` hexadecimal digits of `number`.
    pub fn hex(&mut self, number: u64, digits: u32) {
        self.0.extend((0..digits).rev().map(|digit| HEX_DIGITS[(number >> (4 * digit)) as usize & 0xf]));
    }

    pub fn escape(&mut self, byte: u8) {
        self.byte(b'\\');
        self.hex(byte.into(), 2);
    }

    /// `text` in double quotes, with escapes.
    pub fn quoted(&mut self, text: &[u8]) {
        let is_literal = |byte: u8| (byte.wrapping_sub(b' ') < 95) & (byte != b'"') & (byte != b'\\');
        self.byte(b'"');
        if all(text, is_literal) {
            self.bytes(text);
        } else {
            for &byte in text {
                match byte {
                    _ if is_literal(byte) => self.byte(byte),
                    b'\\' => self.str("\\\\"),
                    _ => self.escape(byte),
                }
            }
        }
        self.byte(b'"');
    }

    /// The name of a value, type or comdat, in quotes if it needs them.
    pub fn name(&mut self, name: &[u8]) {
        let is_bare = |byte: u8| {
            ((byte | 0x20).wrapping_sub(b'a') < 26)
                | (byte.wrapping_sub(b'0') < 10)
                | (byte.wrapping_sub(b'-') < 2)
                | (byte == b'_')
        };
        if name.first().is_some_and(|first| !first.is_ascii_digit()) && all(name, is_bare) {
            self.bytes(name);
        } else {
            self.quoted(name);
        }
    }

    /// The name of named metadata or of an attachment's kind, which has escapes but never quotes.
    pub fn metadata_name(&mut self, name: &[u8]) {
        for (index, &byte) in name.iter().enumerate() {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'-' | b'$' | b'.' | b'_' => self.byte(byte),
                b'0'..=b'9' if index > 0 => self.byte(byte),
                _ => self.escape(byte),
            }
        }
    }
}

/// Whether every byte passes. Blocks are tested without branches, which lets the compiler use vector instructions.
#[inline(always)]
fn all(text: &[u8], passes: impl Fn(u8) -> bool + Copy) -> bool {
    let Some(last) = text.last_chunk::<16>() else { return text.iter().all(|&byte| passes(byte)) };
    let mut lanes = last.map(|byte| u8::from(!passes(byte)));
    for block in text.as_chunks::<16>().0 {
        for (failed, &byte) in lanes.iter_mut().zip(block) {
            *failed |= u8::from(!passes(byte));
        }
    }
    lanes == [0; 16]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(print: impl FnOnce(&mut Buffer)) -> String {
        let mut buffer = Buffer::default();
        print(&mut buffer);
        String::from_utf8(buffer.0).unwrap()
    }

    #[test]
    fn numbers_match_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        let edges = (0..19).flat_map(|power| [10i64.pow(power) - 1, 10i64.pow(power)]).chain([i64::MIN, i64::MAX]);
        for number in edges.chain((0..20_000).map(|_| random.i64(..) >> random.u32(..64))) {
            assert_eq!(printed(|out| out.signed(number)), number.to_string());
        }
    }

    #[test]
    fn names_are_quoted_only_when_they_must_be() {
        assert_eq!(printed(|out| out.name(b"a-Z._9")), "a-Z._9");
        assert_eq!(printed(|out| out.name(b"9a")), r#""9a""#);
        assert_eq!(printed(|out| out.name(b"sixteen_bytes_ok$")), r#""sixteen_bytes_ok$""#);
        assert_eq!(printed(|out| out.name(b"\x1b\"\\\xff")), r#""\1B\22\\\FF""#);
    }
}
