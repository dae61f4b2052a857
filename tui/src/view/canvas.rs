//! Putting [`Text`] on the screen, clipped to an area.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::text::{Class, Text, char_width, offset_of_column, width};
use crate::theme;

/// One row of an area; empty if it has no such row.
pub fn row(area: Rect, row: usize) -> Rect {
    if row < area.height.into() { Rect { y: area.y + row as u16, height: 1, ..area } } else { Rect::default() }
}

/// An area without its first columns.
pub fn after(area: Rect, columns: usize) -> Rect {
    let columns = columns.min(area.width.into()) as u16;
    Rect { x: area.x + columns, width: area.width - columns, ..area }
}

/// The first columns of an area.
pub fn first(area: Rect, columns: usize) -> Rect {
    Rect { width: columns.min(area.width.into()) as u16, ..area }
}

/// An area without its first rows.
pub fn below(area: Rect, rows: u16) -> Rect {
    let rows = rows.min(area.height);
    Rect { y: area.y + rows, height: area.height - rows, ..area }
}

pub struct Canvas<'a>(&'a mut Buffer);

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer) -> Self {
        Self(buffer)
    }

    /// Draws on the first row of `area`, and returns what is left of it.
    pub fn text(&mut self, area: Rect, text: &Text) -> Rect {
        self.scrolled(area, text, 0)
    }

    /// Like [`Canvas::text`], without the first `left` columns. An ellipsis stands for what does not fit.
    pub fn scrolled(&mut self, area: Rect, text: &Text, left: usize) -> Rect {
        if area.is_empty() {
            return area;
        }
        let start = offset_of_column(&text.string, left);
        let mut spans = text.spans[text.spans.partition_point(|span| span.bytes.end <= start)..].iter().peekable();
        let mut x = area.x;
        for (offset, character) in text.string[start..].char_indices() {
            let columns = char_width(character) as u16;
            if columns > area.right() - x {
                self.0[(area.right() - 1, area.y)].set_char('…');
                return after(area, usize::MAX);
            }
            while spans.next_if(|span| span.bytes.end <= start + offset).is_some() {}
            let class =
                spans.peek().filter(|span| span.bytes.start <= start + offset).map_or(Class::Plain, |span| span.class);
            if columns > 0 {
                let shown = if character.is_control() { '?' } else { character };
                self.0[(x, area.y)].set_char(shown).set_style(theme::style(class));
            }
            x += columns;
        }
        after(area, (x - area.x).into())
    }

    /// Draws at the right end of `area`, and returns what is left before it.
    pub fn right(&mut self, area: Rect, text: &Text) -> Rect {
        let lead = usize::from(area.width).saturating_sub(text.width());
        self.text(after(area, lead), text);
        first(area, lead)
    }

    /// Restyles some bytes of a text that [`Canvas::scrolled`] drew.
    pub fn mark(&mut self, area: Rect, text: &Text, left: usize, bytes: Range<usize>, style: Style) {
        let column = |offset: usize| text.string.get(..offset).map_or(offset, width).saturating_sub(left);
        self.style(after(first(area, column(bytes.end)), column(bytes.start)), style);
    }

    pub fn style(&mut self, area: Rect, style: Style) {
        self.0.set_style(area, style);
    }

    pub fn clear(&mut self, area: Rect) {
        area.positions().for_each(|position| self.0[position].reset());
    }

    pub fn fill(&mut self, area: Rect, character: char) {
        area.positions()
            .for_each(|position| _ = self.0[position].set_char(character).set_style(theme::style(Class::Faint)));
    }

    /// A rule along the first row with a title at its left and a remark at its right. Returns the rows below.
    pub fn title(&mut self, area: Rect, title: &Text, remark: &Text) -> Rect {
        let mut line = row(area, 0);
        if !remark.string.is_empty() && remark.width() * 2 < line.width.into() {
            line = self.right(line, &Text::plain(' ').join(remark).aside(" ─"));
        }
        let rest = self.text(line, &Text::faint("─ ").join(title).and(' '));
        self.fill(rest, '─');
        below(area, 1)
    }

    /// A rule down the first column. Returns the columns after it.
    pub fn divider(&mut self, area: Rect) -> Rect {
        self.fill(first(area, 1), '│');
        self.fill(row(first(area, 1), 0), '┬');
        after(area, 1)
    }
}
