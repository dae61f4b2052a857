//! Making the definitions that an input gave internal.

use ahash::AHashSet;
use ecsir_engine::*;

use super::Linker;

impl Linker {
    pub(super) fn internalize(&mut self, defined: &[GlobalId]) {
        let tables = &self.module.tables;
        let used = tables.find_global(b"llvm.used").map_or(&[][..], |list| self.appended.members(list));
        let used: AHashSet<Value> = used.iter().copied().collect();
        let may_hide = |&id: &GlobalId| {
            let (global, name) = (tables.global(id), tables.global_name(id));
            global.linkage != Linkage::AvailableExternally
                && global.dll_storage != DllStorage::Export
                && !global.flags.contains(GlobalFlags::EXTERNALLY_INITIALIZED)
                && !name.starts_with(b"llvm.")
                && !name.starts_with(b"__stack_chk_")
                && !used.contains(&id.into())
        };
        let hidden: AHashSet<GlobalId> = defined.iter().copied().filter(may_hide).collect();

        for &id in defined.iter().filter(|id| hidden.contains(id)) {
            let tables = &mut self.module.tables;
            if let Some(comdat) = tables.comdat_of(id) {
                // A comdat is hidden whole or not at all, and must then not be merged with another of its name.
                let members = &self.symbols.comdats[&comdat].1;
                if !members.iter().all(|member| hidden.contains(member) || tables.global(*member).linkage.is_local()) {
                    continue;
                }
                if members.len() == 1 {
                    tables.update_global(id, |global| global.comdat = ComdatId::NONE);
                } else if !tables.str(self.module.header.triple).starts_with(b"wasm") {
                    tables.set_selection(comdat, Selection::NoDeduplicate);
                }
            }
            if !tables.global(id).linkage.is_local() {
                tables.update_global(id, |global| *global = global.localized(Linkage::Internal));
            }
        }
    }
}
