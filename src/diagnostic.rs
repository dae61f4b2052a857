//! Errors as users read them: what is wrong, where, and the line with a caret.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ecsir_engine::demangle::printable;

/// How many bytes of a long line are kept on each side of the caret.
const CONTEXT_BYTES: usize = 200;

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    pub file: Option<String>,
    pub excerpt: Option<Box<Excerpt>>,
    pub notes: Vec<String>,
}

/// A place in a text, with enough of its line to show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// The line, trimmed if it is long and with control characters escaped.
    pub text: String,
    /// The bytes of `text` to underline.
    pub span: Range<usize>,
}

impl Excerpt {
    /// The place of `len` bytes at `offset` in `source`.
    pub fn new(source: &[u8], offset: usize, len: usize) -> Self {
        let (before, after) = source.split_at(offset.min(source.len()));
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let before = match memchr::memrchr(b'\n', before) {
            Some(newline) => &before[newline + 1..],
            None => before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before),
        };
        let after = &after[..memchr::memchr(b'\n', after).unwrap_or(after.len())];
        let after = after.strip_suffix(b"\r").unwrap_or(after);
        let column = before.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() + 1;

        let (cut_before, before) = before.split_at(before.len().saturating_sub(CONTEXT_BYTES));
        let (after, cut_after) = after.split_at(after.len().min(CONTEXT_BYTES));
        let (marked, after) = after.split_at(len.min(after.len()));
        let ellipsis = |cut: &[u8]| if cut.is_empty() { "" } else { "..." };
        let show = |part: &[u8]| part.split(|&byte| byte == b'\t').map(printable).collect::<Vec<_>>().join(" ");
        let (before, marked) = (format!("{}{}", ellipsis(cut_before), show(before)), show(marked));
        let span = before.len()..before.len() + marked.len();
        Self { line, column, text: [&before, &marked, &show(after), ellipsis(cut_after)].concat(), span }
    }
}

impl Diagnostic {
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), file: None, excerpt: None, notes: Vec::new() }
    }

    pub fn in_file(self, file: impl fmt::Display) -> Self {
        Self { file: Some(file.to_string()), ..self }
    }

    /// Points at `len` bytes from `offset` of the file's text.
    pub fn at(self, source: &[u8], offset: usize, len: usize) -> Self {
        Self { excerpt: Some(Box::new(Excerpt::new(source, offset, len))), ..self }
    }

    pub fn with_note(mut self, note: impl fmt::Display) -> Self {
        self.notes.push(note.to_string());
        self
    }

    /// Several lines, without a newline at the end.
    pub fn render(&self, color: bool) -> String {
        self.render_as(Level::ERROR, "error", color)
    }

    /// The same for something that does not stop the work.
    pub fn render_as_warning(&self, color: bool) -> String {
        self.render_as(Level::WARNING, "warning", color)
    }

    fn render_as(&self, level: Level<'_>, word: &str, color: bool) -> String {
        // The place opens the line, as compilers write it and editors expect it.
        let label = match (self.file.as_ref().map(|file| printable(file.as_bytes())), &self.excerpt) {
            (Some(file), Some(excerpt)) => format!("{file}:{}:{}: {word}", excerpt.line, excerpt.column),
            (Some(file), None) => format!("{file}: {word}"),
            (None, _) => word.into(),
        };
        let title = level.with_name(label).primary_title(printable(self.message.as_bytes()));
        let mut group = Group::with_title(title);
        if let Some(excerpt) = &self.excerpt {
            let caret = AnnotationKind::Primary.span(excerpt.span.clone());
            group = group.element(Snippet::source(&excerpt.text).line_start(excerpt.line).annotation(caret));
        }
        group = group.elements(self.notes.iter().map(|note| Level::NOTE.message(printable(note.as_bytes()))));
        if color { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// Why a file could not be read, checked or written: one diagnostic or more.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub Vec<Diagnostic>);

impl Error {
    /// Every diagnostic, without a newline at the end.
    pub fn render(&self, color: bool) -> String {
        self.0.iter().map(|diagnostic| diagnostic.render(color)).collect::<Vec<_>>().join("\n")
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

/// As `Display`, because this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_trimmed_but_keeps_its_column() {
        let source = format!("first\r\n{}\x1bbad{}\r\n", "é".repeat(5000), "y".repeat(5000));
        let excerpt = Excerpt::new(source.as_bytes(), source.find("bad").unwrap(), 3);
        assert_eq!((excerpt.line, excerpt.column, &excerpt.text[excerpt.span.clone()]), (2, 5002, "bad"));
        assert!(excerpt.text.len() < 500 && excerpt.text.contains("\\1Bbad"));
    }

    #[test]
    fn the_end_of_any_text_can_be_pointed_at() {
        for (source, place) in [("", "a.ll:1:1"), ("define", "a.ll:1:7"), ("define\n", "a.ll:2:1")] {
            let diagnostic = Diagnostic::new("it ends").in_file("a.ll").at(source.as_bytes(), source.len(), 1);
            assert!(diagnostic.render(false).contains(place));
        }
    }
}
