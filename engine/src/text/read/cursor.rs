//! Tokens, read straight from the bytes. Between calls the cursor rests on the first byte of a token.

use std::borrow::Cow;

use super::ReadError;

/// A failure whose [`ReadError`] the cursor holds. Keeping it out of results keeps them in registers.
pub(super) struct Failed;

pub(super) type Parsed<T> = Result<T, Failed>;

/// What follows `%`, `@` or `$`, or stands before a label's colon.
pub(super) enum Ident<'s> {
    Number(u32),
    Name(Cow<'s, [u8]>),
}

pub(super) struct Cursor<'s> {
    pub source: &'s [u8],
    pub at: usize,
    pub error: Option<ReadError>,
}

const BLANK: u8 = 1;
const NAME: u8 = 2;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\n' | b'\r' | 0 | b';' | b'/' => BLANK,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-' => NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// What [`Cursor::peek`] gives at the end of the text. It starts no token.
const END: u8 = 0xff;

#[inline(always)]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    CLASSES[byte as usize] == NAME
}

impl<'s> Cursor<'s> {
    pub fn new(source: &'s [u8], at: usize) -> Self {
        let mut cursor = Self { source, at, error: None };
        cursor.advance(0);
        cursor
    }

    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(END)
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub fn at_end(&self) -> bool {
        self.at >= self.source.len()
    }

    /// The next `N` bytes, if there are that many.
    #[inline(always)]
    pub fn ahead<const N: usize>(&self) -> Option<&'s [u8; N]> {
        self.source.get(self.at..self.at + N)?.first_chunk()
    }

    #[inline(always)]
    pub fn looking_at<const N: usize>(&self, text: &[u8; N]) -> bool {
        self.ahead() == Some(text)
    }

    /// Steps over `count` bytes, then over blanks and comments.
    #[inline(always)]
    pub fn advance(&mut self, count: usize) {
        let mut at = self.at + count;
        at += usize::from(self.byte(at) == b' ');
        self.at = at;
        if CLASSES[self.byte(at) as usize] == BLANK {
            self.skip_blanks();
        }
    }

    fn skip_blanks(&mut self) {
        let mut at = self.at;
        loop {
            match self.byte(at) {
                b'\n' => at += if self.source.get(at + 1..at + 3) == Some(b"  ") { 3 } else { 1 },
                b' ' if self.source.get(at..at + 8) == Some(b"        ") => at += 8,
                b' ' | b'\t' | b'\r' | 0 => at += 1,
                b';' => {
                    at = memchr::memchr2(b'\n', b'\r', &self.source[at..]).map_or(self.source.len(), |end| at + end)
                }
                b'/' if self.byte(at + 1) == b'*' => match memchr::memmem::find(&self.source[at + 2..], b"*/") {
                    Some(end) => at += end + 4,
                    None => break,
                },
                _ => break,
            }
        }
        self.at = at;
    }

    #[inline(always)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, punctuation: u8) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_quoted(&[punctuation])) }
    }

    /// Takes exactly these bytes, which must end at the end of a token or in a blank.
    #[inline(always)]
    pub fn eat_exactly<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        let found = self.looking_at(text);
        if found {
            self.advance(N);
        }
        found
    }

    #[inline(always)]
    pub fn at_keyword<const N: usize>(&self, keyword: &[u8; N]) -> bool {
        self.looking_at(keyword) && !is_name_byte(self.byte(self.at + N))
    }

    #[inline(always)]
    pub fn eat_keyword<const N: usize>(&mut self, keyword: &[u8; N]) -> bool {
        self.at_keyword(keyword) && self.eat_exactly(keyword)
    }

    #[inline(always)]
    pub fn expect_keyword<const N: usize>(&mut self, keyword: &[u8; N]) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected_quoted(keyword)) }
    }

    /// Takes a comma and `keyword`, or nothing.
    #[inline(always)]
    pub fn eat_comma_keyword<const N: usize>(&mut self, keyword: &[u8; N]) -> bool {
        let start = self.at;
        let found = self.eat(b',') && self.eat_keyword(keyword);
        if !found {
            self.at = start;
        }
        found
    }

    /// Takes a comma, unless an attachment follows it.
    #[inline(always)]
    pub fn eat_operand_comma(&mut self) -> bool {
        let start = self.at;
        let found = self.eat(b',') && self.peek() != b'!';
        if !found {
            self.at = start;
        }
        found
    }

    /// The run of name bytes that starts at `start`.
    #[inline(always)]
    pub fn word_at(&self, start: usize) -> &'s [u8] {
        let rest = self.source.get(start..).unwrap_or_default();
        &rest[..rest.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(rest.len())]
    }

    #[inline(always)]
    pub fn word(&self) -> &'s [u8] {
        self.word_at(self.at)
    }

    /// Takes the next word if `lookup` knows it.
    #[inline(always)]
    pub fn eat_word<T>(&mut self, lookup: impl FnOnce(&'s [u8]) -> Option<T>) -> Option<T> {
        let word = self.word();
        let found = if word.is_empty() { None } else { lookup(word) }?;
        self.advance(word.len());
        Some(found)
    }

    #[inline(always)]
    pub fn expect_word<T>(&mut self, what: &str, lookup: impl FnOnce(&'s [u8]) -> Option<T>) -> Parsed<T> {
        self.eat_word(lookup).ok_or_else(|| self.expected(what))
    }

    /// The value and length of the digits at `start`; `None` if there are none or they overflow.
    #[inline(always)]
    pub fn digits_at(&self, start: usize) -> Option<(u64, usize)> {
        if let Some(bytes) = self.source.get(start..start + 8).and_then(|bytes| bytes.first_chunk()) {
            // Up to seven digits at once, without a branch on their count.
            let lanes = u64::from_le_bytes(*bytes) ^ 0x3030_3030_3030_3030;
            let others = (lanes.wrapping_add(0x7676_7676_7676_7676) | lanes) & 0x8080_8080_8080_8080;
            let len = others.trailing_zeros() as usize / 8;
            if (1..8).contains(&len) {
                let lanes = lanes << (64 - 8 * len);
                let pairs = (lanes.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
                let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
                return Some((quads.wrapping_mul(10_000 << 32 | 1) >> 32, len));
            }
        }
        self.long_digits_at(start)
    }

    fn long_digits_at(&self, start: usize) -> Option<(u64, usize)> {
        let (mut value, mut len) = (0_u64, 0);
        while let digit @ b'0'..=b'9' = self.byte(start + len) {
            value = value.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
            len += 1;
        }
        (len > 0).then_some((value, len))
    }

    /// A number from 0 to `max`, after `skip` bytes.
    #[inline(always)]
    pub fn number_after(&mut self, skip: usize, max: u64) -> Parsed<u64> {
        match self.digits_at(self.at + skip) {
            Some((value, len)) if value <= max => {
                self.advance(skip + len);
                Ok(value)
            }
            _ => self.unusual_number(skip, max),
        }
    }

    #[cold]
    fn unusual_number(&mut self, skip: usize, max: u64) -> Parsed<u64> {
        let hex = |word: &[u8]| u64::from_str_radix(str::from_utf8(word.strip_prefix(b"u0x")?).ok()?, 16).ok();
        let found = if skip == 0 { self.eat_word(|word| hex(word).filter(|&value| value <= max)) } else { None };
        found.ok_or_else(|| self.expected(&format!("a number from 0 to {max}")))
    }

    #[inline(always)]
    pub fn number(&mut self, max: u64) -> Parsed<u64> {
        self.number_after(0, max)
    }

    pub fn signed_number(&mut self) -> Parsed<i64> {
        self.expect_word("a number that fits 64 bits", |word| str::from_utf8(word).ok()?.parse().ok())
    }

    /// Reads what `inside` reads, between parentheses.
    #[inline(always)]
    pub fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(b'(')?;
        let value = inside(self)?;
        self.expect(b')')?;
        Ok(value)
    }

    /// A quoted string, without its escapes.
    #[inline]
    pub fn string(&mut self) -> Parsed<Cow<'s, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let rest = &self.source[self.at + 1..];
        let first = memchr::memchr2(b'"', b'\\', rest);
        let Some(end) =
            first.and_then(|first| if rest[first] == b'"' { Some(first) } else { memchr::memchr(b'"', rest) })
        else {
            return Err(self.fail(self.at, "this string is never closed"));
        };
        self.advance(end + 2);
        Ok(if first == Some(end) { rest[..end].into() } else { unescape(&rest[..end]).into() })
    }

    /// The identifier after the sigil that the cursor is on.
    #[inline(always)]
    pub fn ident(&mut self) -> Parsed<Ident<'s>> {
        match self.byte(self.at + 1) {
            b'0'..=b'9' if self.peek() != b'$' => Ok(Ident::Number(self.number_after(1, u32::MAX.into())? as u32)),
            b'"' => {
                self.at += 1;
                self.quoted_name().map(Ident::Name)
            }
            byte if is_name_byte(byte) => {
                let name = self.word_at(self.at + 1);
                self.advance(1 + name.len());
                Ok(Ident::Name(name.into()))
            }
            _ => Err(self.expected("a name or a number")),
        }
    }

    pub fn quoted_name(&mut self) -> Parsed<Cow<'s, [u8]>> {
        let start = self.at;
        match self.string()? {
            name if memchr::memchr(0, &name).is_some() => Err(self.fail(start, "a name cannot hold a zero byte")),
            name => Ok(name),
        }
    }

    /// The name after the `!` that the cursor is on, which may hold escapes without being quoted.
    #[inline]
    pub fn metadata_name(&mut self) -> Parsed<Cow<'s, [u8]>> {
        let rest = &self.source[self.at + 1..];
        let name = &rest[..rest.iter().position(|&byte| !is_name_byte(byte) && byte != b'\\').unwrap_or(rest.len())];
        if name.first().is_none_or(u8::is_ascii_digit) {
            return Err(self.expected("a metadata name"));
        }
        self.advance(1 + name.len());
        Ok(if name.contains(&b'\\') { unescape(name).into() } else { name.into() })
    }

    /// The length of the token at `start`, whatever it is.
    pub fn token_len(&self, start: usize) -> usize {
        let sigil = usize::from(matches!(self.byte(start), b'%' | b'@' | b'!' | b'#' | b'^'));
        let len = match self.byte(start + sigil) {
            b'"' => {
                let rest = &self.source[start + sigil + 1..];
                memchr::memchr(b'"', rest).map_or(rest.len() + 1, |end| end + 2)
            }
            _ => self.word_at(start + sigil).len(),
        };
        (sigil + len).max(1).min(self.source.len().saturating_sub(start))
    }

    pub fn skip_token(&mut self) {
        self.advance(self.token_len(self.at));
    }

    /// Steps over one token, or over a bracketed group.
    pub fn skip_group(&mut self) {
        let mut depth = 0_usize;
        loop {
            match self.peek() {
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.skip_token();
            if depth == 0 || self.at_end() {
                return;
            }
        }
    }

    /// The token at `start` for a message: short, and without control characters.
    pub fn spelling(&self, start: usize) -> String {
        let token = &self.source[start.min(self.source.len())..][..self.token_len(start)];
        let shown = crate::demangle::printable(&token[..token.len().min(80)]);
        if token.len() > 80 { format!("'{shown}...'") } else { format!("'{shown}'") }
    }

    /// An error about the token at `start`.
    pub fn error_at(&self, start: usize, message: impl Into<String>) -> ReadError {
        ReadError { offset: start, len: self.token_len(start), message: message.into() }
    }

    #[cold]
    pub fn fail(&mut self, start: usize, message: impl Into<String>) -> Failed {
        self.error = Some(self.error_at(start, message));
        Failed
    }

    /// Fails with the token at `start`, then `complaint`.
    #[cold]
    pub fn fail_token(&mut self, start: usize, complaint: &str) -> Failed {
        self.fail(start, format!("{} {complaint}", self.spelling(start)))
    }

    #[cold]
    pub fn expected(&mut self, what: &str) -> Failed {
        let found = if self.at_end() { "the end of the file".into() } else { self.spelling(self.at) };
        self.fail(self.at.min(self.source.len()), format!("expected {what}, found {found}"))
    }

    #[cold]
    fn expected_quoted(&mut self, text: &[u8]) -> Failed {
        self.expected(&format!("'{}'", text.escape_ascii()))
    }
}

/// `\\` is a backslash and `\` with two hex digits is that byte; any other backslash stands for itself.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    while let Some((&first, rest)) = text.split_first() {
        let (byte, used) = match (first, rest) {
            (b'\\', [b'\\', ..]) => (b'\\', 1),
            (b'\\', &[high, low, ..]) => {
                digit(high).zip(digit(low)).map_or((first, 0), |(high, low)| ((high * 16 + low) as u8, 2))
            }
            _ => (first, 0),
        };
        bytes.push(byte);
        text = &rest[used..];
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_of_any_length_end_at_any_other_byte() {
        for (len, end) in (1..=19).flat_map(|len| (0..=255).map(move |end| (len, end))) {
            let digits = &"9081726354908172635"[..len];
            let text = [digits.as_bytes(), &[end], b"12345678"].concat();
            if !end.is_ascii_digit() {
                assert_eq!(Cursor::new(&text, 0).digits_at(0), Some((digits.parse().unwrap(), len)));
            }
        }
    }
}
