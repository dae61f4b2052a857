//! The module's block: its header, its globals, and the order of the blocks inside it.

use ahash::AHashMap;
use rayon::prelude::*;

use super::body::{self, Bodies};
use super::numbering::{Numbering, align_number, attrs_number, type_number};
use super::{attributes, constants, metadata, types};
use crate::bitcode::codes::{ENTRY, GLOBAL_LAYOUTS, GlobalPart, LINKAGES, UNNAMED_ADDRS, block, md, module};
use crate::bitcode::stream::Writer;
use crate::*;

pub(super) fn write(stream: &mut Writer, module: &Module, numbering: &Numbering, strings: &mut Vec<u8>) {
    let (tables, header) = (&numbering.tables, &module.header);
    stream.record(module::VERSION, &[2]);
    stream.block(block::INFO, body::define_abbreviations);
    stream.block(block::TYPES, |stream| types::write(stream, tables));
    attributes::write(stream, tables);
    let texts = [
        (module::TRIPLE, header.triple),
        (module::DATA_LAYOUT, header.data_layout),
        (module::ASM, header.asm),
        (module::SOURCE_FILENAME, header.source_filename),
    ];
    texts
        .into_iter()
        .filter(|(_, text)| text.is_some())
        .for_each(|(code, text)| stream.text_record(code, &[], tables.str(text)));
    let mut globals = Globals { stream, numbering, strings, listed: AHashMap::new(), counts: AHashMap::new() };
    module.globals().for_each(|(_, global)| globals.write(&global));
    stream.block(block::CONSTANTS, |stream| constants::write(stream, module, numbering));
    stream.block(block::METADATA_KINDS, |stream| {
        (0..)
            .zip(&numbering.kinds)
            .for_each(|(id, &kind)| stream.text_record(md::KIND, &[id], tables.md_kind_name(kind)));
    });
    stream.block(block::METADATA, |stream| metadata::write(stream, module, numbering));
    for (id, names) in [(block::BUNDLE_TAGS, &numbering.bundle_tags), (block::SYNC_SCOPES, &numbering.sync_scopes)] {
        stream.block(id, |stream| names.iter().for_each(|&name| stream.text_record(ENTRY, &[], tables.str(name))));
    }

    let bodies: Vec<Body> = module.globals().filter_map(|(_, global)| global.body).collect();
    let runs: Vec<&[Body]> = bodies.chunk_by(|one, next| one.chunk == next.chunk).collect();
    for wave in runs.chunks(32 * rayon::current_num_threads()) {
        let encode = |run: &&[Body]| Bodies::new(module.view(run[0].chunk), numbering).write(run);
        wave.par_iter().map(encode).collect::<Vec<_>>().into_iter().for_each(|mut part| stream.append(&mut part));
    }
}

struct Globals<'a> {
    stream: &'a mut Writer,
    numbering: &'a Numbering,
    strings: &'a mut Vec<u8>,
    /// The sections, collectors and comdats written so far, by their record's code and their name.
    listed: AHashMap<(u64, StrId), u64>,
    counts: AHashMap<u64, u64>,
}

impl Globals<'_> {
    /// Adds a name to the string table, and gives its offset and length.
    fn symbol(&mut self, name: StrId) -> [u64; 2] {
        let (start, name) = (self.strings.len(), self.numbering.tables.str(name));
        self.strings.extend_from_slice(name);
        [if name.is_empty() { 0 } else { start as u64 }, name.len() as u64]
    }

    /// One more than the place of `name` among the records `code`, writing it if it is new; zero for no name.
    fn listed(&mut self, code: u64, name: StrId, write: impl FnOnce(&mut Self)) -> u64 {
        if name.is_some() && !self.listed.contains_key(&(code, name)) {
            let count = self.counts.entry(code).or_default();
            *count += 1;
            self.listed.insert((code, name), *count);
            write(self);
        }
        self.listed.get(&(code, name)).copied().unwrap_or(0)
    }

    fn listed_text(&mut self, code: u64, name: StrId) -> u64 {
        self.listed(code, name, |globals| globals.stream.text_record(code, &[], globals.numbering.tables.str(name)))
    }

    fn write(&mut self, global: &Global) {
        let (numbering, tables) = (self.numbering, &self.numbering.tables);
        let Some(&(code, _, parts)) = GLOBAL_LAYOUTS.iter().find(|(_, kind, _)| *kind == global.kind) else { return };
        let name = self.symbol(global.name);
        let (mut operands, space) = (name.to_vec(), u64::from(tables.address_space(global.ptr_ty).unwrap_or(0)));
        let has = |flag: GlobalFlags| u64::from(global.flags.contains(flag));
        for &part in parts {
            let operand = match part {
                GlobalPart::ValueType => type_number(global.value_ty),
                GlobalPart::Storage => space << 2 | 2 | has(GlobalFlags::CONSTANT),
                GlobalPart::AddressSpace => space,
                GlobalPart::Initializer => numbering.optional_value(global.init),
                GlobalPart::Target => numbering.value(global.init),
                GlobalPart::Prologue => numbering.optional_value(global.prologue),
                GlobalPart::Prefix => numbering.optional_value(global.prefix),
                GlobalPart::Personality => numbering.optional_value(global.personality),
                GlobalPart::Conv => global.conv.0.into(),
                GlobalPart::IsDeclaration => global.body.is_none().into(),
                GlobalPart::Linkage => LINKAGES.encode(global.linkage).unwrap_or(0),
                GlobalPart::Attrs => attrs_number(global.attrs),
                GlobalPart::Align => align_number(global.align),
                GlobalPart::Section => self.listed_text(module::SECTION, global.section),
                GlobalPart::Gc => self.listed_text(module::GC, global.gc),
                GlobalPart::Visibility => global.visibility as u64,
                GlobalPart::ThreadLocal => global.thread_local as u64,
                GlobalPart::UnnamedAddr => UNNAMED_ADDRS.encode(global.unnamed_addr).unwrap_or(0),
                GlobalPart::Flag(flag) => has(flag),
                GlobalPart::DllStorage => global.dll_storage as u64,
                GlobalPart::CodeModel => global.code_model as u64,
                GlobalPart::Sanitizers => {
                    (0..).zip(GlobalFlags::SANITIZER_KEYWORDS).map(|(bit, (flag, _))| has(flag) << bit).sum()
                }
                GlobalPart::Comdat => global.comdat.some().map(|id| tables.comdat(id)).map_or(0, |comdat| {
                    self.listed(module::COMDAT, comdat.name, |globals| {
                        let [start, len] = if comdat.name == global.name { name } else { globals.symbol(comdat.name) };
                        globals.stream.record(module::COMDAT, &[start, len, comdat.selection as u64 + 1]);
                    })
                }),
                GlobalPart::Partition => {
                    operands.extend(self.symbol(global.partition));
                    continue;
                }
            };
            operands.push(operand);
        }
        self.stream.record(code, &operands);
    }
}
