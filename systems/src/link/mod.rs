//! Linking modules into one.
//!
//! Each input is resolved against what is linked so far (`resolve`), then the mapper copies the definitions that won,
//! and on demand whatever they use (`import`). An input costs only its own size: a symbol that is defined again keeps
//! its id, so no use of it changes, and what must look at the whole result waits for [`Linker::finish`].

mod appending;
mod comdats;
mod flags;
mod header;
mod import;
mod internalize;
mod intrinsics;
mod resolve;
mod types;

use ahash::{AHashMap, AHashSet};
use ecsir_engine::mapper::{Context, Demand, MapFlags, Mapper, Materializer, Unmapped, ValueMap};
use ecsir_engine::world::Journal;
use ecsir_engine::*;

pub(crate) use self::appending::lists_constructors;
use self::import::{AliasTargets, Import, Imports};
use crate::globaldce::remove_unreached;
use crate::mapping::{How, record_import};

/// How one input is linked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Take only the definitions that earlier inputs declare, and what those use.
    pub only_needed: bool,
    /// Make the definitions taken from this input internal.
    pub internalize: bool,
    /// This input's definitions replace earlier ones.
    pub overrides: bool,
}

/// Why inputs cannot be linked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    /// Two inputs disagree about a symbol, a comdat or a module flag.
    #[error("{subject} {problem}: see {first} and {second}")]
    Conflict { subject: String, problem: &'static str, first: String, second: String },
    #[error(transparent)]
    Unmapped(#[from] Unmapped),
}

/// The inputs so far, as one module in the making. After an error it is of no further use.
///
/// ```
/// use ecsir_engine::text;
/// use ecsir_engine::world::Journal;
/// use ecsir_systems::link::{Linker, Options};
///
/// let mut linker = Linker::default();
/// for (file, source) in [("use.ll", "@size = external global i32"), ("define.ll", "@size = global i32 8")] {
///     linker.add(file, &text::read(source.as_bytes())?, Options::default(), &mut Journal::default())?;
/// }
/// assert!(text::write::to_string(&linker.finish()?).contains("@size = global i32 8"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Linker {
    module: Module,
    symbols: Symbols,
    structs: types::Structs,
    debug_types: types::DebugTypes,
    appended: appending::Appended,
    flags: flags::ModuleFlags,
    header: header::Merged,
    /// The maps of the last input, which the next one reuses.
    map: ValueMap,
    alias_map: ValueMap,
    warnings: Vec<String>,
}

/// What is known of the result's globals beyond their records.
#[derive(Default)]
struct Symbols {
    files: Vec<String>,
    /// By global: the input that it is from, and its rank in the result's order.
    places: Vec<(u32, u64)>,
    last_rank: u64,
    /// Every global that ever named each comdat, and the input that the comdat is from.
    comdats: AHashMap<ComdatId, (u32, Vec<GlobalId>)>,
    /// Globals whose successor cannot have their id: it lies in another address space, or they are `labelled`.
    superseded: AHashMap<GlobalId, GlobalId>,
    /// Functions whose blocks have their addresses taken. Such an address must not pass to another body.
    labelled: AHashSet<GlobalId>,
    /// Members of comdats that lost, which stay only while something uses them.
    displaced: AHashSet<GlobalId>,
    last_suffix: u32,
}

impl Symbols {
    fn current_file(&self) -> u32 {
        self.files.len() as u32 - 1
    }

    /// A disagreement between the input being linked and the input numbered `first`.
    fn conflict(&self, what: &str, name: &[u8], first: u32, problem: &'static str) -> LinkError {
        let [first, second] = [first, self.current_file()].map(|file| self.files[file as usize].clone());
        LinkError::Conflict { subject: format!("{what} `{}`", demangle::printable(name)), problem, first, second }
    }

    fn symbol_conflict(&self, tables: &Tables, id: GlobalId, problem: &'static str) -> LinkError {
        self.conflict("the symbol", tables.global_name(id), self.places[id.index()].0, problem)
    }

    /// Records that `id` is from the current input, and moves it to the end.
    fn place(&mut self, id: GlobalId) {
        if self.places.len() <= id.index() {
            self.places.resize(id.index() + 1, (0, 0));
        }
        self.places[id.index()].0 = self.current_file();
        self.move_to_end(id);
    }

    fn move_to_end(&mut self, id: GlobalId) {
        self.last_rank += 1;
        self.places[id.index()].1 = self.last_rank;
    }
}

/// `name` with a numeric suffix that `is_free` accepts. Suffixes only grow, so few are tried.
fn with_suffix(tables: &mut Tables, name: StrId, last: &mut u32, is_free: impl Fn(&Tables, StrId) -> bool) -> StrId {
    loop {
        *last += 1;
        let candidate = tables.intern_str(&[tables.str(name), format!(".{last}").as_bytes()].concat());
        if is_free(tables, candidate) {
            return candidate;
        }
    }
}

impl Linker {
    /// Links `source` in, and notes what its symbols, types and metadata became. `file` names it in errors and notes.
    pub fn add(
        &mut self,
        file: &str,
        source: &Module,
        options: Options,
        journal: &mut Journal,
    ) -> Result<(), LinkError> {
        self.symbols.files.push(file.to_owned());
        self.map.clear();
        self.alias_map.clear();
        self.merge_target(source);
        let plan = resolve::resolve(&mut self.module, &mut self.symbols, source, options)?;

        let import = std::cell::RefCell::new(Import::new(source, plan, &mut self.symbols, options));
        let mut imports = Imports { import: &import, debug_types: &mut self.debug_types };
        let mut alias_targets = AliasTargets(&import);
        let context = Context::with_materializer(&mut self.map, &mut imports);
        let mut mapper = Mapper::between(source, &mut self.module.tables, context).with_types(&mut self.structs);
        mapper.add_context(Context::with_materializer(&mut self.alias_map, &mut alias_targets));
        import.borrow_mut().keep_losers(&mut mapper.demand());
        mapper.flush();
        for root in std::iter::from_fn(|| import.borrow_mut().next_root()) {
            mapper.map_value(root);
        }
        // Named metadata is no reason to link a global.
        import.borrow_mut().close();
        mapper.add_flags(MapFlags::NULL_MISSING_GLOBALS);
        let named: Vec<_> = source.header.named_metadata.iter().map(|named| mapper.map_named_metadata(named)).collect();
        let copied = mapper.finish()?;
        self.module.adopt(copied);

        let outcome = import.into_inner().finish(&self.map)?;
        for variable in outcome.appending {
            self.appended.collect(&mut self.module.tables, &self.symbols, variable)?;
        }
        self.merge_named_metadata(named)?;
        if options.internalize {
            self.internalize(&outcome.defined);
        }
        let (places, current) = (&self.symbols.places, self.symbols.current_file());
        let is_copy =
            |tables: &Tables, id: GlobalId| places[id.index()].0 == current && !tables.global(id).is_declaration();
        record_import(journal, How::Linked, (file, &source.tables), &mut self.module.tables, &self.map, is_copy);
        self.module.tables.seal_full_pages();
        Ok(())
    }

    /// What the inputs disagreed about without being refused, since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// The linked module.
    pub fn finish(mut self) -> Result<Module, LinkError> {
        self.finish_header();
        let Self { mut module, symbols, structs, debug_types, appended, .. } = self;
        appended.finish(&mut module.tables);
        let mut order: Vec<GlobalId> = (0..symbols.places.len()).map(GlobalId::new).collect();
        order.retain(|&id| module.tables.global(id).kind != GlobalKind::Absent);
        order.sort_by_key(|id| symbols.places[id.index()].1);
        module.set_order(order);
        module.split_chunks();

        let has_lost_blocks = symbols.labelled.iter().any(|&function| module.tables.global(function).body.is_none());
        let has_completions = structs.has_completions() || debug_types.has_completions();
        if has_completions || has_lost_blocks || !symbols.superseded.is_empty() {
            let (mut map, mut late) = (ValueMap::default(), Late { symbols: &symbols, debug_types: &debug_types });
            let mut completed = structs.completions();
            let mut mapper = Mapper::within(&mut module.tables, Context::with_materializer(&mut map, &mut late))
                .with_types(&mut completed);
            mapper.remap_module(&mut module.header, module.order.get(), &mut module.chunks)?;
            debug_types.definitions().for_each(|definition| _ = mapper.map_node(definition));
        }
        if !symbols.displaced.is_empty() {
            remove_unreached(&mut module, |id, global| !(global.is_declaration() && symbols.displaced.contains(&id)));
        }
        module.tables.seal();
        Ok(module)
    }
}

/// Replaces what was linked early by what a later input made of it.
struct Late<'a> {
    symbols: &'a Symbols,
    debug_types: &'a types::DebugTypes,
}

impl Materializer for Late<'_> {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        if let Some(node) = value.as_node() {
            return self.debug_types.completion(node).map(Value::from);
        }
        if let Some(Const::BlockAddress { function, .. }) = demand.source().as_const(value) {
            let (is_lost, ty) = (demand.source().global(function).body.is_none(), demand.source().type_of(value));
            return is_lost.then(|| demand.target().lost_block_address(ty));
        }
        let first = value.as_global()?;
        let last = std::iter::successors(Some(first), |id| self.symbols.superseded.get(id).copied()).last()?;
        let ty = demand.source().type_of(value);
        Some(address_as(demand.target(), last, ty))
    }
}

/// The address of `global` as a pointer of type `ty`.
fn address_as(tables: &mut Tables, global: GlobalId, ty: TypeId) -> Value {
    if tables.global(global).ptr_ty == ty {
        return global.into();
    }
    let op = Opcode::AddrSpaceCast.into();
    tables.const_expr(ty, ConstExpr { op, source: TypeId::NONE, in_range: None, operands: &[global.into()] })
}
