//! A whole module, cut into pieces that print independently.

use std::io::{self, Write};

use super::numbering::Numbering;
use super::ordered::write_in_order;
use super::printer::Printer;
use crate::ir::*;

/// How many one-line items make a piece: few enough that its text stays in cache until it is written.
const LINES_PER_PIECE: usize = 1024;

/// Writes `module` as text. It needs no buffered writer: writes are large.
pub fn module(module: &Module, out: &mut (impl Write + Send)) -> io::Result<()> {
    write(module, out)
}

/// The text of a module.
pub fn to_string(source: &Module) -> String {
    let mut text = Vec::new();
    module(source, &mut text).expect("writing to memory cannot fail");
    String::from_utf8(text).expect("every byte outside ASCII is escaped")
}

/// The nodes that a module's text lists, in its order. The table may hold others, to which nothing refers any more.
pub fn listed_nodes(module: &Module) -> Vec<NodeId> {
    Numbering::of(module).nodes.order
}

fn write(module: &Module, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let numbering = Numbering::of(module);
    let pieces = pieces(module, &numbering);
    write_in_order(pieces.len(), out, || {
        let (mut printer, pieces) = (Printer::of_whole(module, &numbering), &pieces);
        move |index: usize, buffer: &mut Vec<u8>| {
            // Growing step by step would touch twice the memory.
            let room = pieces[index].room(module);
            if buffer.capacity() < room {
                *buffer = Vec::with_capacity(room);
            }
            std::mem::swap(&mut printer.out.0, buffer);
            printer.piece(&pieces[index]);
            std::mem::swap(&mut printer.out.0, buffer);
        }
    })
}

struct Piece<'a> {
    /// Whether a blank line comes first.
    opens_section: bool,
    items: Items<'a>,
}

impl Piece<'_> {
    /// More bytes than its text is likely to take.
    fn room(&self, module: &Module) -> usize {
        const LEAST: usize = 1 << 17;
        let Items::Functions(functions) = self.items else { return LEAST };
        let body = functions.iter().find_map(|&function| module.body(function));
        body.map_or(LEAST, |(view, _)| LEAST.max(64 * view.columns.uses.len()))
    }
}

enum Items<'a> {
    Header(&'a Header),
    Structs(&'a [TypeId]),
    Comdats(&'a [ComdatId]),
    Symbols(&'a [GlobalId]),
    Functions(&'a [GlobalId]),
    Groups(&'a [AttrSetId]),
    Named(&'a [NamedMetadata]),
    Nodes(&'a [NodeId]),
}

fn pieces<'a>(module: &'a Module, numbering: &'a Numbering) -> Vec<Piece<'a>> {
    fn section<'a, T>(all: &'a [T], items: fn(&'a [T]) -> Items<'a>) -> impl Iterator<Item = Piece<'a>> {
        let runs = all.chunks(LINES_PER_PIECE).enumerate();
        runs.map(move |(index, run)| Piece { opens_section: index == 0, items: items(run) })
    }
    let (symbols, unseparated) = (&numbering.symbols, |items| Piece { opens_section: false, items });
    let mut pieces = vec![unseparated(Items::Header(&module.header))];
    pieces.extend(section(&numbering.structs.order, Items::Structs));
    pieces.extend(numbering.comdats.chunks(LINES_PER_PIECE).map(Items::Comdats).map(unseparated));
    for symbols in [&symbols.variables, &symbols.aliases, &symbols.ifuncs] {
        pieces.extend(section(symbols, Items::Symbols));
    }
    // A piece of functions ends with its chunk.
    let (mut chunk, mut count) = (None, 0);
    let runs = symbols.functions.chunk_by(|_, &next| {
        let next_chunk = module.tables.global(next).body.map(|body| body.chunk).or(chunk);
        let continues = std::mem::replace(&mut chunk, next_chunk) == next_chunk && count < LINES_PER_PIECE;
        count = if continues { count + 1 } else { 0 };
        continues
    });
    pieces.extend(runs.map(Items::Functions).map(unseparated));
    pieces.extend(section(&numbering.groups.order, Items::Groups));
    pieces.extend(section(&module.header.named_metadata, Items::Named));
    pieces.extend(section(&numbering.nodes.order, Items::Nodes));
    pieces
}

impl Printer<'_> {
    fn piece(&mut self, piece: &Piece<'_>) {
        if piece.opens_section {
            self.newline();
        }
        match piece.items {
            Items::Header(header) => self.header(header),
            Items::Structs(types) => types.iter().for_each(|&ty| _ = self.type_definition(ty).newline()),
            Items::Comdats(comdats) => comdats.iter().for_each(|&id| _ = self.newline().comdat(id).newline()),
            Items::Symbols(globals) => globals.iter().for_each(|&id| _ = self.global(id)),
            Items::Functions(functions) => functions.iter().for_each(|&id| _ = self.newline().global(id)),
            Items::Groups(sets) => sets.iter().for_each(|&set| self.group_definition(set)),
            Items::Named(lists) => lists.iter().for_each(|named| _ = self.named_metadata(named).newline()),
            Items::Nodes(nodes) => nodes.iter().for_each(|&id| _ = self.node(id).newline()),
        }
    }

    fn header(&mut self, header: &Header) {
        // LLVM's tools put their input's path here, which would make output depend on where a file lies.
        let id = self.tables.str(header.source_filename);
        if !id.is_empty() {
            self.out.str("; ModuleID = '");
            for &byte in id {
                if matches!(byte, b' '..=b'~') { self.out.byte(byte) } else { self.out.escape(byte) }
            }
            self.out.str("'\n");
        }
        for (phrase, text) in [
            ("source_filename = ", header.source_filename),
            ("target datalayout = ", header.data_layout),
            ("target triple = ", header.triple),
        ] {
            if text.is_some() {
                self.optional_string(phrase, text);
                self.newline();
            }
        }
        if header.asm.is_some() {
            self.newline();
            let asm = self.tables.str(header.asm);
            for line in asm.strip_suffix(b"\n").unwrap_or(asm).split(|&byte| byte == b'\n') {
                self.words("module asm ");
                self.string(line);
                self.newline();
            }
        }
    }
}
