//! The parts of a log: banners, and the IR among whatever else follows one.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use crate::text::read::is_name_byte;

/// What a banner announces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Start,
    Before,
    After,
    /// The pass erased what it ran on.
    Deleted,
    /// The pass erased what it ran on, or changed it beyond printing.
    Invalidated,
    /// The pass changed nothing, or ran on something that is filtered out, or on machine code.
    Nothing,
}

/// `*** IR Dump After PASS on UNIT ***` and its like.
#[derive(Clone, Copy)]
pub(super) struct Banner<'a> {
    pub event: Event,
    pub pass: &'a [u8],
    /// Empty where the banner does not say.
    pub unit: &'a [u8],
}

impl<'a> Banner<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        const OPENINGS: [(&[u8], Event); 6] = [
            (b"IR Dump After ", Event::After),
            (b"IR Pass ", Event::Nothing),
            (b"IR Dump Before ", Event::Before),
            (b"IR Dump At Start", Event::Start),
            (b"IR Deleted After ", Event::Deleted),
            (b"Dump of IR Before Last Pass ", Event::Before),
        ];
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let text = [&b"*** "[..], b"; *** ", b"# *** "].into_iter().find_map(|stars| line.strip_prefix(stars))?;
        let (text, mut event) =
            OPENINGS.into_iter().find_map(|(words, event)| Some((text.strip_prefix(words)?, event)))?;
        let mut text = text[..text.windows(4).rposition(|end| end == b" ***").unwrap_or(text.len())].trim_ascii_end();
        for (ending, meaning) in [
            (&b" omitted because no change"[..], Event::Nothing),
            (b" filtered out", Event::Nothing),
            (b" ignored", Event::Nothing),
            (b" invalidated", Event::Invalidated),
            (b" (invalidated)", event),
            (b" Started", event),
        ] {
            if let Some(rest) = text.strip_suffix(ending) {
                (text, event) = (rest, meaning);
                break;
            }
        }
        let on = text.windows(4).position(|word| word == b" on ");
        let (pass, unit) = on.map_or((text, &[][..]), |on| (&text[..on], &text[on + 4..]));
        Some(Self { event: if line[0] == b'#' { Event::Nothing } else { event }, pass, unit })
    }

    /// The function of a loop pass.
    pub fn function_of_loop(&self) -> Option<&'a [u8]> {
        const WORDS: &[u8] = b" in function ";
        let rest = self.unit.strip_prefix(b"loop ")?;
        memmem::find(rest, WORDS).map(|at| &rest[at + WORDS.len()..])
    }
}

/// The lines of `text` with their ends, and the offset of each.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let line = &rest[..memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)];
        start += line.len();
        Some((start - line.len(), line))
    })
}

/// The line of the first banner that starts at or after `from`, if the whole of that line is in `text`.
pub(super) fn next_banner(text: &[u8], stars: &memmem::Finder<'_>, mut from: usize) -> Option<Range<usize>> {
    loop {
        let found = from + stars.find(&text[from..])?;
        let start = memrchr(b'\n', &text[..found]).map_or(0, |newline| newline + 1);
        from = found + memchr(b'\n', &text[found..])? + 1;
        if Banner::parse(&text[start..from]).is_some() {
            return Some(start..from);
        }
    }
}

/// Whether `text` has one of LLVM's banners before any IR. A module that was cut out of a log with its banner, which
/// is a comment, stays a module.
pub fn starts_as_log(text: &[u8]) -> bool {
    let first = lines(text).find(|(_, line)| Banner::parse(line).is_some() || is_item(line.trim_ascii_start()));
    let Some((start, banner)) = first.filter(|(_, line)| Banner::parse(line).is_some()) else { return false };
    !banner.starts_with(b";")
        || next_banner(text, &memmem::Finder::new(b"*** "), start + banner.len()).is_some()
        || crate::text::read(text).is_err()
}

/// The length of the name or string that `text` starts with.
#[inline]
pub(super) fn name_len(text: &[u8]) -> usize {
    match text {
        [b'"', rest @ ..] => memchr(b'"', rest).map_or(text.len(), |end| end + 2),
        _ => text.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(text.len()),
    }
}

/// The label that a line holds, without its colon.
pub(super) fn label(line: &[u8]) -> Option<&[u8]> {
    let (name, rest) = line.split_at(name_len(line));
    let rest = rest.strip_prefix(b":")?.trim_ascii_start();
    (!name.is_empty() && matches!(rest, [] | [b';', ..])).then_some(name)
}

fn is_function(line: &[u8]) -> bool {
    line.starts_with(b"define ") || line.starts_with(b"declare ")
}

/// Whether the line starts a top-level item.
fn is_item(line: &[u8]) -> bool {
    const KEYWORDS: [&[u8]; 6] = [
        b"source_filename =",
        b"target datalayout",
        b"target triple",
        b"module asm ",
        b"attributes #",
        b"uselistorder",
    ];
    match line {
        [b'!' | b'@' | b'%' | b'$' | b'^', rest @ ..] => {
            rest[name_len(rest)..].starts_with(b" =") || line[0] == b'!' && rest.contains(&b'\\')
        }
        _ => is_function(line) || KEYWORDS.iter().any(|keyword| line.starts_with(keyword)),
    }
}

/// Whether a line within a body is IR rather than a message that came between.
#[inline]
pub(super) fn is_of_body(line: &[u8]) -> bool {
    match line {
        [b' ', b' ', b'%' | b'a'..=b'z', ..] | [b';' | b'}', ..] => true,
        // A compiler quotes source as `  12 | text`.
        [b' ' | b'\t' | b'\r' | b'\n', ..] => {
            line.iter().find(|byte| !matches!(byte, b' ' | b'0'..=b'9')) != Some(&b'|')
        }
        _ => label(line).is_some(),
    }
}

/// What follows a banner.
pub(super) enum Dump {
    Module,
    /// Each with the comment that lists its attributes. The last may lack its end.
    Functions(Vec<Range<usize>>),
    Loop,
    /// Machine code, or nothing at all.
    Empty,
    /// Text, none of which is IR.
    Other,
}

pub(super) const ATTRIBUTES: &[u8] = b"; Function Attrs: ";

impl Dump {
    pub fn of(text: &[u8], banner: &Banner<'_>) -> Self {
        let (mut functions, mut start, mut attributes) = (Vec::new(), 0, None);
        while let Some((_, line)) = lines(&text[start..]).next() {
            let mut end = start + line.len();
            if is_function(line) {
                if line.starts_with(b"define ") {
                    let close = memmem::find(&text[start..], b"\n}");
                    end = close.map_or(text.len(), |close| start + close + 2);
                }
                functions.push(attributes.take().unwrap_or(start)..end);
            } else if line.starts_with(ATTRIBUTES) {
                attributes = Some(start);
            } else if !functions.is_empty() {
                // Only a module with neither a name nor a target starts with a function.
                if banner.event == Event::Start || line.starts_with(b"attributes #") {
                    return Self::Module;
                }
            } else if line.starts_with(b"; ModuleID") || is_item(line) {
                return Self::Module;
            } else if line.starts_with(b"; Preheader:")
                || (banner.function_of_loop().is_some() && label(line).is_some())
            {
                return Self::Loop;
            } else if line.starts_with(b"# Machine code") {
                return Self::Empty;
            }
            start = end;
        }
        match functions.is_empty() {
            false => Self::Functions(functions),
            // These are the lines of `-print-changed=diff`.
            true if lines(text).any(|(_, line)| line.starts_with(b"+  ") || line.starts_with(b"-  ")) => Self::Other,
            true => Self::Empty,
        }
    }
}

/// A module's dump with each line that is not IR made empty.
pub(super) fn without_messages(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut kept, mut copied, mut in_body) = (Vec::new(), 0, false);
    for (start, line) in lines(text) {
        let is_ir =
            if in_body { is_of_body(line) } else { is_item(line) || matches!(line.trim_ascii(), [] | [b';', ..]) };
        in_body = if in_body {
            line[0] != b'}'
        } else {
            line.starts_with(b"define ") && line.trim_ascii_end().ends_with(b"{")
        };
        if !is_ir {
            kept.extend_from_slice(&text[copied..start]);
            kept.push(b'\n');
            copied = start + line.len();
        }
    }
    if copied == 0 {
        return text.into();
    }
    kept.extend_from_slice(&text[copied..]);
    kept.into()
}

/// The lines of `text` that are not IR, machine code or the frames of a backtrace.
pub(super) fn messages(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_message = |line: &&[u8]| !is_item(line) && !is_of_body(line) && !line.starts_with(b"#");
    let start = memmem::rfind(text, b"# End machine code").unwrap_or(0);
    lines(&text[start..])
        .map(|(_, line)| line)
        .skip(usize::from(start > 0))
        .filter(is_message)
        .map(<[u8]>::trim_ascii_end)
}

/// The name in the header of a function's dump, without `@`.
pub(super) fn function_name(text: &[u8]) -> &[u8] {
    let header = lines(text).map(|(_, line)| line).find(|line| is_function(line)).unwrap_or_default();
    let mut at = 0;
    while let Some(found) = memchr::memchr2(b'@', b'"', &header[at..]) {
        at += found;
        if header[at] == b'@' {
            return &header[at + 1..][..name_len(&header[at + 1..])];
        }
        at += name_len(&header[at..]);
    }
    &[]
}

/// Whether a module's text defines the attribute group with the highest number that it uses. The reader, like
/// LLVM's, takes one that is missing for empty.
pub(super) fn defines_its_groups(text: &[u8]) -> bool {
    let number = |digits: &[u8]| std::str::from_utf8(&digits[..name_len(digits)]).ok()?.parse::<u32>().ok();
    let (mut used, mut defined) = (None, None);
    for (_, line) in lines(text) {
        if let Some(group) = line.strip_prefix(b"attributes #") {
            defined = defined.max(number(group));
        } else if is_function(line) || line.starts_with(b"  ") {
            let unquoted = line.split(|&byte| byte == b'"').step_by(2);
            let groups = unquoted.flat_map(|part| memchr::memchr_iter(b'#', part).map(move |at| &part[at + 1..]));
            used = used.max(groups.filter_map(number).max());
        }
    }
    used <= defined
}
