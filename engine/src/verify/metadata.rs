//! Named metadata, and the module flags among it.

use ahash::AHashMap;

use super::context::Context;
use super::fault::Check;
use crate::ir::{NamedMetadata, StrId, Value, ValueKind};
use crate::tables::GlobalKind;
use crate::vocab::behaviour;

impl Context<'_> {
    pub(super) fn check_named_metadata(&self, named: &NamedMetadata) -> Check {
        for &operand in &named.operands {
            ensure!(
                matches!(operand.kind(), ValueKind::Node(_) | ValueKind::Expr(_)),
                "named metadata can only list nodes"
            );
            self.check_any_expression(operand)?;
        }
        match self.tables.str(named.name) {
            b"llvm.module.flags" => self.check_module_flags(&named.operands),
            b"llvm.ident" | b"llvm.commandline" => {
                let is_text = |&entry: &Value| matches!(self.tuple(entry), Some([text]) if text.as_str().is_some());
                ensure!(
                    named.operands.iter().all(is_text),
                    "each entry of `!{}` must hold one string",
                    self.text(named.name)
                );
                Ok(())
            }
            name if name.starts_with(b"llvm.dbg.") => self.check_unit_list(named).map_err(|flaw| flaw.in_debug_info()),
            _ => Ok(()),
        }
    }

    fn check_module_flags(&self, flags: &[Value]) -> Check {
        let (mut values, mut requirements) = (AHashMap::<StrId, Value>::new(), Vec::new());
        for &flag in flags {
            let Some(&[merge, key, value]) = self.tuple(flag) else {
                refuse!("a module flag must hold a behaviour, a name and a value");
            };
            let Some(merge) =
                self.tables.as_u64(merge).filter(|merge| (behaviour::ERROR..=behaviour::MIN).contains(merge))
            else {
                refuse!("a module flag's behaviour must be an integer from 1 to 8");
            };
            let Some(key) = key.as_str() else { refuse!("a module flag's name must be a string") };
            if merge == behaviour::REQUIRE {
                let Some(&[other, expected]) = self.tuple(value) else {
                    refuse!("the module flag \"{}\" must require a name and a value", self.text(key));
                };
                requirements.push((key, other, expected));
            } else {
                ensure!(values.insert(key, value).is_none(), "the module flag \"{}\" is given twice", self.text(key));
            }
            self.check_flag_value(merge, self.tables.str(key), value)
                .map_err(|flaw| flaw.within(format_args!("the module flag \"{}\"", self.text(key))))?;
        }
        for (key, other, expected) in requirements {
            ensure!(
                other.as_str().and_then(|other| values.get(&other)) == Some(&expected),
                "what the module flag \"{}\" requires is not so",
                self.text(key)
            );
        }
        let has = |name: &[u8]| values.keys().any(|&key| self.tables.str(key) == name);
        ensure!(
            has(b"aarch64-elf-pauthabi-platform") == has(b"aarch64-elf-pauthabi-version"),
            "the module flags for the pointer-authentication platform and version come together or not at all"
        );
        Ok(())
    }

    fn check_flag_value(&self, merge: u64, key: &[u8], value: Value) -> Check {
        let is_number =
            matches!(merge, behaviour::MAX | behaviour::MIN) || matches!(key, b"wchar_size" | b"SemanticInterposition");
        ensure!(!is_number || self.is_int(value), "its value must be an integer");
        ensure!(
            merge != behaviour::MIN || self.tables.as_i64(value).is_none_or(|value| value >= 0),
            "its value cannot be negative"
        );
        ensure!(
            !matches!(merge, behaviour::APPEND | behaviour::APPEND_UNIQUE) || value.as_node().is_some(),
            "its value must be a node to append to"
        );
        ensure!(
            key != b"Linker Options" || !self.module.named_metadata("llvm.linker.options").is_empty(),
            "`!llvm.linker.options` has taken its place"
        );
        if key == b"CG Profile" {
            let is_function = |end: Value| {
                let global = self.strip_casts(end).as_global();
                end.is_none()
                    || global
                        .is_some_and(|id| matches!(self.symbol(id).kind, GlobalKind::Function | GlobalKind::Absent))
            };
            for &edge in self.tuple(value).unwrap_or_default() {
                ensure!(
                    matches!(self.tuple(edge), Some(&[from, to, count]) if is_function(from) && is_function(to) && self.is_int(count)),
                    "each entry must hold two functions and a count"
                );
            }
        }
        Ok(())
    }
}
