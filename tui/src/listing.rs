//! The printed lines of a subject, without blank lines and, unless asked for, without debug info.

use std::borrow::Cow;
use std::ops::Range;

use ecsir_engine::text::write::{self, Printer, Spans};
use ecsir_engine::*;

use crate::page::Subject;
use crate::text::{Class, Span, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detail {
    pub debug: bool,
    pub demangle: bool,
}

impl Default for Detail {
    fn default() -> Self {
        Self { debug: false, demangle: true }
    }
}

/// The first line of each instruction or block, by its row less that of the function's first.
#[derive(Default)]
struct Starts {
    first_row: usize,
    lines: Vec<Option<u32>>,
}

impl Starts {
    /// Rows come in order.
    fn note(&mut self, row: usize, line: usize) {
        if self.lines.is_empty() {
            self.first_row = row;
        }
        self.lines.resize(row + 1 - self.first_row, None);
        self.lines[row - self.first_row].get_or_insert(line as u32);
    }

    fn get(&self, row: usize) -> Option<usize> {
        Some((*self.lines.get(row.checked_sub(self.first_row)?)?)? as usize)
    }
}

/// Never empty.
pub struct Listing {
    printed: write::Listing,
    shows_debug: bool,
    insts: Starts,
    blocks: Starts,
}

impl Listing {
    pub fn new(module: &Module, subject: Subject, shows_debug: bool) -> Self {
        let printed = match subject {
            Subject::Global(global) if diff::symbol(module, global).is_none() => comment("; not in this stage"),
            Subject::Global(global) => global_lines(module, global, shows_debug),
            Subject::Node(node) if node.index() >= module.tables[store::Tag::Node].len() => {
                comment("; not in this stage")
            }
            Subject::Node(node) => node_lines(module, node),
            Subject::Module => module_lines(module),
        };
        let (mut insts, mut blocks) = (Starts::default(), Starts::default());
        for (number, line) in printed.lines.iter().enumerate() {
            match line.row.kind() {
                ValueKind::Inst(inst) => insts.note(inst.index(), number),
                ValueKind::Block(block) => blocks.note(block.index(), number),
                _ => {}
            }
        }
        Self { printed, shows_debug, insts, blocks }
    }

    pub fn len(&self) -> usize {
        self.printed.lines.len()
    }

    /// The instruction, block, global or node that a line belongs to, or the name of its named metadata.
    pub fn entity(&self, line: usize) -> Value {
        self.printed.lines[line].row
    }

    /// The lines that define `value`; none if it is hidden or of another subject.
    pub fn lines_of(&self, value: Value) -> Range<usize> {
        let first = match value.kind() {
            ValueKind::Arg(_) => return 0..1,
            ValueKind::Inst(inst) => self.insts.get(inst.index()),
            ValueKind::Block(block) => self.blocks.get(block.index()),
            ValueKind::Global(_) => (self.entity(0) == value).then_some(0),
            _ => self.printed.lines.iter().position(|line| line.row == value && value.is_some()),
        };
        first.map_or(0..0, |first| {
            first..first + self.printed.lines[first..].iter().take_while(|line| line.row == value).count()
        })
    }

    /// The values that a line names.
    pub fn values(&self, line: usize) -> impl Iterator<Item = Value> {
        self.printed.tokens_of(&self.printed.lines[line]).iter().filter_map(|token| token.value.some())
    }

    /// The stretches of a line that are debug attachments, each with the separator before it, or that pad a label.
    fn hidden(&self, line: usize) -> impl Iterator<Item = Range<usize>> {
        let line = &self.printed.lines[line];
        let text = self.printed.text_of(line);
        self.printed.tokens_of(line).array_windows().filter_map(move |[first, second]| {
            match (first.class, second.class) {
                (write::Class::Metadata, _)
                    if !self.shows_debug && matches!(&text[first.span.clone()], "!dbg" | "!DIAssignID") =>
                {
                    Some(text[..first.span.start].trim_end().trim_end_matches(',').len()..second.span.end)
                }
                (write::Class::Local, write::Class::Comment) if line.row.as_block().is_some() => {
                    Some(first.span.end + ":  ".len()..second.span.start).filter(|padding| !padding.is_empty())
                }
                _ => None,
            }
        })
    }

    pub fn str(&self, line: usize) -> Cow<'_, str> {
        let whole = self.printed.text_of(&self.printed.lines[line]);
        match self.hidden(line).next() {
            None => whole.into(),
            Some(hidden) if hidden.end == whole.len() => whole[..hidden.start].into(),
            Some(_) => self.text(line).string.into(),
        }
    }

    pub fn text(&self, line: usize) -> Text {
        let whole = classified(&self.printed, line);
        let (mut shown, mut done) = (Text::default(), 0);
        for hidden in self.hidden(line) {
            shown = shown.join(&whole.slice(done..hidden.start));
            done = hidden.end;
        }
        if done == 0 { whole } else { shown.join(&whole.slice(done..whole.string.len())) }
    }

    /// The name of a local that has one, as its definition spells it.
    pub fn local_name(&self, value: Value) -> Option<Text> {
        let line = &self.printed.lines[self.lines_of(value).next()?];
        let token = self.printed.tokens_of(line).iter().find(|token| token.value == value)?;
        let name = &self.printed.text_of(line)[token.span.clone()];
        Some(if value.as_block().is_some() {
            Text::new(Class::Label, format_args!("%{name}"))
        } else {
            Text::new(Class::Local, name)
        })
    }
}

/// The first line of what `print` prints, without debug attachments.
pub fn snippet<'a>(
    module: &'a Module,
    print: impl for<'p> FnOnce(&'p mut Printer<'a, Spans>) -> &'p mut Printer<'a, Spans>,
) -> Text {
    let printed = print(&mut Printer::with_spans(module)).newline().take_listing();
    Listing { printed, shows_debug: false, insts: Starts::default(), blocks: Starts::default() }.text(0)
}

fn classified(printed: &write::Listing, line: usize) -> Text {
    let line = &printed.lines[line];
    let mut awaits_opcode = line.row.is_some();
    let span = |token: &write::Token| {
        let class = match token.class {
            write::Class::Keyword if std::mem::take(&mut awaits_opcode) => Class::Opcode,
            write::Class::Keyword | write::Class::Attribute => Class::Keyword,
            write::Class::Type => Class::Type,
            write::Class::Local if token.value.as_block().is_some() => Class::Label,
            write::Class::Local => Class::Local,
            write::Class::Global => Class::Global,
            write::Class::Metadata => Class::Metadata,
            write::Class::Number | write::Class::String => Class::Literal,
            write::Class::Comment => Class::Faint,
        };
        awaits_opcode &= class == Class::Local || class == Class::Global;
        Span { bytes: token.span.clone(), class, value: token.value }
    };
    Text { string: printed.text_of(line).to_owned(), spans: printed.tokens_of(line).iter().map(span).collect() }
}

/// Appends a line that is one token, and returns it.
fn append(printed: &mut write::Listing, text: &str, class: write::Class, row: Value) -> write::Line {
    let (start, first) = (printed.text.len(), printed.tokens.len());
    printed.text.push_str(text);
    printed.tokens.push(write::Token { span: 0..text.trim_end_matches(':').len(), class, value: row });
    write::Line { span: start..printed.text.len(), row, tokens: first..first + 1 }
}

fn comment(text: &str) -> write::Listing {
    let mut printed = write::Listing::default();
    let line = append(&mut printed, text, write::Class::Comment, Value::NONE);
    printed.lines.push(line);
    printed
}

fn global_lines(module: &Module, global: GlobalId, shows_debug: bool) -> write::Listing {
    let mut printer = Printer::with_spans(module);
    let mut printed = printer.global(global).take_listing();
    let Some((view, func)) = module.body(global) else { return printed };
    let is_noise = |row: Value| !shows_debug && row.as_inst().is_some_and(|inst| view.opcode(inst).is_debug_record());
    printed.lines.retain(|line| !line.span.is_empty() && !is_noise(line.row));
    printed.lines.last_mut().into_iter().for_each(|brace| brace.row = Value::NONE);
    // IR leaves out the label of an unnamed entry block, but the cursor needs somewhere to go.
    let entry = view.func(func).entry;
    if view.block(entry).name.is_none() {
        let label = format!("{}:", view.args(func).filter(|&arg| view.arg(arg).name.is_none()).count());
        let line = append(&mut printed, &label, write::Class::Local, entry.into());
        printed.lines.insert(1, line);
    }
    printed
}

/// A node, then the first of those that it refers to.
fn node_lines(module: &Module, node: NodeId) -> write::Listing {
    const MAX_CHILDREN: usize = 200;
    let (mut printer, mut seen) = (Printer::with_spans(module), ahash::AHashSet::new());
    for node in [node]
        .into_iter()
        .chain(module.tables.node(node).children().take(MAX_CHILDREN))
        .filter(|&node| seen.insert(node))
    {
        printer.node(node).newline();
    }
    printer.take_listing()
}

fn module_lines(module: &Module) -> write::Listing {
    let (mut printer, named) = (Printer::with_spans(module), &module.header.named_metadata);
    named.iter().for_each(|named| _ = printer.named_metadata(named).newline());
    let mut printed = printer.take_listing();
    printed.lines.iter_mut().zip(named).for_each(|(line, named)| line.row = named.name.into());
    let [source, triple] =
        [module.header.source_filename, module.header.triple].map(|text| module.tables.str(text).escape_ascii());
    let line =
        append(&mut printed, &format!("; module \"{source}\" for \"{triple}\""), write::Class::Comment, Value::NONE);
    printed.lines.insert(0, line);
    printed
}
