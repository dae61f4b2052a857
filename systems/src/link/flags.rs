//! Merging `!llvm.module.flags`, each as its behaviour says.

use ahash::{AHashMap, AHashSet};
use ecsir_engine::behaviour::*;
use ecsir_engine::*;

use super::{LinkError, Symbols};

struct Flag {
    behaviour: u64,
    key: StrId,
    value: Value,
    /// What later inputs appended to `value`, which is made a node only once.
    appended: Vec<Value>,
    /// The input that gave it its value.
    file: u32,
}

impl Flag {
    fn read(tables: &Tables, node: Value, file: u32) -> Option<Self> {
        let &[behaviour, key, value] = tables.as_node(node)?.elements() else { return None };
        Some(Self { behaviour: tables.as_u64(behaviour)?, key: key.as_str()?, value, appended: Vec::new(), file })
    }

    fn whole_value(&self, tables: &mut Tables) -> Value {
        if self.appended.is_empty() {
            return self.value;
        }
        let mut all = [elements(tables, self.value), &self.appended].concat();
        if self.behaviour == APPEND_UNIQUE {
            let mut seen = AHashSet::new();
            all.retain(|&element| seen.insert(element));
        }
        tables.intern_tuple(&all, false).into()
    }
}

#[derive(Default)]
pub(super) struct ModuleFlags {
    flags: Vec<Flag>,
    /// Where each key stands in `flags`. Requirements have no place, since several may share a key.
    places: AHashMap<StrId, usize>,
    requirements: Vec<usize>,
    minimums: Vec<usize>,
}

impl ModuleFlags {
    /// Merges the flags of one input, which are already in the result's words.
    pub fn merge(
        &mut self,
        tables: &mut Tables,
        symbols: &Symbols,
        nodes: &[Value],
        warnings: &mut Vec<String>,
    ) -> Result<(), LinkError> {
        let (is_first, mut stated) = (self.flags.is_empty(), AHashSet::new());
        let offered: Vec<Flag> =
            nodes.iter().filter_map(|&node| Flag::read(tables, node, symbols.current_file())).collect();
        for flag in offered {
            if flag.behaviour == REQUIRE {
                if !self.requirements.iter().any(|&place| self.flags[place].value == flag.value) {
                    self.requirements.push(self.flags.len());
                    self.flags.push(flag);
                }
            } else if let Some(&place) = self.places.get(&flag.key) {
                let (key, file, was_minimum) = (flag.key, self.flags[place].file, self.flags[place].behaviour == MIN);
                let conflict = |problem| symbols.conflict("the module flag", tables.str(key), file, problem);
                let warning = combine(tables, &mut self.flags[place], flag).map_err(conflict)?;
                warnings.extend(warning.map(|problem| conflict(problem).to_string()));
                self.minimums.extend((!was_minimum && self.flags[place].behaviour == MIN).then_some(place));
                stated.insert(place);
            } else {
                self.minimums.extend((flag.behaviour == MIN).then_some(self.flags.len()));
                self.places.insert(flag.key, self.flags.len());
                self.flags.push(flag);
            }
        }
        // An input that has flags but lacks a minimum counts as zero.
        for &place in self.minimums.iter().filter(|place| !is_first && !stated.contains(place)) {
            let flag = &mut self.flags[place];
            if flag.behaviour == MIN && flag.value.is_constant() {
                flag.value = tables.zero(tables.type_of(flag.value));
            }
        }
        self.check_requirements(tables, symbols)
    }

    fn check_requirements(&self, tables: &mut Tables, symbols: &Symbols) -> Result<(), LinkError> {
        for requirement in self.requirements.iter().map(|&place| &self.flags[place]) {
            let &[key, wanted] = elements(tables, requirement.value) else { continue };
            let key = key.as_str().unwrap_or_default();
            let held = self.places.get(&key).map(|&place| &self.flags[place]);
            if held.map(|held| held.whole_value(tables)) != Some(wanted) {
                let other = held.map_or(requirement.file, |held| held.file.min(requirement.file));
                return Err(symbols.conflict("the module flag", tables.str(key), other, "lacks its required value"));
            }
        }
        Ok(())
    }

    pub fn nodes(&self, tables: &mut Tables) -> Vec<Value> {
        let node = |flag: &Flag| {
            let elements = [tables.int(TypeId::I32, flag.behaviour as i64), flag.key.into(), flag.whole_value(tables)];
            tables.intern_tuple(&elements, false).into()
        };
        self.flags.iter().map(node).collect()
    }
}

fn elements(tables: &Tables, value: Value) -> &[Value] {
    tables.as_node(value).map_or(&[], Node::elements)
}

/// Merges `later` into `held`. Returns what to warn of, or what is wrong.
fn combine(tables: &Tables, held: &mut Flag, later: Flag) -> Result<Option<&'static str>, &'static str> {
    const DIFFERS: &str = "has two values";
    let differs = held.value != later.value;
    let warning = (differs && [held.behaviour, later.behaviour].contains(&WARNING)).then_some(DIFFERS);
    let order = tables.as_u64(later.value).cmp(&tables.as_u64(held.value));
    match (held.behaviour, later.behaviour) {
        (OVERRIDE, OVERRIDE) | (ERROR, ERROR) if differs => return Err(DIFFERS),
        (OVERRIDE, _) => return Ok(None),
        (_, OVERRIDE) => {
            *held = later;
            return Ok(None);
        }
        (ERROR, ERROR) | (WARNING, WARNING) => {}
        (APPEND, APPEND) | (APPEND_UNIQUE, APPEND_UNIQUE) => held.appended.extend(elements(tables, later.value)),
        (MAX | WARNING, MAX | WARNING) | (MIN | WARNING, MIN | WARNING) => {
            held.behaviour = held.behaviour.max(later.behaviour);
            if if held.behaviour == MAX { order.is_gt() } else { order.is_lt() } {
                (held.value, held.file) = (later.value, later.file);
            }
        }
        _ => return Err("has two merge behaviours"),
    }
    Ok(warning)
}
