//! The one table of keys. Dispatch, the footer, help and the manual all read it.

use std::fmt::Write;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::lens::Lens;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Back,
    Forth,
}

impl Way {
    /// `from` moved by `steps`, within `0..len`.
    pub fn step(self, from: usize, steps: usize, len: usize) -> usize {
        let to = if self == Self::Back { from.saturating_sub(steps) } else { from.saturating_add(steps) };
        to.min(len.saturating_sub(1))
    }

    /// Every index below `len`, from the one beside `from` round to `from` itself.
    pub fn around(self, from: usize, len: usize) -> impl Iterator<Item = usize> {
        (1..=len).map(move |steps| if self == Self::Back { (from + len - steps) % len } else { (from + steps) % len })
    }
}

/// A move through any list of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Line(Way),
    HalfPage(Way),
    Page(Way),
    End(Way),
}

impl Motion {
    /// Where it leads from `from`, in `len` rows of which `height` show.
    pub fn apply(self, from: usize, count: Option<usize>, len: usize, height: usize) -> usize {
        let by = |way: Way, rows: usize| way.step(from, rows.max(1).saturating_mul(count.unwrap_or(1)), len);
        match (self, count) {
            (Self::Line(way), _) => by(way, 1),
            (Self::HalfPage(way), _) => by(way, height / 2),
            (Self::Page(way), _) => by(way, height.saturating_sub(1)),
            (Self::End(_), Some(line)) => line.min(len).saturating_sub(1),
            (Self::End(way), None) => way.step(from, len, len),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Token(Way),
    LineEnd(Way),
    Pan(Way),
    Block(Way),
    Function(Way),
    Follow,
    Uses,
    Callers,
    Location,
    History(Way),
    Find,
    Search,
    SearchModule,
    SearchWord,
    Match(Way),
    Filter,
    Lens(Lens),
    Subject(Way),
    OtherSide,
    Focus,
    Zoom,
    Stage(Way),
    ChangingStage(Way),
    ListStages,
    LineHistory,
    Diff,
    Change(Way),
    ChangedFunction(Way),
    RunPasses,
    Save,
    ExportDot,
    Debug,
    Demangle,
    Source,
    Select,
    Copy,
    CopyAll,
    Mouse,
    Help,
    Close,
    Redraw,
    Suspend,
    Quit,
    Accept,
    Complete,
    Erase,
    EraseWord,
    EraseAll,
    Caret(Way),
    CaretEnd(Way),
}

/// Whether letters are commands or text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Reading,
    Typing,
}

pub struct Binding {
    /// Alternatives, apart by spaces. One that is not the name of a key is a sequence of characters.
    pub keys: &'static str,
    pub action: Action,
    /// A word for the footer.
    pub label: &'static str,
    pub help: &'static str,
}

pub struct Section {
    pub title: &'static str,
    pub mode: Mode,
    pub bindings: &'static [Binding],
}

macro_rules! table {
    ($($title:literal $mode:ident { $($keys:literal $label:literal $help:literal => $action:expr,)* })*) => {
        pub const TABLE: &[Section] = {
            use {Action::*, Motion::*, Way::*, crate::lens::Lens as L};
            &[$(Section {
                title: $title,
                mode: Mode::$mode,
                bindings: &[$(Binding { keys: $keys, action: $action, label: $label, help: $help },)*],
            },)*]
        };
    };
}

table! {
    "Moving" Reading {
        "j Down" "down" "Down a line; a number first repeats it" => Move(Line(Forth)),
        "k Up" "up" "Up a line" => Move(Line(Back)),
        "l Right" "value" "Next value in the line" => Token(Forth),
        "h Left" "value" "Previous value in the line" => Token(Back),
        "0 ^" "first" "First value in the line" => LineEnd(Back),
        "$" "last" "Last value in the line" => LineEnd(Forth),
        "Ctrl-d" "down" "Down half a page" => Move(HalfPage(Forth)),
        "Ctrl-u" "up" "Up half a page" => Move(HalfPage(Back)),
        "Ctrl-f PageDown Space" "down" "Down a page" => Move(Page(Forth)),
        "Ctrl-b PageUp" "up" "Up a page" => Move(Page(Back)),
        "gg Home" "top" "First line" => Move(End(Back)),
        "G End" "end" "Last line; 42G is line 42" => Move(End(Forth)),
        "}" "block" "Next block" => Block(Forth),
        "{" "block" "Previous block" => Block(Back),
        "J" "next" "Next function" => Function(Forth),
        "K" "previous" "Previous function" => Function(Back),
        "zl Shift-Right" "right" "Scroll right" => Pan(Forth),
        "zh Shift-Left" "left" "Scroll left" => Pan(Back),
    }
    "Finding" Reading {
        "f Ctrl-p" "find" "Find a function or global" => Find,
        "Enter gd" "go" "Go to the definition, callee, block or node; in a panel, to its item" => Follow,
        "u gr" "uses" "List the uses of the value" => Uses,
        "gc" "callers" "List the callers of this function" => Callers,
        "gm" "location" "Go to the line's debug location node" => Location,
        "H Ctrl-o Backspace" "back" "Go back" => History(Back),
        "L" "forward" "Go forward" => History(Forth),
        "/" "search" "Search this function" => Search,
        "g/" "search module" "Search the whole module" => SearchModule,
        "*" "word" "Search for the value under the cursor" => SearchWord,
        "n" "next" "Next match" => Match(Forth),
        "N" "previous" "Previous match" => Match(Back),
        "&" "filter" "Show only the lines that match" => Filter,
    }
    "Panels" Reading {
        "i" "inspect" "Inspector: components, type, operands, users and attributes" => Lens(L::Inspector),
        "p" "positions" "Positions: declared and deduced facts, with reasons and blockers" => Lens(L::Positions),
        "v" "live" "Live values: ranges, pressure and safepoints" => Lens(L::Live),
        "m" "mappings" "Mappings: inlined and cloned code, slots, relocations" => Lens(L::Mappings),
        "c" "flow" "Control flow: neighbouring blocks and dominators" => Lens(L::Flow),
        "t" "history" "History: which pass made, changed or removed the value" => Lens(L::History),
        "s" "stages" "Stages: each pass's time, counters and changed functions" => Lens(L::Stages),
        "#" "statistics" "Statistics: what makes the module large, and what the stage changed in that" => Lens(L::Stats),
        "e" "faults" "Faults that the verifier found" => Lens(L::Faults),
        "r" "results" "The last list of uses, matches or changes" => Lens(L::Results),
        "x" "next" "Next line that the panel explains: call, safepoint, slot, copy or result" => Subject(Forth),
        "X" "previous" "Previous such line" => Subject(Back),
        "o" "other side" "Go to the other side of a mapping" => OtherSide,
        "Tab Shift-Tab" "panel" "Move between the code and the panel" => Focus,
        "Z" "zoom" "Give the panel the whole screen, or take it back" => Zoom,
    }
    "Through time" Reading {
        "]" "stage" "Next stage" => Stage(Forth),
        "[" "stage" "Previous stage" => Stage(Back),
        ")" "changed here" "Next stage that changed this function" => ChangingStage(Forth),
        "(" "changed here" "Previous stage that changed this function" => ChangingStage(Back),
        "P" "passes" "Search the list of passes; Tab narrows it to those that changed this function" => ListStages,
        "T" "line history" "List what each pass did to the code of this source line" => LineHistory,
        "d" "diff" "Diff against the stage before: unified, side by side, off" => Diff,
        "." "next change" "Next change in this function" => Change(Forth),
        "," "change" "Previous change in this function" => Change(Back),
        ">" "next changed" "Next function that this stage changed" => ChangedFunction(Forth),
        "<" "changed" "Previous function that this stage changed" => ChangedFunction(Back),
        ":" "run" "Run passes on this stage" => RunPasses,
        "w" "save" "Save this stage (.ll, .bc), or all as a snapshot (.ecsir)" => Save,
        "W" "DOT" "Export this function's control flow as DOT" => ExportDot,
    }
    "Everything else" Reading {
        "D" "debug" "Show or hide debug records and locations" => Debug,
        "R" "names" "Show mangled names and statepoints raw or shortened" => Demangle,
        "S" "source" "Show or hide source lines" => Source,
        "V" "select" "Start or drop a selection of lines" => Select,
        "y" "copy" "Copy the line or the selection" => Copy,
        "Y" "copy all" "Copy the function, or the panel" => CopyAll,
        "M" "mouse" "Leave the mouse to the terminal, or take it back" => Mouse,
        "? F1" "help" "Search these keys and run one" => Help,
        "Esc" "close" "Cancel running work; else drop the selection, filter, panel or highlight" => Close,
        "Ctrl-l" "redraw" "Draw the screen again" => Redraw,
        "Ctrl-z" "suspend" "Suspend" => Suspend,
        "q Ctrl-c" "quit" "Quit" => Quit,
    }
    "In the finder, help and prompts" Typing {
        "Enter" "accept" "Accept" => Accept,
        "Tab" "complete" "Complete a pass; in the finder, sort by order, size, change or relocations; in the list of passes, narrow it" => Complete,
        "Down Ctrl-n" "next" "Next entry" => Move(Line(Forth)),
        "Up Ctrl-p" "previous" "Previous entry" => Move(Line(Back)),
        "PageDown" "down" "Down a page" => Move(Page(Forth)),
        "PageUp" "up" "Up a page" => Move(Page(Back)),
        "Left" "left" "Caret left" => Caret(Back),
        "Right" "right" "Caret right" => Caret(Forth),
        "Home Ctrl-a" "start" "Caret to the start" => CaretEnd(Back),
        "End Ctrl-e" "end" "Caret to the end" => CaretEnd(Forth),
        "Backspace Ctrl-h" "erase" "Erase a character" => Erase,
        "Ctrl-w" "word" "Erase a word" => EraseWord,
        "Ctrl-u" "clear" "Erase all" => EraseAll,
        "Ctrl-z" "suspend" "Suspend" => Suspend,
        "Esc Ctrl-c" "cancel" "Cancel" => Close,
    }
}

const NAMED: [(&str, KeyCode); 15] = [
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Tab", KeyCode::Tab),
    ("Shift-Tab", KeyCode::BackTab),
    ("Backspace", KeyCode::Backspace),
    ("Space", KeyCode::Char(' ')),
    ("Up", KeyCode::Up),
    ("Down", KeyCode::Down),
    ("Left", KeyCode::Left),
    ("Right", KeyCode::Right),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PageUp", KeyCode::PageUp),
    ("PageDown", KeyCode::PageDown),
    ("F1", KeyCode::F(1)),
];

/// The key presses that a word of the table stands for.
pub fn presses(word: &str) -> Vec<KeyEvent> {
    let held = |prefix: &str, modifiers: KeyModifiers| {
        let [key] = presses(word.strip_prefix(prefix)?)[..] else { return None };
        Some(KeyEvent::new(key.code, modifiers))
    };
    let named = NAMED.iter().find(|(name, _)| *name == word).map(|&(_, code)| code.into());
    match named.or_else(|| held("Ctrl-", KeyModifiers::CONTROL)).or_else(|| held("Shift-", KeyModifiers::SHIFT)) {
        Some(key) => vec![key],
        None => word.chars().map(|character| KeyCode::Char(character).into()).collect(),
    }
}

/// `key` as [`presses`] gives it: a capital or a back tab implies its Shift.
pub fn normal(key: KeyEvent) -> KeyEvent {
    let implied = matches!(key.code, KeyCode::Char(_) | KeyCode::BackTab);
    KeyEvent::new(key.code, if implied { key.modifiers - KeyModifiers::SHIFT } else { key.modifiers })
}

pub fn bindings(mode: Mode) -> impl Iterator<Item = &'static Binding> {
    TABLE.iter().filter(move |section| section.mode == mode).flat_map(|section| section.bindings)
}

/// The bindings that begin with `typed`, each with its word and whether that is all of it.
pub fn starting_with(mode: Mode, typed: &[KeyEvent]) -> impl Iterator<Item = (&'static Binding, &'static str, bool)> {
    let words = bindings(mode).flat_map(|binding| binding.keys.split(' ').map(move |word| (binding, word)));
    words.filter_map(move |(binding, word)| {
        let keys = presses(word);
        keys.starts_with(typed).then_some((binding, word, keys.len() == typed.len()))
    })
}

impl Binding {
    pub fn of(mode: Mode, action: Action) -> &'static Self {
        bindings(mode).find(|binding| binding.action == action).expect("every action has a key")
    }

    pub fn key(&self) -> &'static str {
        self.keys.split(' ').next().unwrap_or_default()
    }
}

impl Action {
    /// The first key that does this while reading.
    pub fn key(self) -> &'static str {
        Binding::of(Mode::Reading, self).key()
    }
}

/// The table as the manual has it.
pub fn manual() -> String {
    let mut text = String::new();
    for section in TABLE {
        let _ = write!(text, "\n### {}\n\n| Keys | Action |\n|---|---|\n", section.title);
        for binding in section.bindings {
            let _ = writeln!(text, "| `{}` | {} |", binding.keys.replace(' ', "` `"), binding.help);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_hides_another() {
        for mode in [Mode::Reading, Mode::Typing] {
            for word in bindings(mode).flat_map(|binding| binding.keys.split(' ')) {
                assert_eq!(starting_with(mode, &presses(word)).count(), 1, "{word}");
            }
        }
    }
}
