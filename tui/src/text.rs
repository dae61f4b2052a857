//! One line of classified text: what every pane shows, and the only way that characters reach the screen.

use std::fmt::Display;
use std::ops::Range;

use ecsir_engine::Value;
use ecsir_engine::demangle::printable;

/// What a stretch of text is. The theme gives each class its look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Plain,
    Opcode,
    Keyword,
    Type,
    Local,
    Global,
    Label,
    Literal,
    Metadata,
    Faint,
    Heading,
    Key,
    Good,
    Bad,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub bytes: Range<usize>,
    pub class: Class,
    /// What the stretch names, or `NONE`.
    pub value: Value,
}

/// Spans are in order and do not overlap. What lies between them is plain.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub string: String,
    pub spans: Vec<Span>,
}

impl Text {
    pub fn new(class: Class, text: impl Display) -> Self {
        Self::default().then(class, text)
    }

    pub fn plain(text: impl Display) -> Self {
        Self::new(Class::Plain, text)
    }

    pub fn faint(text: impl Display) -> Self {
        Self::new(Class::Faint, text)
    }

    pub fn then(mut self, class: Class, text: impl Display) -> Self {
        self.push(class, text.to_string().as_bytes(), Value::NONE);
        self
    }

    pub fn and(self, text: impl Display) -> Self {
        self.then(Class::Plain, text)
    }

    pub fn aside(self, text: impl Display) -> Self {
        self.then(Class::Faint, text)
    }

    pub fn join(mut self, other: &Self) -> Self {
        let shift = self.string.len();
        self.string.push_str(&other.string);
        let shifted = |span: &Span| Span { bytes: span.bytes.start + shift..span.bytes.end + shift, ..*span };
        self.spans.extend(other.spans.iter().map(shifted));
        self
    }

    /// Appends any bytes, escaping those that a terminal would act on.
    pub fn push(&mut self, class: Class, text: &[u8], value: Value) {
        let start = self.string.len();
        match std::str::from_utf8(text) {
            Ok(ascii) if text.iter().all(|byte| (b' '..=b'~').contains(byte)) => self.string.push_str(ascii),
            _ => self.string.push_str(&printable(text)),
        }
        if class != Class::Plain || value.is_some() {
            self.spans.push(Span { bytes: start..self.string.len(), class, value });
        }
    }

    pub fn slice(&self, bytes: Range<usize>) -> Self {
        let clip = |span: &Span| {
            let (start, end) = (span.bytes.start.max(bytes.start), span.bytes.end.min(bytes.end));
            (start < end).then(|| Span { bytes: start - bytes.start..end - bytes.start, ..*span })
        };
        Self { spans: self.spans.iter().filter_map(clip).collect(), string: self.string[bytes].to_owned() }
    }

    pub fn indent(&self) -> usize {
        self.string.len() - self.string.trim_start().len()
    }

    pub fn trimmed(&self) -> Self {
        self.slice(self.indent()..self.string.len())
    }

    /// At most `limit` characters, the last an ellipsis if any are missing.
    pub fn shortened(self, limit: usize) -> Self {
        let mut starts = self.string.char_indices().map(|(at, _)| at).skip(limit.saturating_sub(1));
        match (starts.next(), starts.next()) {
            (Some(cut), Some(_)) => self.slice(0..cut).aside('…'),
            _ => self,
        }
    }

    /// The spans whose text `other` has in none of its own.
    pub fn words_not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Range<usize>> + 'a {
        let known: ahash::AHashSet<&str> = other.spans.iter().map(|span| &other.string[span.bytes.clone()]).collect();
        self.spans.iter().map(|span| span.bytes.clone()).filter(move |word| !known.contains(&self.string[word.clone()]))
    }

    pub fn width(&self) -> usize {
        width(&self.string)
    }

    /// At most `limit` lines of `columns`, broken at spaces where there are any. Later lines hang under the first.
    pub fn wrapped(&self, columns: usize, limit: usize) -> Vec<Self> {
        let hang = (self.indent() + 2).min(columns / 2);
        let (mut lines, mut start) = (Vec::new(), 0);
        loop {
            let lead = if lines.is_empty() { 0 } else { hang };
            let rest = &self.string[start..];
            let fits = offset_of_column(rest, columns.saturating_sub(lead).max(2));
            let space = rest[..fits].rfind(' ').filter(|&space| space > fits / 2);
            let is_last = fits == rest.len() || lines.len() + 1 >= limit;
            let end = if is_last { rest.len() } else { space.map_or(fits, |space| space + 1) };
            lines.push(Self::plain(" ".repeat(lead)).join(&self.slice(start..start + end)));
            start += end;
            if is_last {
                return lines;
            }
        }
    }
}

pub fn char_width(character: char) -> usize {
    unicode_width::UnicodeWidthChar::width(character).unwrap_or(1)
}

pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char_width).sum() }
}

/// The length of the longest start of `text` that fits `columns`.
pub fn offset_of_column(text: &str, columns: usize) -> usize {
    let mut used = 0;
    let overflows = |&(_, character): &(usize, char)| {
        used += char_width(character);
        used > columns
    };
    text.char_indices().find(overflows).map_or(text.len(), |(offset, _)| offset)
}

/// `1 use`, `2 uses`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A literal search, which ignores case unless it has a capital.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub text: String,
    /// `%1` does not match `%12`.
    whole: bool,
}

impl Pattern {
    pub fn new(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self { text: text.to_owned(), whole: false })
    }

    pub fn word(text: &str) -> Option<Self> {
        Self::new(text).map(|pattern| Self { whole: true, ..pattern })
    }

    pub fn find<'a>(&'a self, haystack: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let (needle, bytes) = (self.text.as_bytes(), haystack.as_bytes());
        let folds = !self.whole && !needle.iter().any(u8::is_ascii_uppercase);
        let other_case = if folds { needle[0].to_ascii_uppercase() } else { needle[0] };
        let in_word =
            |at: usize| bytes.get(at).is_some_and(|&byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte));
        let starts = memchr::memchr2_iter(needle[0], other_case, bytes);
        starts.map(move |start| start..start + needle.len()).filter(move |range| {
            let same = |found: &[u8]| if folds { found.eq_ignore_ascii_case(needle) } else { found == needle };
            bytes.get(range.clone()).is_some_and(same)
                && !(self.whole && (in_word(range.end) || in_word(range.start.wrapping_sub(1))))
        })
    }

    pub fn is_in(&self, haystack: &str) -> bool {
        self.find(haystack).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(Text::plain("a\x1b[2Jb\n").string, "a\\1B[2Jb\\0A");
    }

    #[test]
    fn wrapping_hangs_and_keeps_classes() {
        let lines = Text::plain("one two ").then(Class::Bad, "three four").wrapped(14, 9);
        assert_eq!(lines[0].string, "one two three ");
        assert_eq!(lines[1], Text::plain("  ").then(Class::Bad, "four"));
    }

    #[test]
    fn search_has_smart_case_and_whole_words() {
        let count = |pattern: Option<Pattern>| pattern.unwrap().find("%1 = Load %12, load").count();
        assert_eq!(count(Pattern::new("load")), 2);
        assert_eq!(count(Pattern::new("Load")), 1);
        assert_eq!(count(Pattern::new("%1")), 2);
        assert_eq!(count(Pattern::word("%1")), 1);
    }
}
