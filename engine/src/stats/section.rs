//! The parts of a module's text.

use crate::tables::{Global, GlobalKind};

keywords! {
    /// A part of a module's text.
    pub enum Section {
        Header = 0 "header",
        Types = 1 "types",
        Comdats = 2 "comdats",
        Variables = 3 "variables and aliases",
        Declarations = 4 "declarations",
        Definitions = 5 "function bodies",
        Attributes = 6 "attribute groups",
        NamedMetadata = 7 "named metadata",
        Metadata = 8 "metadata",
    }
}

impl Section {
    /// The section of the item that a printed line opens; `None` for a blank line, a comment, or an indented line.
    pub(super) fn of_line(line: &[u8]) -> Option<Self> {
        Some(match line {
            [] | [b';' | b' ', ..] => return None,
            [b'!', b'0'..=b'9', ..] => Self::Metadata,
            [b'!', ..] => Self::NamedMetadata,
            [b'%', ..] => Self::Types,
            [b'$', ..] => Self::Comdats,
            [b'@', ..] => Self::Variables,
            _ if line.starts_with(b"define") => Self::Definitions,
            _ if line.starts_with(b"declare") => Self::Declarations,
            _ if line.starts_with(b"attributes") => Self::Attributes,
            _ => Self::Header,
        })
    }

    pub(super) fn of_global(global: &Global) -> Self {
        match global {
            Global { body: Some(_), .. } => Self::Definitions,
            Global { kind: GlobalKind::Function, .. } => Self::Declarations,
            _ => Self::Variables,
        }
    }
}
