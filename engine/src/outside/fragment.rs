//! Making a module of a dump that is only a function or a loop, so that the text reader can read it.
//!
//! The dump is copied with its metadata and attribute groups numbered afresh, and what it refers to is declared around
//! it. Two dumps that differ only in those numbers therefore give the same text.

use std::io::Write;

use ahash::{AHashMap, AHashSet};
use xxhash_rust::xxh3::Xxh3Default;

use super::dump::{self, ATTRIBUTES, name_len};
use crate::diff::unseen;
use crate::ir::*;
use crate::tables::{Global, GlobalKind};
use crate::text::{self, ReadError};

/// Starts the name that a numbered global, or a numbered local of a loop, is given.
const NUMBERED: u8 = b'#';

/// The number that a name stands for.
pub(super) fn number_in(name: &[u8]) -> Option<usize> {
    parse(name.strip_prefix(&[NUMBERED])?)
}

fn parse<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    std::str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

/// What the reader needs from the module around a dump.
#[derive(Default)]
pub(super) struct Surroundings {
    targets: Vec<u8>,
    /// What follows each type's name in its definition.
    types: AHashMap<Box<[u8]>, Box<[u8]>>,
}

impl Surroundings {
    /// Takes the target and the types from the text of a module, which has them before its globals.
    pub fn learn(&mut self, module: &[u8]) {
        self.targets.clear();
        for (_, line) in dump::lines(module) {
            match line {
                [b'%', rest @ ..] => {
                    let (name, definition) = rest.split_at(name_len(rest));
                    self.types.insert(name.into(), definition.into());
                }
                _ if line.starts_with(b"target ") => self.targets.extend_from_slice(line),
                _ if line.starts_with(b"@") || line.starts_with(b"define ") => break,
                _ => {}
            }
        }
    }
}

/// A place in the source, as `-print-inst-debug-locs` gives it.
pub(super) struct Position<'a> {
    pub file: &'a [u8],
    pub line: u32,
    pub column: u32,
}

/// `file:line:column @[ file:line:column ]`: a place, then each call that it was inlined at.
fn positions(comment: &[u8]) -> Option<Vec<Position<'_>>> {
    fn split(text: &[u8]) -> Option<(&[u8], u32)> {
        let colon = memchr::memrchr(b':', text)?;
        Some((&text[..colon], parse(&text[colon + 1..]).filter(|&number| number <= crate::store::Word::MAX_INT)?))
    }
    let (mut rest, mut all) = (comment.trim_ascii(), Vec::new());
    loop {
        let call = memchr::memmem::find(rest, b" @[ ");
        let (before, last) = split(&rest[..call.unwrap_or(rest.len())])?;
        let with_column = split(before).map(|(file, line)| Position { file, line, column: last });
        all.push(with_column.unwrap_or(Position { file: before, line: last, column: 0 }));
        let Some(call) = call else { return Some(all) };
        rest = rest[call + 4..].strip_suffix(b" ]")?;
    }
}

/// What a dump says of a node.
pub(super) struct Mention<'a> {
    pub number: u32,
    /// Empty unless it is a location that a comment spells out.
    pub positions: Vec<Position<'a>>,
}

/// How a loop's dump divides its blocks. Its exits follow them.
#[derive(Clone, Copy, Default)]
pub(super) struct LoopShape {
    pub has_preheader: bool,
    /// Whether the preheader is the function's entry and has no name, so that it has no label.
    pub starts_at_entry: bool,
    pub blocks: usize,
}

/// A dump as a module of one function. Its other globals, its nodes and its groups of attributes are placeholders.
pub(super) struct Fragment<'a> {
    pub module: Module,
    pub function: GlobalId,
    pub nodes: AHashMap<NodeId, Mention<'a>>,
    /// The globals that the dump names by number. Here too they have no name.
    pub numbered: AHashMap<GlobalId, usize>,
    pub shape: LoopShape,
}

/// Why a dump cannot be read.
pub(super) struct Unreadable {
    /// Counted from 0 at the dump's first.
    pub line: usize,
    pub cause: String,
}

impl Unreadable {
    pub fn new(text: &[u8], offset: usize, cause: impl Into<String>) -> Self {
        Self { line: memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count(), cause: cause.into() }
    }
}

/// A dump, copied line for line, with what it refers to.
#[derive(Default)]
pub(super) struct Rewritten<'a> {
    text: Vec<u8>,
    is_loop: bool,
    shape: LoopShape,
    nodes: Vec<Mention<'a>>,
    node_numbers: AHashMap<u32, usize>,
    groups: AHashMap<&'a [u8], usize>,
    /// Each with the `addrspace(N)` of its first use.
    globals: Vec<(&'a [u8], &'a [u8])>,
    known_globals: AHashSet<&'a [u8]>,
    own_name: &'a [u8],
    comdat: Option<&'a [u8]>,
    /// The names after `%` that may be those of types.
    type_names: Vec<&'a [u8]>,
    comments: Xxh3Default,
}

impl<'a> Rewritten<'a> {
    pub fn function(dump: &'a [u8]) -> Self {
        let mut new = Self { text: Vec::with_capacity(dump.len()), ..Self::default() };
        let mut lines = dump::lines(dump).map(|(_, line)| line);
        let mut attributes: &[u8] = &[];
        for line in lines.by_ref() {
            if line.starts_with(b"define ") || line.starts_with(b"declare ") {
                new.line(line, Some(attributes));
                break;
            }
            attributes = line.strip_prefix(ATTRIBUTES).map_or(attributes, <[u8]>::trim_ascii);
            new.text.push(b'\n');
        }
        lines.for_each(|line| new.line(if dump::is_of_body(line) { line } else { b"" }, None));
        new
    }

    pub fn of_loop(dump: &'a [u8]) -> Self {
        let mut new = Self { is_loop: true, text: b"define void @\"#\"() {".into(), ..Self::default() };
        // A block that the loop leaves to twice is printed twice.
        let (mut labels, mut is_repeat, mut in_loop) = (AHashSet::new(), false, true);
        for (_, line) in dump::lines(dump) {
            if let Some(label) = dump::label(line) {
                is_repeat = !labels.insert(label);
                new.shape.blocks += usize::from(in_loop && !is_repeat);
                if !is_repeat {
                    new.name(None, label);
                    new.text.push(b':');
                }
                new.text.push(b'\n');
                continue;
            }
            if line.starts_with(b"; Preheader:") {
                (new.shape.has_preheader, in_loop) = (true, false);
            } else if line.starts_with(b"; Loop:") {
                in_loop = true;
            } else if line.starts_with(b"; Exit blocks") {
                in_loop = false;
            }
            let is_code = dump::is_of_body(line) && line.starts_with(b"  ") && !is_repeat;
            new.shape.starts_at_entry |= is_code && labels.is_empty();
            new.line(if is_code { line } else { b"" }, None);
        }
        new.text.push(b'}');
        new
    }

    /// Equal for dumps that differ only in how they number metadata and attribute groups.
    pub fn hash(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(&self.text, self.comments.digest())
    }

    /// Copies a line. A function's header comes with its attributes, which take the place of its group.
    fn line(&mut self, line: &'a [u8], header: Option<&[u8]>) {
        let (line, mut copied, mut at, mut location) = (line.trim_ascii_end(), 0, 0, None);
        while let Some(skipped) = line[at..].iter().position(|&byte| matches!(byte, b'!'..=b'%' | b';' | b'@')) {
            let (start, sigil) = (at + skipped, line[at + skipped]);
            if sigil == b';' {
                self.text.extend_from_slice(&line[copied..start]);
                copied = line.len();
                if let Some(mention) =
                    location.map(|node: usize| &mut self.nodes[node]).filter(|node| node.positions.is_empty())
                {
                    mention.positions = positions(&line[start + 1..]).unwrap_or_default();
                    self.comments.update(&line[start..]);
                }
                break;
            }
            let name_start = if sigil == b'"' { start } else { start + 1 };
            at = name_start + name_len(&line[name_start..]);
            let name = &line[name_start..at];
            let is_number = name.first().is_some_and(u8::is_ascii_digit);
            match sigil {
                b'@' => self.global(name, &line[..start], header.is_some()),
                // In a function, a numbered type is told from a local only where the reader misses it.
                b'%' if !is_number && line.get(at + 1) != Some(&b'=') => self.type_names.push(name),
                b'$' if header.is_some() && line[..start].ends_with(b"comdat(") => self.comdat = Some(name),
                _ => {}
            }
            if !is_number || (sigil == b'%' && !self.is_loop) {
                continue;
            }
            self.text.extend_from_slice(&line[copied..start]);
            copied = at;
            match (sigil, header, parse::<u32>(name)) {
                (b'#', Some(attributes), _) => self.text.extend_from_slice(attributes),
                (b'#', None, _) => {
                    let next = self.groups.len();
                    let group = *self.groups.entry(name).or_insert(next);
                    self.numbered(b'#', group);
                }
                (b'!', _, Some(number)) => {
                    let node = *self.node_numbers.entry(number).or_insert(self.nodes.len());
                    self.nodes.extend((node == self.nodes.len()).then(|| Mention { number, positions: Vec::new() }));
                    location = line[..start].ends_with(b"!dbg ").then_some(node).or(location);
                    self.numbered(b'!', node);
                }
                _ => self.name(Some(sigil), name),
            }
        }
        self.text.extend_from_slice(&line[copied..]);
        self.text.push(b'\n');
    }

    fn numbered(&mut self, sigil: u8, number: usize) {
        self.text.push(sigil);
        self.text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }

    fn name(&mut self, sigil: Option<u8>, name: &[u8]) {
        self.text.extend(sigil);
        write_name(&mut self.text, name);
    }

    fn global(&mut self, name: &'a [u8], before: &'a [u8], in_header: bool) {
        if !self.known_globals.insert(name) {
            return;
        }
        if in_header && self.own_name.is_empty() {
            self.own_name = name;
        } else if !name.starts_with(b"llvm.") {
            // Calling an intrinsic declares it.
            let words = before.trim_ascii_end().rsplit(|&byte| byte == b' ');
            let space = words
                .take(8)
                .take_while(|word| !word.ends_with(b",") && !word.ends_with(b"ptr"))
                .find(|word| word.starts_with(b"addrspace("));
            self.globals.push((name, space.filter(|space| space.ends_with(b")")).unwrap_or_default()));
        }
    }

    pub fn read(mut self, surroundings: &mut Surroundings) -> Result<Fragment<'a>, Unreadable> {
        let ending = self.ending();
        let mut missed = AHashSet::<Vec<u8>>::new();
        let mut module = loop {
            let mut text = self.beginning(surroundings, &missed);
            let start = text.len();
            text.extend_from_slice(&self.text);
            text.extend_from_slice(&ending);
            let read = if self.is_loop { text::read::read_with_free_locals } else { text::read };
            let ReadError { offset, len, message } = match read(&text) {
                Ok(module) => break module,
                Err(error) => error,
            };
            let Some(name) =
                text[offset..offset + len].strip_prefix(b"%").filter(|_| message.ends_with(text::read::UNDEFINED_TYPE))
            else {
                return Err(Unreadable::new(&self.text, offset.saturating_sub(start), message));
            };
            if !missed.insert(name.into()) {
                return Err(Unreadable::new(&self.text, offset.saturating_sub(start), message));
            }
            // A type that no module has shown stays opaque.
            surroundings.types.entry(name.into()).or_insert_with(|| b" = type opaque\n"[..].into());
        };
        let rows = std::mem::take(&mut module.header.named_metadata).into_iter().flat_map(|named| named.operands);
        let nodes = rows.filter_map(Value::as_node).zip(std::mem::take(&mut self.nodes)).collect();
        let function = *module.order.get().first().ok_or_else(|| Unreadable::new(&[], 0, "this is no function"))?;
        let numbered = settle_globals(&mut module, function);
        Ok(Fragment { module, function, nodes, numbered, shape: self.shape })
    }

    /// The target, and the types that the dump needs.
    fn beginning(&self, surroundings: &Surroundings, missed: &AHashSet<Vec<u8>>) -> Vec<u8> {
        let (mut text, mut defined) = (surroundings.targets.clone(), AHashSet::new());
        let is_numbered = |name: &[u8]| name.first().is_some_and(u8::is_ascii_digit);
        let mut wanted: Vec<&[u8]> = self.type_names.iter().copied().chain(missed.iter().map(Vec::as_slice)).collect();
        if missed.iter().any(|name| is_numbered(name)) {
            wanted.extend(surroundings.types.keys().map(|name| &name[..]).filter(|name| is_numbered(name)));
        }
        if !missed.is_empty() {
            wanted.sort_unstable();
        }
        while let Some(name) = wanted.pop() {
            // A loop's numbered types were given names along with its locals.
            let as_numbered = || surroundings.types.get(name.strip_prefix(b"\"#")?.strip_suffix(b"\"")?);
            let Some(definition) =
                as_numbered().or_else(|| surroundings.types.get(name)).filter(|_| defined.insert(name))
            else {
                continue;
            };
            text.push(b'%');
            text.extend_from_slice(name);
            text.extend_from_slice(definition);
            let parts = memchr::memchr_iter(b'%', definition).map(|sigil| &definition[sigil + 1..]);
            wanted.extend(parts.map(|part| &part[..name_len(part)]));
        }
        text
    }

    /// Placeholders for all else that the dump refers to.
    fn ending(&self) -> Vec<u8> {
        let mut text = vec![b'\n'];
        for &(name, space) in &self.globals {
            text.push(b'@');
            write_name(&mut text, name);
            text.extend([b" = external ", space, b" global i8\n"].concat());
        }
        // A comdat that is not named has the function's name.
        if let name @ [_, ..] = self.comdat.unwrap_or(self.own_name) {
            text.push(b'$');
            write_name(&mut text, name);
            text.extend_from_slice(b" = comdat any\n");
        }
        for group in 0..self.groups.len() {
            let _ = writeln!(text, "attributes #{group} = {{ \"{}\"=\"{group}\" }}", unseen::MARK);
        }
        let mut list = b"!nodes = !{".to_vec();
        for node in 0..self.nodes.len() {
            let mut digits = itoa::Buffer::new();
            let digits = digits.format(node).as_bytes();
            [b"!", digits, b" = distinct !{}\n"].into_iter().for_each(|part| text.extend_from_slice(part));
            [if node == 0 { &b"!"[..] } else { b", !" }, digits]
                .into_iter()
                .for_each(|part| list.extend_from_slice(part));
        }
        [text, list, b"}\n".into()].concat()
    }
}

/// Numbers must rise through a text, so one is written as a name.
fn write_name(text: &mut Vec<u8>, name: &[u8]) {
    if name.first().is_some_and(u8::is_ascii_digit) {
        text.extend([b'"', NUMBERED].iter().chain(name).chain(b"\""));
    } else {
        text.extend_from_slice(name);
    }
}

/// Makes a function of each placeholder that is called, and takes the names from those that stand for numbers.
fn settle_globals(module: &mut Module, function: GlobalId) -> AHashMap<GlobalId, usize> {
    let mut called = Vec::new();
    if let Some((view, func)) = module.body(function) {
        let insts = view.packed_rows(func).map(InstId::new);
        called.extend(insts.filter_map(|inst| Some((view.direct_callee(inst)?, view.detail(inst).ty))));
    }
    for (callee, value_ty) in called {
        module.tables.update_global(callee, |global| {
            if global.kind == GlobalKind::Variable {
                *global = Global { kind: GlobalKind::Function, value_ty, ..*global };
            }
        });
    }
    let numbered = module.order.get().iter().filter_map(|&id| Some((id, number_in(module.tables.global_name(id))?)));
    let numbered: AHashMap<GlobalId, usize> = numbered.collect();
    numbered.keys().for_each(|&id| module.tables.update_global(id, |global| global.name = StrId::NONE));
    numbered
}
