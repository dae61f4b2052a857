//! The look of each class of text.
//!
//! Only the terminal's own background and the ANSI colours that read on light and dark alike are used. Whatever a colour
//! says, a sign, bold or reverse video says too.

use ratatui::style::{Color, Modifier, Style};

use crate::text::Class;

pub const CURSOR: Style =
    Style::new().add_modifier(Modifier::REVERSED.union(Modifier::BOLD)).remove_modifier(Modifier::DIM);
/// Other mentions of the value under the cursor.
pub const MENTION: Style = Style::new().add_modifier(Modifier::UNDERLINED.union(Modifier::BOLD));
pub const MATCH: Style = Style::new().fg(Color::Black).bg(Color::Yellow).add_modifier(Modifier::UNDERLINED);
pub const SELECTED: Style =
    Style::new().fg(Color::Reset).add_modifier(Modifier::REVERSED).remove_modifier(Modifier::DIM);

pub const fn style(class: Class) -> Style {
    let plain = Style::new();
    match class {
        Class::Plain => plain,
        Class::Opcode => plain.fg(Color::Magenta).add_modifier(Modifier::BOLD),
        Class::Keyword => plain.fg(Color::Magenta),
        Class::Type | Class::Good => plain.fg(Color::Green),
        Class::Local => plain.fg(Color::Cyan),
        Class::Global | Class::Key => plain.fg(Color::LightBlue).add_modifier(Modifier::BOLD),
        Class::Label => plain.fg(Color::Yellow).add_modifier(Modifier::BOLD),
        Class::Literal | Class::Bad => plain.fg(Color::Red),
        Class::Metadata | Class::Faint => plain.add_modifier(Modifier::DIM),
        Class::Heading => plain.add_modifier(Modifier::BOLD),
    }
}
