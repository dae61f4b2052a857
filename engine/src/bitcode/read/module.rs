//! The module's block: its header, its globals, and the blocks inside it.

use rayon::prelude::*;

use super::attributes::Groups;
use super::body::{Bodies, Decoded, FunctionBlock};
use super::scope::{
    Lists, OUT_OF_RANGE, Operands, Scope, TOO_SHORT, ZERO_IN_NAME, alignment, at_most, bytes_of, keyword, optional_item,
};
use super::{constants, layout, metadata, types};
use crate::bitcode::codes::{ENTRY, GLOBAL_LAYOUTS, GlobalPart, LINKAGES, UNNAMED_ADDRS, attr, block, md, module};
use crate::bitcode::stream::{BlockInfo, Entry, Fault, Reader};
use crate::limits::MAX_ADDRESS_SPACE;
use crate::store::{Column, Lazy, Tag};
use crate::upgrade::{self, OldIntrinsic};
use crate::*;

/// About how many bits of function blocks one thread takes at a time.
const BATCH_BITS: usize = 1 << 20;

struct ModuleReader<'a> {
    strings: &'a [u8],
    scope: Scope<'static>,
    lists: Lists,
    info: BlockInfo,
    groups: Groups,
    header: Header,
    order: Vec<GlobalId>,
    sections: Vec<StrId>,
    collectors: Vec<StrId>,
    comdats: Vec<ComdatId>,
    /// Operands of globals, which are defined later: the global, which operand, and the value's id.
    operands: Vec<(GlobalId, GlobalPart, u64)>,
    defined: Vec<GlobalId>,
    functions: Vec<FunctionBlock>,
}

pub(super) fn read<'a>(reader: &mut Reader<'a>, strings: &'a [u8]) -> Result<Module, Fault> {
    let mut module = ModuleReader {
        strings,
        scope: Scope::new(Tables::default(), &[], &[]),
        lists: Lists::default(),
        info: BlockInfo::default(),
        groups: Groups::default(),
        header: Header::default(),
        order: Vec::new(),
        sections: Vec::new(),
        collectors: Vec::new(),
        comdats: Vec::new(),
        operands: Vec::new(),
        defined: Vec::new(),
        functions: Vec::new(),
    };
    let (plain, mut operands) = (BlockInfo::default(), Vec::new());
    let mut block = plain.enter(reader, block::MODULE)?;
    loop {
        match block.next(reader, &mut operands)? {
            Entry::End => return module.finish(reader),
            Entry::Block(id) => module.block(reader, id)?,
            Entry::Record(code) => module.record(code, &operands)?,
        }
    }
}

impl ModuleReader<'_> {
    fn block(&mut self, reader: &mut Reader<'_>, id: u64) -> Result<(), Fault> {
        let Self { scope, lists, info, groups, .. } = self;
        let mut type_name = StrId::NONE;
        match id {
            block::INFO => *info = BlockInfo::read(reader)?,
            block::CONSTANTS => constants::read(reader, info, scope, lists)?,
            block::METADATA => self.header.named_metadata.extend(metadata::read(reader, info, scope, lists)?),
            block::FUNCTION => {
                let (global, start) =
                    (*self.defined.get(self.functions.len()).ok_or("a body has no function")?, reader.at);
                reader.skip_block()?;
                self.functions.push(FunctionBlock { global, bits: start..reader.at });
            }
            block::TYPES
            | block::ATTR_GROUPS
            | block::ATTR_LISTS
            | block::METADATA_KINDS
            | block::BUNDLE_TAGS
            | block::SYNC_SCOPES => {
                info.records(reader, id, |code, operands, _| {
                    match (id, code, operands) {
                        (block::TYPES, ..) => types::read(scope, lists, &mut type_name, code, operands)?,
                        (block::ATTR_GROUPS, attr::GROUP, _) => groups.read_group(scope, lists, operands)?,
                        (block::ATTR_LISTS, attr::LIST, _) => {
                            lists.attr_lists.push(groups.read_list(&mut scope.tables, operands)?)
                        }
                        (block::METADATA_KINDS, md::KIND, [kind, name @ ..]) => {
                            lists.md_kinds.insert(*kind, scope.tables.md_kind(&bytes_of(name)));
                        }
                        (block::BUNDLE_TAGS, ENTRY, _) => lists.bundle_tags.push(scope.text(operands)),
                        (block::SYNC_SCOPES, ENTRY, _) => lists.sync_scopes.push(scope.text(operands)),
                        _ => return Err("a record is unknown or malformed"),
                    }
                    Ok(())
                })?;
            }
            // Summaries, use-list orders and the index of functions add nothing to the module.
            _ => reader.skip_block()?,
        }
        Ok(())
    }

    fn record(&mut self, code: u64, operands: &[u64]) -> Result<(), Fault> {
        match code {
            module::VERSION if operands != [2] => {
                return Err("its module has a version other than that of LLVM 15 to 22");
            }
            module::TRIPLE => self.header.triple = self.scope.text(operands),
            module::ASM => self.header.asm = self.scope.text(operands),
            module::SOURCE_FILENAME => self.header.source_filename = self.scope.text(operands),
            module::SECTION => self.sections.push(self.scope.text(operands)),
            module::GC => self.collectors.push(self.scope.text(operands)),
            module::DATA_LAYOUT => {
                self.header.data_layout = self.scope.text(operands);
                self.lists.alloca_space =
                    DataLayout::parse(&bytes_of(operands)).map_err(|_| "its data layout is malformed")?.alloca_space;
            }
            module::COMDAT => {
                let mut operands = Operands(operands);
                let name = self.symbol(&mut operands)?.some().ok_or("a comdat has no name")?;
                let selection = keyword(operands.next()?.wrapping_sub(1), Selection::from_code)?;
                self.comdats.push(self.scope.tables.declare_comdat(Comdat { name, selection }));
            }
            _ => {
                if let Some(&(_, kind, parts)) = GLOBAL_LAYOUTS.iter().find(|(own, ..)| *own == code) {
                    self.global(kind, parts, Operands(operands))?;
                }
            }
        }
        Ok(())
    }

    /// A name, given as an offset and a length in the string table.
    fn symbol(&mut self, operands: &mut Operands<'_>) -> Result<StrId, Fault> {
        let (start, len) = (operands.next()? as usize, operands.next()? as usize);
        let name = self.strings.get(start..).and_then(|rest| rest.get(..len));
        let name = name.ok_or("a name lies outside the string table")?;
        if name.contains(&0) { Err(ZERO_IN_NAME) } else { Ok(self.scope.tables.intern_str(name)) }
    }

    fn global(&mut self, kind: GlobalKind, parts: &[GlobalPart], mut operands: Operands<'_>) -> Result<(), Fault> {
        let mut global = Global { name: self.symbol(&mut operands)?, kind, ptr_ty: TypeId::PTR, ..Global::default() };
        let (mut later, mut has_body) = (Vec::new(), false);
        for &part in parts {
            if matches!(part, GlobalPart::Partition) && operands.0.len() >= 2 {
                global.partition = self.symbol(&mut operands)?;
                continue;
            }
            let Ok(operand) = operands.next() else { break };
            match part {
                GlobalPart::IsDeclaration => has_body = operand == 0,
                GlobalPart::Target => later.push((part, operand)),
                GlobalPart::Initializer | GlobalPart::Prologue | GlobalPart::Prefix | GlobalPart::Personality => {
                    later.extend(operand.checked_sub(1).map(|id| (part, id)));
                }
                _ => self.property(&mut global, part, operand)?,
            }
        }
        if global.value_ty.is_none()
            || (kind == GlobalKind::Function && self.scope.tables.fn_type(global.value_ty).is_none())
        {
            return Err(TOO_SHORT);
        }
        global.flags.set(
            GlobalFlags::DSO_LOCAL,
            global.flags.contains(GlobalFlags::DSO_LOCAL) || global.is_implicitly_dso_local(),
        );

        let tables = &mut self.scope.tables;
        let old =
            if has_body || kind != GlobalKind::Function { None } else { upgrade::declaration(tables, &mut global) };
        let (count, id) = (tables[Tag::Global].len(), tables.declare_global(&global));
        if id.index() < count && (has_body || !tables.str(global.name).starts_with(Intrinsic::PREFIX)) {
            return Err("two globals have the same name");
        }
        self.order.extend((id.index() == count && global.kind != GlobalKind::Absent).then_some(id));
        self.lists.old_intrinsics.extend(old.map(|old: OldIntrinsic| (id, old)));
        self.defined.extend(has_body.then_some(id));
        self.operands.extend(later.into_iter().map(|(part, value)| (id, part, value)));
        self.scope.values.own.push((id.into(), global.ptr_ty));
        Ok(())
    }

    fn property(&mut self, global: &mut Global, part: GlobalPart, operand: u64) -> Result<(), Fault> {
        match part {
            GlobalPart::ValueType => global.value_ty = self.lists.ty(operand)?,
            GlobalPart::Storage => {
                global.flags.set(GlobalFlags::CONSTANT, operand & 1 != 0);
                self.property(global, GlobalPart::AddressSpace, operand >> 2)?;
            }
            GlobalPart::AddressSpace => {
                global.ptr_ty = self.scope.tables.ptr_type(at_most(operand, MAX_ADDRESS_SPACE)?)
            }
            GlobalPart::Conv => global.conv = CallConv(at_most(operand, CallConv::MAX.0.into())? as u16),
            GlobalPart::Linkage => global.linkage = LINKAGES.decode(operand).ok_or(OUT_OF_RANGE)?,
            GlobalPart::Attrs => global.attrs = self.lists.attrs(operand)?,
            GlobalPart::Align => global.align = alignment(operand)?,
            GlobalPart::Section => global.section = optional_item(&self.sections, operand)?,
            GlobalPart::Gc => global.gc = optional_item(&self.collectors, operand)?,
            GlobalPart::Comdat => global.comdat = optional_item(&self.comdats, operand)?,
            GlobalPart::Visibility => global.visibility = keyword(operand, Visibility::from_code)?,
            GlobalPart::ThreadLocal => global.thread_local = keyword(operand, ThreadLocal::from_code)?,
            GlobalPart::DllStorage => global.dll_storage = keyword(operand, DllStorage::from_code)?,
            GlobalPart::CodeModel => global.code_model = keyword(operand, CodeModel::from_code)?,
            GlobalPart::UnnamedAddr => global.unnamed_addr = UNNAMED_ADDRS.decode(operand).ok_or(OUT_OF_RANGE)?,
            GlobalPart::Flag(flag) => global.flags.set(flag, operand != 0),
            GlobalPart::Sanitizers => {
                for (bit, (flag, _)) in GlobalFlags::SANITIZER_KEYWORDS.into_iter().enumerate() {
                    global.flags.set(flag, operand >> bit & 1 != 0);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self, reader: &mut Reader<'_>) -> Result<Module, Fault> {
        if self.functions.len() != self.defined.len() {
            return Err("a defined function has no body");
        }
        for &(id, part, value) in &self.operands {
            let value = self.scope.constant(value)?;
            self.scope.tables.update_global(id, |global| match part {
                GlobalPart::Prologue => global.prologue = value,
                GlobalPart::Prefix => global.prefix = value,
                GlobalPart::Personality => global.personality = value,
                _ => global.init = value,
            });
        }
        let Scope { mut tables, values, metadata, .. } = self.scope;
        let [written, triple] =
            [self.header.data_layout, self.header.triple].map(|text| String::from_utf8_lossy(tables.str(text)));
        let current = layout::upgraded(&written, &triple);
        self.header.data_layout = tables.intern_str(current.as_bytes());
        // The nodes went in without their index.
        tables[Tag::Node].rewrite(|_| {});
        tables.seal();

        let batches: Vec<&[FunctionBlock]> =
            self.functions.chunk_by(|one, next| one.bits.start / BATCH_BITS == next.bits.start / BATCH_BITS).collect();
        let (base, mut chunks) = (tables.clone(), Vec::new());
        let decode = |&batch: &&[FunctionBlock]| {
            Bodies::new(Scope::new(base.clone(), &values.own, &metadata.own), &self.lists, &self.info)
                .read(reader.clone(), batch)
        };
        // A few batches at a time, so that few overlays wait. One thread merges each wave while the next is decoded.
        let mut waves = batches.chunks(4 * rayon::current_num_threads()).chain([&[][..]]);
        let decoded = waves.try_fold(Vec::new(), |waiting, wave| {
            let decode_wave = || wave.par_iter().with_max_len(1).map(decode).collect::<Vec<_>>();
            let ((), next) = rayon::join(|| merge(&mut tables, &mut chunks, waiting), decode_wave);
            next.into_iter().collect::<Result<Vec<_>, _>>()
        });
        if let Err((at, fault)) = decoded {
            reader.at = at;
            return Err(fault);
        }
        drop(base);
        let mut module = Module { tables, header: self.header, order: Column::from(&self.order[..]).into(), chunks };
        module.locate_bodies();
        module.tables.seal();
        Ok(module)
    }
}

fn merge(tables: &mut Tables, chunks: &mut Vec<Lazy<Chunk>>, wave: Vec<Decoded>) {
    let mut merged = Vec::new();
    for decoded in wave {
        let renumbering = tables.absorb(&decoded.tables);
        for (function, attachments) in decoded.attachments {
            tables.update_global(function, |global| global.attachments = AttachId(renumbering.map(attachments.0)));
        }
        tables.seal_full_pages();
        merged.push((renumbering, decoded.chunks));
    }
    chunks.par_extend(merged.into_par_iter().flat_map_iter(|(renumbering, mut chunks)| {
        chunks.iter_mut().for_each(|chunk| chunk.renumber(&renumbering));
        chunks.into_iter().map(Into::into)
    }));
}
