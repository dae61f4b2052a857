//! Where the lines and tokens of printed text are, for those who ask.

use std::ops::Range;

use crate::ir::Value;

/// What a token is, for highlighting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Keyword,
    /// A whole type, however it nests.
    Type,
    /// An instruction, argument or block.
    Local,
    /// A global or a comdat.
    Global,
    /// A reference to a node, a kind of node or a kind of attachment.
    Metadata,
    /// A whole attribute with its payload.
    Attribute,
    /// A number, or a one-word constant such as `null`.
    Number,
    String,
    Comment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Its bytes within its line, which are also its columns.
    pub span: Range<usize>,
    pub class: Class,
    /// The local, global, constant or node that it names, or `NONE`.
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its bytes within [`Listing::text`], without the newline.
    pub span: Range<usize>,
    /// The instruction, debug record, block, global or node that it belongs to; `NONE` for a blank line.
    pub row: Value,
    /// Its part of [`Listing::tokens`].
    pub tokens: Range<usize>,
}

/// Printed text with its lines and tokens. Punctuation, spaces and field labels lie between the tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub text: String,
    pub lines: Vec<Line>,
    pub tokens: Vec<Token>,
}

impl Listing {
    pub fn text_of(&self, line: &Line) -> &str {
        &self.text[line.span.clone()]
    }

    pub fn tokens_of(&self, line: &Line) -> &[Token] {
        &self.tokens[line.tokens.clone()]
    }
}

/// What a [`Printer`](super::Printer) records besides text: [`Plain`] or [`Spans`].
pub trait Marks: Default {
    /// The record, if one is kept.
    fn spans(&mut self) -> Option<&mut Spans>;
}

/// Records nothing, and costs nothing.
#[derive(Default)]
pub struct Plain;

impl Marks for Plain {
    #[inline(always)]
    fn spans(&mut self) -> Option<&mut Spans> {
        None
    }
}

/// Records lines and tokens for a [`Listing`].
#[derive(Default)]
pub struct Spans {
    lines: Vec<Line>,
    tokens: Vec<Token>,
    /// Where the current line starts, in the text and among the tokens.
    line_start: usize,
    first_token: usize,
    pub(super) row: Value,
}

impl Marks for Spans {
    #[inline(always)]
    fn spans(&mut self) -> Option<&mut Spans> {
        Some(self)
    }
}

impl Spans {
    /// Adds a token of the current line, in place of any that lie within it.
    pub(super) fn token(&mut self, bytes: Range<usize>, class: Class, value: Value) {
        let span = bytes.start - self.line_start..bytes.end - self.line_start;
        let before = self.tokens[self.first_token..].partition_point(|token| token.span.start < span.start);
        self.tokens.truncate(self.first_token + before);
        self.tokens.push(Token { span, class, value });
    }

    /// Adds each word of `phrase`, which starts at byte `start`, as a keyword.
    pub(super) fn keywords(&mut self, mut start: usize, phrase: &str) {
        for word in phrase.split([' ', ',', '(', ')', '[', ']', '{', '=']) {
            if !word.is_empty() {
                self.token(start..start + word.len(), Class::Keyword, Value::NONE);
            }
            start += word.len() + 1;
        }
    }

    /// Ends the current line at the newline at byte `end`.
    pub(super) fn end_line(&mut self, end: usize) {
        let row = if end == self.line_start { Value::NONE } else { self.row };
        self.lines.push(Line { span: self.line_start..end, row, tokens: self.first_token..self.tokens.len() });
        (self.line_start, self.first_token) = (end + 1, self.tokens.len());
    }

    pub(super) fn into_listing(mut self, text: String) -> Listing {
        if self.line_start < text.len() {
            self.end_line(text.len());
        }
        Listing { text, lines: self.lines, tokens: self.tokens }
    }
}
