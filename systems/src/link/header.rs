//! Merging what each module states once: its target, its assembly and its named metadata.

use ahash::{AHashMap, AHashSet};
use ecsir_engine::*;

use super::{LinkError, Linker};

const MODULE_FLAGS: &[u8] = b"llvm.module.flags";

#[derive(Default)]
pub(super) struct Merged {
    asm: Vec<u8>,
    /// Where each name stands in the result's named metadata.
    places: AHashMap<StrId, usize>,
    operands: AHashSet<(StrId, Value)>,
}

impl Linker {
    /// The first input that names a data layout or a triple decides it.
    pub(super) fn merge_target(&mut self, source: &Module) {
        let (Module { tables, header, .. }, file) =
            (&mut self.module, &self.symbols.files[self.symbols.files.len() - 1]);
        for (what, held, offered) in [
            ("data layout", &mut header.data_layout, source.header.data_layout),
            ("target triple", &mut header.triple, source.header.triple),
        ] {
            let (ours, theirs) = (tables.str(*held), source.tables.str(offered));
            if held.is_none() {
                *held = tables.intern_str(theirs);
            } else if offered.is_some() && without_thumb(ours) != without_thumb(theirs) {
                let [ours, theirs] = [ours, theirs].map(<[u8]>::escape_ascii);
                self.warnings.push(format!("{file} has the {what} \"{theirs}\", but the result keeps \"{ours}\""));
            }
        }
        if source.header.asm.is_some() {
            // The two ARM instruction sets link together, so each input's assembly says which it is in.
            let mode: &[u8] = match source.tables.str(source.header.triple) {
                triple if triple.starts_with(b"thumb") => b".text\n.balign 2\n.thumb\n",
                triple if triple.starts_with(b"arm") && !triple.starts_with(b"arm64") => b".text\n.balign 4\n.arm\n",
                _ => b"",
            };
            self.header.asm.extend([mode, source.tables.str(source.header.asm)].concat());
        }
    }

    /// Appends an input's named metadata, which is already in the result's words.
    pub(super) fn merge_named_metadata(&mut self, named: Vec<NamedMetadata>) -> Result<(), LinkError> {
        let (tables, all) = (&mut self.module.tables, &mut self.module.header.named_metadata);
        for NamedMetadata { name, operands } in named {
            let place = *self.header.places.entry(name).or_insert_with(|| {
                all.push(NamedMetadata { name, operands: Vec::new() });
                all.len() - 1
            });
            if tables.str(name) == MODULE_FLAGS {
                self.flags.merge(tables, &self.symbols, &operands, &mut self.warnings)?;
            } else {
                all[place]
                    .operands
                    .extend(operands.into_iter().filter(|&new| self.header.operands.insert((name, new))));
            }
        }
        Ok(())
    }

    pub(super) fn finish_header(&mut self) {
        let Module { tables, header, .. } = &mut self.module;
        header.source_filename = tables.intern_str(b"ecsir-link");
        header.asm = tables.intern_str(&self.header.asm);
        if let Some(flags) = header.named_metadata.iter_mut().find(|named| tables.str(named.name) == MODULE_FLAGS) {
            flags.operands = self.flags.nodes(tables);
        }
    }
}

/// A triple without the prefix that tells the two ARM instruction sets apart.
fn without_thumb(triple: &[u8]) -> &[u8] {
    triple.strip_prefix(b"thumb").or_else(|| triple.strip_prefix(b"arm")).unwrap_or(triple)
}
