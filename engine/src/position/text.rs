//! Positions as text.
//!
//! | Position | Text |
//! |---|---|
//! | function, returned, argument | `@f`, `@f/return`, `@f/arg0` |
//! | call site, its result, its argument | `@f/call7`, `@f/call7/return`, `@f/call7/arg0` |
//! | floating instruction, global, other constant | `@f/value7`, `@g/value`, `constant12` |
//! | with a call-base context | `@f/arg0 via @g/call7` |
//!
//! The number of a call or value is its origin. Any byte of a name but letters, digits and `-$._` is written `\XX`; a
//! global without a name is `@#` and its row.

use std::fmt::{self, Write};

use super::{Position, PositionKind, find_inst};
use crate::ir::*;
use crate::store::Tag;
use crate::tables::{GlobalKind, Tables};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a position of this module")]
pub struct ParsePositionError(pub String);

impl Position {
    /// The text that [`Position::parse`] reads.
    pub fn display(self, tables: &Tables) -> impl fmt::Display {
        fmt::from_fn(move |out| {
            self.write(tables, out)?;
            self.call_base_context().map_or(Ok(()), |context| {
                out.write_str(" via ")?;
                context.write(tables, out)
            })
        })
    }

    fn write(self, tables: &Tables, out: &mut impl Write) -> fmt::Result {
        let (origin, number) = (self.anchor.index(), self.number);
        let Some(global) = self.scope.some().or(Value(self.anchor).as_global()) else {
            return if self.anchor.is_none() { out.write_str("invalid") } else { write!(out, "constant{origin}") };
        };
        write_global(tables, global, out)?;
        match self.kind {
            PositionKind::Invalid | PositionKind::Function => Ok(()),
            PositionKind::Floating if self.scope.is_none() => out.write_str("/value"),
            PositionKind::Floating => write!(out, "/value{origin}"),
            PositionKind::Returned => out.write_str("/return"),
            PositionKind::Argument => write!(out, "/arg{number}"),
            PositionKind::CallSite => write!(out, "/call{origin}"),
            PositionKind::CallSiteReturned => write!(out, "/call{origin}/return"),
            PositionKind::CallSiteArgument => write!(out, "/call{origin}/arg{number}"),
        }
    }

    /// The position of `module` that `text` names.
    pub fn parse(text: &str, module: &Module) -> Result<Self, ParsePositionError> {
        let parsed = match text.split_once(" via ") {
            None => parse_plain(text, module),
            Some((own, context)) => parse_plain(own, module)
                .zip(parse_plain(context, module).filter(|context| context.kind == PositionKind::CallSite))
                .map(|(own, context)| own.with_call_base_context(context)),
        };
        parsed.ok_or_else(|| ParsePositionError(text.into()))
    }
}

fn write_global(tables: &Tables, global: GlobalId, out: &mut impl Write) -> fmt::Result {
    let name = tables.global_name(global);
    if name.is_empty() {
        return write!(out, "@#{}", global.index());
    }
    out.write_char('@')?;
    name.iter().try_for_each(|&byte| match byte.is_ascii_alphanumeric() || b"-$._".contains(&byte) {
        true => out.write_char(byte.into()),
        false => write!(out, "\\{byte:02X}"),
    })
}

fn parse_global(text: &str, tables: &Tables) -> Option<GlobalId> {
    if let Some(row) = numbered(text, "@#") {
        return (row < tables[Tag::Global].len()).then(|| GlobalId::new(row));
    }
    let mut pieces = text.strip_prefix('@')?.split('\\');
    let mut name = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        name.push(u8::from_str_radix(digits, 16).ok()?);
        name.extend(rest.bytes());
    }
    tables.find_global(&name)
}

/// The number in `<prefix><number>`, if an id can hold it.
fn numbered(text: &str, prefix: &str) -> Option<usize> {
    text.strip_prefix(prefix)?.parse().ok().filter(|&number| number <= crate::store::Word::MAX_INT as usize)
}

fn parse_plain(text: &str, module: &Module) -> Option<Position> {
    if text == "invalid" {
        return Some(Position::INVALID);
    }
    if let Some(row) = numbered(text, "constant") {
        return (row < module.tables[Tag::Const].len()).then(|| Position::constant(ConstId::new(row).into()));
    }
    let parts: Vec<&str> = text.split('/').collect();
    let global = parse_global(parts[0], &module.tables)?;
    let inst = |part: &str, prefix: &str| find_inst(module, global, Origin::new(numbered(part, prefix)?));
    let position = match parts[1..] {
        ["value"] => Position::constant(global.into()),
        _ if module.tables.global(global).kind != GlobalKind::Function => return None,
        [] => Position::function(global),
        ["return"] => Position::returned(global),
        [part] if part.starts_with("arg") => {
            let position = Position::argument(global, numbered(part, "arg")? as u32);
            position.associated_type(module).map(|_| position)?
        }
        [part] if part.starts_with("value") => inst(part, "value").map(|(view, inst)| Position::inst(&view, inst))?,
        [call, ref rest @ ..] => {
            let (view, inst) = inst(call, "call")?;
            match *rest {
                [] => Position::call_site(&view, inst),
                ["return"] => Position::call_site_returned(&view, inst),
                [argument] => Position::call_site_argument(&view, inst, numbered(argument, "arg")? as u32),
                _ => return None,
            }
        }
    };
    (position != Position::INVALID).then_some(position)
}
