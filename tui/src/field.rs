//! A line that the user types.

use crate::keys::{Action, Way};

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub text: String,
    /// A byte offset.
    pub caret: usize,
}

impl Field {
    pub fn new(text: String) -> Self {
        Self { caret: text.len(), text }
    }

    pub fn insert(&mut self, text: &str) {
        let typed: String = text.chars().filter(|character| !character.is_control()).collect();
        self.text.insert_str(self.caret, &typed);
        self.caret += typed.len();
    }

    /// Does `action` if it is one that edits.
    pub fn edit(&mut self, action: Action) {
        let (before, after) = self.text.split_at(self.caret);
        let previous = before.char_indices().next_back().map_or(0, |(offset, _)| offset);
        match action {
            Action::Caret(Way::Back) => self.caret = previous,
            Action::Caret(Way::Forth) => self.caret += after.chars().next().map_or(0, char::len_utf8),
            Action::CaretEnd(Way::Back) => self.caret = 0,
            Action::CaretEnd(Way::Forth) => self.caret = self.text.len(),
            Action::Erase => self.erase_from(previous),
            Action::EraseWord => self.erase_from(before[..previous].trim_end_matches(char::is_alphanumeric).len()),
            Action::EraseAll => *self = Self::default(),
            _ => {}
        }
    }

    pub fn erase_from(&mut self, start: usize) {
        self.text.replace_range(start..self.caret, "");
        self.caret = start;
    }
}
