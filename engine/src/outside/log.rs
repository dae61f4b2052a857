//! Reading a log of `-print-changed`, `-print-after-all` and their like, a dump at a time.

use std::io::{self, Read};

use ahash::AHashMap;
use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64;

use super::dump::{self, Banner, Dump, Event};
use super::fragment::{Rewritten, Surroundings, Unreadable};
use super::function::Importer;
use super::history::{History, ONLY};
use super::{module, splice};
use crate::demangle::printable;
use crate::ir::*;
use crate::text;

/// How much is read at a time.
const BLOCK_BYTES: u64 = 1 << 18;
/// How many lines of [`Log::messages`] are kept.
const MESSAGE_LINES: usize = 12;

/// What a log holds.
pub struct Log {
    /// One for each dump that changed something. Empty if there was no IR to read.
    pub stages: Vec<Stage>,
    pub skipped: Vec<Skipped>,
    /// The first lines other than IR after the last banner, where a tool says why it stopped.
    pub messages: Vec<String>,
}

/// A dump that could not be read. The stage that next shows its function says so too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub pass: String,
    /// Of the fault, counted from 1.
    pub line: usize,
    pub cause: String,
}

/// Reads a log to its end. `original` is the module that LLVM started from, which a log that shows no whole module
/// needs for its types, globals and metadata. Only one dump at a time is held in memory.
pub fn read_log(mut source: impl Read, original: Option<Module>) -> io::Result<Log> {
    let mut reader = Reader::default();
    reader.history.prologue = Some(Default::default());
    if let Some(original) = original {
        reader.surroundings.learn(&heading(&original));
        module::import(&mut reader.history, original);
        reader.history.commit("input", None, &[]);
    }
    let stars = memmem::Finder::new(b"*** ");
    // `buffer[start..]` begins at line `line`, with a banner if `banner_len` is not 0.
    let (mut buffer, mut start, mut banner_len, mut searched, mut line) = (Vec::new(), 0, 0, 0, 1);
    loop {
        if let Some(next) = dump::next_banner(&buffer, &stars, searched) {
            let (banner, text) = buffer[start..next.start].split_at(banner_len);
            reader.entry(banner, text, line, false);
            line += memchr::memchr_iter(b'\n', &buffer[start..next.start]).count();
            (start, banner_len, searched) = (next.start, next.len(), next.end);
            continue;
        }
        buffer.drain(..start);
        let fresh = searched - start;
        (start, searched) = (0, fresh + memchr::memrchr(b'\n', &buffer[fresh..]).map_or(0, |newline| newline + 1));
        // A line of any length is searched a bounded number of times.
        let wanted = BLOCK_BYTES.max((buffer.len() - searched) as u64);
        if source.by_ref().take(wanted).read_to_end(&mut buffer)? == 0 {
            break;
        }
    }
    let (banner, text) = buffer.split_at(banner_len);
    reader.entry(banner, text, line, true);
    let untabbed = |line: &[u8]| line.split(|&byte| byte == b'\t').map(printable).collect::<Vec<_>>().join(" ");
    let messages = dump::messages(text).take(MESSAGE_LINES).map(untabbed).collect();
    Ok(Log { stages: reader.history.into_stages(), skipped: reader.skipped, messages })
}

/// The text of a module, for its target and its types.
fn heading(module: &Module) -> Vec<u8> {
    /// Takes text up to the first body, then stops the printer.
    struct Heading(Vec<u8>);

    impl io::Write for Heading {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.extend_from_slice(bytes);
            memmem::find(bytes, b"\ndefine ").map_or(Ok(bytes.len()), |_| Err(io::ErrorKind::WriteZero.into()))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut heading = Heading(Vec::new());
    let _ = text::write::module(module, &mut heading);
    heading.0
}

/// What spares the next dump of a function a parse.
#[derive(Default)]
struct Seen {
    /// The hashes of the text of its last dump, and of that text renumbered.
    whole: Option<[u64; 2]>,
    /// The hashes of the dumps of its loops that are part of it as it now stands.
    loops: ahash::AHashSet<u64>,
}

#[derive(Default)]
struct Reader {
    history: History,
    importer: Importer,
    surroundings: Surroundings,
    /// By function, as its header spells its name.
    seen: AHashMap<Box<[u8]>, Seen>,
    /// The hash of the last whole module, unless something has changed since.
    module_hash: Option<u64>,
    /// The function that was named last, for a banner that names none.
    function: Vec<u8>,
    /// By function, the passes whose work on it no stage has shown in full; under no name, those of the module.
    unshown: AHashMap<Vec<u8>, Vec<String>>,
    /// The pass in whose dump each global first appeared, until the log shows the global itself.
    makers: AHashMap<GlobalId, String>,
    /// The functions that have been dumped on their own.
    dumped: ahash::AHashSet<GlobalId>,
    /// Whether a function or a loop has changed since the last whole module.
    has_gaps: bool,
    /// For the next stage.
    caveats: Vec<String>,
    skipped: Vec<Skipped>,
}

impl Reader {
    /// A banner at `line`, and the text up to the next.
    fn entry(&mut self, banner: &[u8], text: &[u8], line: usize, is_last: bool) {
        let Some(banner) = Banner::parse(banner) else { return };
        if let Some(name) = banner.function_of_loop().or(banner
            .unit
            .first()
            .is_some_and(|first| !b"[(".contains(first))
            .then_some(banner.unit))
            && (banner.function_of_loop().is_some() || self.history.tables.find_global(name).is_some())
        {
            name.clone_into(&mut self.function);
        }
        let pass = || printable(banner.pass);
        let (read, name) = match banner.event {
            Event::Nothing => return,
            Event::Invalidated if banner.pass.starts_with(b"PassManager") || banner.pass.ends_with(b"Adaptor") => {
                return;
            }
            Event::Invalidated => return self.leave_unshown(self.function.clone(), pass()),
            Event::Deleted => (Ok(self.delete(banner.unit)), pass()),
            Event::Start => (self.dump(&banner, text, is_last), "input".into()),
            Event::Before => (self.dump(&banner, text, is_last), format!("before {}", pass())),
            Event::After => (self.dump(&banner, text, is_last), pass()),
        };
        if let Err(Unreadable { line: within, cause }) = &read {
            self.skipped.push(Skipped { pass: name.clone(), line: line + 1 + within, cause: cause.clone() });
            let is_of_function = !matches!(Dump::of(text, &banner), Dump::Module);
            self.leave_unshown(if is_of_function { self.function.clone() } else { Vec::new() }, name.clone());
        }
        if self.history.differs() || (self.history.is_empty() && read.is_ok_and(|is_imported| is_imported)) {
            self.history.commit(&name, Some(line), &std::mem::take(&mut self.caveats));
        } else if self.history.has_moved() {
            self.history.amend();
        }
        self.caveats.clear();
        if let Some(prologue) = &mut self.history.prologue {
            prologue.has_every_body |= banner.event == Event::Start || banner.unit == b"[module]";
        }
    }

    fn leave_unshown(&mut self, function: Vec<u8>, pass: String) {
        let passes = self.unshown.entry(function).or_default();
        if !passes.contains(&pass) {
            passes.push(pass);
        }
    }

    fn catch_up(&mut self, mut passes: Vec<String>) {
        passes.sort_unstable();
        passes.dedup();
        if !passes.is_empty() {
            self.caveats.push(format!("may include work of {} that the log did not show", passes.join(", ")));
        }
    }

    /// Returns whether anything was imported.
    fn dump(&mut self, banner: &Banner<'_>, text: &[u8], is_last: bool) -> Result<bool, Unreadable> {
        let cut_short = || Unreadable::new(text, text.len().saturating_sub(1), "the log ends within it");
        let read = match Dump::of(text, banner) {
            Dump::Module => self.module(text, is_last),
            Dump::Loop if is_last && !text.ends_with(b"\n") => Err(cut_short()),
            Dump::Loop => self.of_loop(banner, text),
            Dump::Functions(functions) => {
                // One that cannot be read does not keep the others from being read.
                let mut first_fault = None;
                for range in functions {
                    let before = || Unreadable::new(text, range.start, "").line;
                    let read = self.function(banner, &text[range.clone()]);
                    first_fault =
                        first_fault.or(read.err().map(|fault| Unreadable { line: before() + fault.line, ..fault }));
                }
                first_fault.map_or(Ok(true), Err)
            }
            Dump::Empty => Ok(false),
            Dump::Other => Err(Unreadable::new(text, 0, "it is a diff, not IR: use -print-changed without `=diff`")),
        };
        let lines = || memchr::memchr_iter(b'\n', text.trim_ascii_end()).count();
        read.map_err(|fault| if is_last && fault.line >= lines() { cut_short() } else { fault })
    }

    fn module(&mut self, text: &[u8], is_last: bool) -> Result<bool, Unreadable> {
        let hash = Some(xxh3_64(text));
        if hash == self.module_hash {
            return Ok(false);
        }
        let text = dump::without_messages(text);
        let source = text::read(&text).map_err(|error| Unreadable::new(&text, error.offset, error.message))?;
        if is_last && !self.looks_whole(&text, &source) {
            return Err(Unreadable::new(&text, text.len(), "the log ends within it"));
        }
        self.surroundings.learn(&text);
        let is_first = self.history.prologue.is_some();
        module::import(&mut self.history, source);
        self.seen.clear();
        self.makers.clear();
        self.importer.numbering = Default::default();
        self.module_hash = hash;
        let had_gaps = std::mem::take(&mut self.has_gaps);
        if is_first && !self.history.is_empty() {
            self.caveats.push("the log's first whole module: what it adds may have been there from the start".into());
        } else if had_gaps {
            self.caveats.push(
                "may include what earlier passes did to globals and metadata, which only a whole module shows".into(),
            );
        }
        let passes = self.unshown.drain().flat_map(|(_, passes)| passes).collect();
        self.catch_up(passes);
        Ok(true)
    }

    /// A module that was cut between two items still parses. It lacks what LLVM prints last.
    fn looks_whole(&self, text: &[u8], source: &Module) -> bool {
        let had_functions = self.history.order().iter().any(|&id| self.history.tables.global(id).body.is_some());
        text.ends_with(b"\n")
            && dump::defines_its_groups(text)
            && (self.history.header.named_metadata.is_empty() || !source.header.named_metadata.is_empty())
            && (!had_functions || source.functions().next().is_some())
    }

    fn function(&mut self, banner: &Banner<'_>, text: &[u8]) -> Result<(), Unreadable> {
        let name = dump::function_name(text);
        let hash = xxh3_64(text);
        self.function = crate::text::read::unescape(name);
        let last = self.seen.get(&self.function[..]).and_then(|seen| seen.whole);
        if last.is_some_and(|last| last[0] == hash) {
            self.unshown.remove(&self.function);
            return Ok(());
        }
        let rewritten = Rewritten::function(text);
        let whole = Some([hash, rewritten.hash()]);
        let mut passes = Vec::new();
        if last.is_none_or(|last| last[1] != rewritten.hash()) {
            let fragment = rewritten.read(&mut self.surroundings)?;
            let earlier = self.history.tables.find_global(&self.function).and_then(|id| self.history.body(id));
            let known = self.history.order().len();
            let id = self.importer.function(&mut self.history, &fragment);
            passes.extend(self.makers.remove(&id));
            let fresh = self.history.order()[known..].iter().filter(|&&fresh| fresh != id);
            self.makers.extend(fresh.map(|&fresh| (fresh, printable(banner.pass))));
            if let Some(earlier) = earlier.filter(|_| self.history.differs() && banner.unit != b"[module]") {
                passes.extend(self.passes_on_callees(id, &earlier));
            }
            self.dumped.insert(id);
            self.has_gaps |= self.history.differs();
            self.module_hash.take_if(|_| self.history.has_moved());
        }
        passes.extend(self.unshown.remove(&self.function).unwrap_or_default());
        self.catch_up(passes);
        self.seen.insert(self.function[..].into(), Seen { whole, ..Seen::default() });
        Ok(())
    }

    /// A pass that changes a function's type rewrites the calls to it, but its dump has none of the callers.
    fn passes_on_callees(&self, caller: GlobalId, earlier: &ChunkBuf) -> Vec<String> {
        let tables = &self.history.tables;
        let calls = |body: &ChunkBuf| -> ahash::AHashSet<(GlobalId, TypeId)> {
            let view = View::packed(tables, body.columns());
            let typed = |inst| Some((view.direct_callee(inst)?, view.call(inst)?.fn_ty));
            view.packed_rows(ONLY).map(InstId::new).filter_map(typed).collect()
        };
        let (old, new) = (calls(earlier), self.history.body(caller).as_ref().map(calls).unwrap_or_default());
        let retyped: ahash::AHashSet<GlobalId> = new.difference(&old).map(|&(callee, _)| callee).collect();
        let callees = old.difference(&new).map(|&(callee, _)| callee).filter(|callee| retyped.contains(callee));
        callees.map(|callee| format!("a pass on @{}", printable(tables.global_name(callee)))).collect()
    }

    fn of_loop(&mut self, banner: &Banner<'_>, text: &[u8]) -> Result<bool, Unreadable> {
        let hash = xxh3_64(text);
        let seen = self.seen.entry(self.function[..].into()).or_default();
        if seen.loops.contains(&hash) {
            return Ok(false);
        }
        let fragment = Rewritten::of_loop(text).read(&mut self.surroundings)?;
        let function = self.history.tables.find_global(&self.function);
        if !function.is_some_and(|id| splice::import(&mut self.importer, &mut self.history, id, &fragment)) {
            seen.loops.insert(hash);
            let cause = "it is of a loop that the log has not shown within a function: use -print-loop-func-scope";
            return Err(Unreadable::new(text, 0, cause));
        }
        if self.history.has_moved() {
            (*seen, self.module_hash) = (Seen::default(), None);
        }
        seen.loops.insert(hash);
        if self.history.differs() {
            self.has_gaps = true;
            self.caveats.push("the log shows only the loop, its preheader and its exits".into());
            self.leave_unshown(self.function.clone(), printable(banner.pass));
        }
        Ok(true)
    }

    /// The unit is a function, a list of them, or `[module]` for all that a filter lets through.
    fn delete(&mut self, unit: &[u8]) -> bool {
        let list = unit.strip_prefix(b"(").and_then(|list| list.strip_suffix(b")")).unwrap_or(unit);
        let mut gone: Vec<GlobalId> = match unit {
            b"[module]" => self.dumped.drain().collect(),
            _ => list
                .split(|&byte| byte == b',')
                .filter_map(|name| self.history.tables.find_global(name.trim_ascii()))
                .collect(),
        };
        gone.retain(|&id| self.history.tables.global(id).kind != crate::GlobalKind::Absent);
        self.history.remove(&gone);
        self.seen.clear();
        self.module_hash = None;
        false
    }
}
