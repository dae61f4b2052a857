//! The syntax of `-passes=`.

use std::str::FromStr;

use super::Pipeline;
use crate::registry::{PASSES, PassInfo};
use crate::spelling;

/// LLVM nests passes by the unit that they work on. Here each pass knows its own, so these only group.
const GROUPS: [&str; 3] = ["module", "cgscc", "function"];

/// A list of passes, or an option, that makes no sense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub String);

/// The options given to one pass, as `pass<name;name=value;no-name>` or as flags. Of two alike, the later counts.
#[derive(Clone, Debug, Default)]
pub struct Options<'a>(Vec<(&'a str, &'a str)>);

impl Options<'_> {
    /// The value of an option, if it was given.
    pub fn value<T: FromStr>(&self, name: &str) -> Result<Option<T>, ParseError> {
        let Some(&(_, text)) = self.0.iter().rfind(|(given, _)| *given == name) else { return Ok(None) };
        text.parse().map(Some).map_err(|_| ParseError(format!("{text:?} is not a valid value for `{name}`")))
    }

    /// Every value of an option that may be repeated.
    pub fn values<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Vec<T>, ParseError> {
        let parse =
            |text: &str| text.parse().map_err(|why| ParseError(format!("{text:?} is not a valid `{name}`: {why}")));
        self.0.iter().filter(|(given, _)| *given == name).map(|(_, text)| parse(text)).collect()
    }

    /// Whether a switch is on; `default` if it was not given.
    pub fn switch(&self, name: &str, default: bool) -> Result<bool, ParseError> {
        match self.value::<u8>(name) {
            Ok(Some(number @ (0 | 1))) => Ok(number == 1),
            _ => Ok(self.value(name)?.unwrap_or(default)),
        }
    }
}

impl Pipeline {
    /// The registered passes of a list such as `mem2reg,dce` or `function(mem2reg),cgscc(inline)`.
    pub fn parse(list: &str) -> Result<Self, ParseError> {
        Self::parse_with_flags(list, &[])
    }

    /// Like [`Pipeline::parse`]. Each of `flags`, a name and a value, goes to every pass that has that option.
    pub fn parse_with_flags(list: &str, flags: &[(&str, &str)]) -> Result<Self, ParseError> {
        if let Some((flag, _)) = flags.iter().find(|(flag, _)| !PASSES.iter().any(|info| info.has_option(flag))) {
            return Err(unknown("option", flag, PASSES.iter().flat_map(PassInfo::option_names)));
        }
        let (mut pipeline, mut rest, mut depth) = (Self::default(), list.trim(), 0usize);
        while !rest.is_empty() {
            let (name, after) = rest.split_at(rest.find(['<', '(', ')', ',']).unwrap_or(rest.len()));
            let name = name.trim();
            let (options, after) = match after.strip_prefix('<') {
                Some(inner) => inner.split_once('>').ok_or_else(|| malformed(list, "a `<` is not closed"))?,
                None => ("", after),
            };
            rest = after.trim_start();
            if let Some(inner) = rest.strip_prefix('(') {
                if !GROUPS.contains(&name) {
                    return Err(malformed(list, "only `module`, `cgscc` and `function` take passes in parentheses"));
                }
                (rest, depth) = (inner.trim_start(), depth + 1);
                if !rest.starts_with(')') {
                    continue;
                }
            } else if name.is_empty() {
                return Err(malformed(list, "a name is missing"));
            } else {
                let info =
                    PassInfo::find(name).ok_or_else(|| unknown("pass", name, PASSES.iter().map(|info| info.name)))?;
                pipeline = pipeline.then(info.name, (info.build)(&read_options(info, flags, options)?)?);
            }
            while let Some(after) = rest.strip_prefix(')') {
                depth = depth.checked_sub(1).ok_or_else(|| malformed(list, "a `)` closes nothing"))?;
                rest = after.trim_start();
            }
            match rest.strip_prefix(',').map(str::trim_start) {
                Some("") => return Err(malformed(list, "a name is missing")),
                Some(after) => rest = after,
                None if rest.is_empty() => {}
                None => return Err(malformed(list, "a `,` is missing")),
            }
        }
        if depth > 0 { Err(malformed(list, "a `(` is not closed")) } else { Ok(pipeline) }
    }
}

impl FromStr for Pipeline {
    type Err = ParseError;

    fn from_str(list: &str) -> Result<Self, ParseError> {
        Self::parse(list)
    }
}

fn read_options<'a>(info: &PassInfo, flags: &[(&'a str, &'a str)], text: &'a str) -> Result<Options<'a>, ParseError> {
    let mut options: Vec<_> = flags.iter().copied().filter(|(flag, _)| info.has_option(flag)).collect();
    for option in text.split(';').map(str::trim).filter(|option| !option.is_empty()) {
        let (name, value) = match (option.split_once('='), option.strip_prefix("no-")) {
            (Some(pair), _) => pair,
            (None, Some(name)) if !info.has_option(option) => (name, "false"),
            (None, _) => (option, "true"),
        };
        if !info.has_option(name) {
            return Err(unknown(&format!("option of {}", info.name), name, info.option_names()));
        }
        options.push((name, value));
    }
    Ok(Options(options))
}

fn malformed(list: &str, why: &str) -> ParseError {
    ParseError(format!("cannot read the pass list {list:?}: {why}"))
}

/// Names the nearest of `known`, or all of them if none is near.
fn unknown(what: &str, name: &str, known: impl Iterator<Item = &'static str>) -> ParseError {
    let known: Vec<&str> = known.collect();
    let hint = match spelling::nearest(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("there are: {}", known.join(", ")),
    };
    ParseError(format!("unknown {what} {name:?}; {hint}"))
}
