//! The materializers that bring an input's globals into the result as they are needed.

use std::cell::RefCell;

use ahash::AHashMap;
use ecsir_engine::mapper::{ContextId, Demand, Materializer, ValueMap, Work};
use ecsir_engine::store::Tag;
use ecsir_engine::*;

use super::appending::{self, Extended};
use super::resolve::{Entry, Plan};
use super::types::DebugTypes;
use super::{LinkError, Options, Symbols, address_as, comdats, intrinsics, with_suffix};

/// The context of the targets of aliases and ifuncs. These must be the input's own definitions, so one that lost to an
/// earlier input maps to an internal copy here, and to the winner everywhere else.
const ALIAS_TARGETS: ContextId = ContextId(1);

/// The state of linking one input, which both contexts share.
pub(super) struct Import<'a> {
    source: &'a Module,
    plan: Plan,
    symbols: &'a mut Symbols,
    options: Options,
    /// By the input's ids: what each definition that was taken became.
    taken: Vec<GlobalId>,
    /// The internal copies of definitions that lost, but that an alias or ifunc stands for.
    own_copies: AHashMap<GlobalId, GlobalId>,
    /// The functions that were taken and whose blocks have their addresses taken, by the input's ids.
    labelled: Vec<GlobalId>,
    roots_done: usize,
    is_closed: bool,
    outcome: Outcome,
    error: Option<LinkError>,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// The definitions that the input gave the result.
    pub defined: Vec<GlobalId>,
    pub appending: Vec<Extended>,
}

pub(super) struct Imports<'i, 'a> {
    pub import: &'i RefCell<Import<'a>>,
    pub debug_types: &'i mut DebugTypes,
}

impl Materializer for Imports<'_, '_> {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        match value.kind() {
            ValueKind::Node(node) => self.debug_types.unique(node, demand).map(Value::from),
            ValueKind::Global(id) => self.import.borrow_mut().global(id, demand),
            ValueKind::Const(id) => self.import.borrow_mut().block_address(id, demand),
            _ => None,
        }
    }
}

pub(super) struct AliasTargets<'i, 'a>(pub &'i RefCell<Import<'a>>);

impl Materializer for AliasTargets<'_, '_> {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        self.0.borrow_mut().global(value.as_global()?, demand)
    }
}

impl<'a> Import<'a> {
    pub fn new(source: &'a Module, plan: Plan, symbols: &'a mut Symbols, options: Options) -> Self {
        let taken = vec![GlobalId::NONE; plan.entries.len()];
        let (own_copies, labelled, roots_done, is_closed, outcome, error) = Default::default();
        let mut import =
            Self { source, plan, symbols, options, taken, own_copies, labelled, roots_done, is_closed, outcome, error };
        for index in 0..import.plan.roots.len() {
            import.take_companions(import.plan.roots[index]);
        }
        import
    }

    /// The next definition that is taken whether or not anything uses it. Mapping one may add more.
    pub fn next_root(&mut self) -> Option<GlobalId> {
        let root = *self.plan.roots.get(self.roots_done)?;
        self.roots_done += 1;
        Some(root)
    }

    /// Schedules the copies that `nodeduplicate` comdats keep.
    pub fn keep_losers(&mut self, demand: &mut Demand<'_, '_>) {
        for id in std::mem::take(&mut self.plan.kept_losers) {
            let prototype = comdats::anonymous(self.prototype(id, demand));
            self.define(id, prototype, None, demand);
        }
    }

    /// From here on, nothing more is brought in.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// Functions stay in the order that they were reached, but variables take the input's, which decides their layout.
    pub fn finish(self, map: &ValueMap) -> Result<Outcome, LinkError> {
        for &id in self.source.order.get().iter() {
            let Entry { global, existing, .. } = self.plan.entries[id.index()];
            let is_laid_out = global.kind == GlobalKind::Variable && global.linkage != Linkage::Appending;
            if let Some(variable) = map.get(id).and_then(Value::as_global).or(existing).filter(|_| is_laid_out) {
                self.symbols.move_to_end(variable);
            }
        }
        self.symbols.labelled.extend(self.labelled.iter().filter_map(|id| self.taken[id.index()].some()));
        self.error.map_or(Ok(self.outcome), Err)
    }

    fn take_companions(&mut self, id: GlobalId) {
        let comdat = self.source.tables.comdat_of(id);
        for member in comdat.and_then(|comdat| self.plan.companions.remove(&comdat)).into_iter().flatten() {
            if !std::mem::replace(&mut self.plan.entries[member.index()].is_taken, true) {
                self.plan.roots.push(member);
            }
        }
    }

    /// Whether the input's definition goes into the result, now that something uses it.
    fn takes(&mut self, id: GlobalId) -> bool {
        let Entry { global, is_taken, is_settled, .. } = self.plan.entries[id.index()];
        if is_taken || global.linkage.is_local() {
            return true;
        }
        let is_lazy = global.linkage.is_discardable() || self.options.only_needed;
        if is_settled || global.is_declaration() || self.is_closed || !is_lazy {
            return false;
        }
        self.plan.entries[id.index()].is_taken = true;
        self.plan.roots.push(id);
        self.take_companions(id);
        true
    }

    fn global(&mut self, id: GlobalId, demand: &mut Demand<'_, '_>) -> Option<Value> {
        if let Some(copy) = self.taken[id.index()].some() {
            return Some(copy.into());
        }
        let (takes, Entry { global, existing, .. }) = (self.takes(id), self.plan.entries[id.index()]);
        let is_declared_function = global.kind == GlobalKind::Function && global.is_declaration();
        if is_declared_function && self.source.tables.str(global.name).starts_with(Intrinsic::PREFIX) {
            return self.intrinsic(id, demand).map(Value::from);
        }
        let appends = |global: &Global| global.linkage == Linkage::Appending;
        if !self.is_closed
            && takes
            && (appends(&global) || existing.is_some_and(|id| appends(&demand.target().global(id))))
        {
            return Some(self.append(id, demand).into());
        }
        let needs_own_copy = demand.context() == ALIAS_TARGETS && !global.is_declaration();
        if let Some(existing) = existing.filter(|_| !takes && !needs_own_copy) {
            let ty = demand.map_type(global.ptr_ty);
            return Some(address_as(demand.target(), existing, ty));
        }
        if self.is_closed {
            return None;
        }
        let copy = if takes {
            let prototype = self.prototype(id, demand);
            self.taken[id.index()] = self.define(id, prototype, existing, demand);
            self.outcome.defined.push(self.taken[id.index()]);
            self.taken[id.index()]
        } else if needs_own_copy {
            self.own_copy(id, demand)
        } else {
            let declaration = self.prototype(id, demand).declaration(demand.target());
            let copy = self.declare(declaration, None, demand.target());
            if global.is_declaration() {
                demand.schedule_contents(id, copy, ContextId::MAIN);
            }
            copy
        };
        Some(copy.into())
    }

    /// An intrinsic is called directly, so two declarations are one only if they have the same type too.
    fn intrinsic(&mut self, id: GlobalId, demand: &mut Demand<'_, '_>) -> Option<GlobalId> {
        let (declared, prototype) = (self.plan.entries[id.index()].global, self.prototype(id, demand));
        let tables = demand.target();
        let name = intrinsics::respelled_name(&self.source.tables, &declared, tables, prototype.value_ty);
        let existing = tables.find_global(&name).filter(|&held| tables.global(held).value_ty == prototype.value_ty);
        if existing.is_some() || self.is_closed {
            return existing;
        }
        let copy = self.declare(Global { name: tables.intern_str(&name), ..prototype }, None, tables);
        demand.schedule_contents(id, copy, ContextId::MAIN);
        Some(copy)
    }

    fn own_copy(&mut self, id: GlobalId, demand: &mut Demand<'_, '_>) -> GlobalId {
        if let Some(&copy) = self.own_copies.get(&id) {
            return copy;
        }
        let prototype = self.prototype(id, demand).localized(Linkage::Internal);
        let copy = self.define(id, prototype, None, demand);
        self.own_copies.insert(id, copy);
        copy
    }

    /// The blocks of a body that lost are not in the result, unless an alias keeps a copy of it.
    fn block_address(&mut self, id: ConstId, demand: &mut Demand<'_, '_>) -> Option<Value> {
        let Const::BlockAddress { function, .. } = self.source.tables.constant(id) else { return None };
        if self.takes(function) {
            self.labelled.push(function);
        } else if self.plan.entries[function.index()].is_target && !self.is_closed {
            let copy = self.own_copy(function, demand);
            demand.map().move_blocks(function, copy);
        } else {
            let ty = demand.map_type(self.source.tables.const_type(id));
            return Some(demand.target().lost_block_address(ty));
        }
        None
    }

    fn prototype(&self, id: GlobalId, demand: &mut Demand<'_, '_>) -> Global {
        let Global { linkage, visibility, unnamed_addr, flags, align, .. } = self.plan.entries[id.index()].global;
        Global { linkage, visibility, unnamed_addr, flags, align, ..demand.prototype(id) }
    }

    fn define(
        &mut self,
        id: GlobalId,
        prototype: Global,
        replaces: Option<GlobalId>,
        demand: &mut Demand<'_, '_>,
    ) -> GlobalId {
        let global = self.plan.entries[id.index()].global;
        let comdat = demand.map_comdat(global.comdat);
        let copy = self.declare(Global { comdat, ..prototype }, replaces, demand.target());
        let is_indirect = matches!(global.kind, GlobalKind::Alias | GlobalKind::IFunc);
        let group = if is_indirect {
            self.source.tables.comdat_of(id).map(|group| demand.map_comdat(group))
        } else {
            comdat.some()
        };
        if let Some(group) = group {
            let file = self.symbols.current_file();
            self.symbols.comdats.entry(group).or_insert_with(|| (file, Vec::new())).1.push(copy);
        }
        if is_indirect {
            demand.schedule(Work::Target { symbol: copy, target: global.init }, ALIAS_TARGETS);
            demand.schedule(Work::Attachments { global: copy, attachments: global.attachments }, ContextId::MAIN);
        } else {
            demand.schedule_contents(id, copy, ContextId::MAIN);
        }
        copy
    }

    /// Puts `prototype` in the result, under the id of the symbol that it replaces if it can.
    fn declare(&mut self, mut prototype: Global, replaces: Option<GlobalId>, tables: &mut Tables) -> GlobalId {
        let copy = match replaces {
            Some(earlier)
                if tables.global(earlier).ptr_ty == prototype.ptr_ty && !self.symbols.labelled.contains(&earlier) =>
            {
                tables.update_global(earlier, |global| *global = prototype);
                earlier
            }
            Some(earlier) => {
                tables.update_global(earlier, |global| *global = Global { ptr_ty: global.ptr_ty, ..Global::default() });
                let copy = tables.declare_global(&prototype);
                self.symbols.superseded.insert(earlier, copy);
                copy
            }
            None => {
                let holder = |tables: &Tables, name: StrId| tables[Tag::Global].find(&[name.0]).map(GlobalId::new);
                if let Some(holder_id) = prototype.name.some().and_then(|name| holder(tables, name)) {
                    // One of the two is local, and gives up the name.
                    let is_free = |tables: &Tables, name: StrId| holder(tables, name).is_none();
                    let name = with_suffix(tables, prototype.name, &mut self.symbols.last_suffix, is_free);
                    if prototype.linkage.is_local() || !tables.global(holder_id).linkage.is_local() {
                        prototype.name = name;
                    } else {
                        tables.update_global(holder_id, |global| global.name = name);
                    }
                }
                tables.declare_global(&prototype)
            }
        };
        self.symbols.place(copy);
        copy
    }

    /// Schedules this input's members of an appending variable; they join the earlier ones afterwards.
    fn append(&mut self, id: GlobalId, demand: &mut Demand<'_, '_>) -> GlobalId {
        let (Entry { global, existing, .. }, prototype) = (self.plan.entries[id.index()], self.prototype(id, demand));
        let earlier = existing.map(|existing| (existing, demand.target().global(existing)));
        let (variable, element) = match earlier.filter(|(_, earlier)| !earlier.is_declaration()) {
            None => (self.declare(prototype, existing, demand.target()), None),
            Some((variable, earlier)) => {
                if let Some(problem) = appending::mismatch(&earlier, &prototype) {
                    self.error.get_or_insert(self.symbols.symbol_conflict(demand.target(), variable, problem));
                    return variable;
                }
                demand.target().update_global(variable, |earlier| earlier.value_ty = prototype.value_ty);
                (variable, Some(earlier.value_ty))
            }
        };
        self.taken[id.index()] = variable;
        self.outcome.appending.push(Extended { variable, earlier_ty: element });

        let tables = &self.source.tables;
        let lists_constructors = appending::lists_constructors(tables, &global);
        let mut members = match tables.as_const(global.init) {
            Some(Const::Aggregate(members)) => members.to_vec(),
            // Any other form has no source constant for each member, and refers to no global.
            _ => {
                demand.schedule(Work::Initializer { variable, init: global.init }, ContextId::MAIN);
                return variable;
            }
        };
        let fields = |member: Value| match tables.as_const(member) {
            Some(Const::Aggregate(fields)) if lists_constructors => fields,
            _ => &[],
        };
        let two_field_constructors = members.iter().any(|&member| fields(member).len() == 2);
        // A constructor that names a symbol runs only if this input's definition of it is the one that stays.
        members
            .retain(|&member| fields(member).get(2).and_then(|key| key.as_global()).is_none_or(|key| self.takes(key)));
        demand.schedule(
            Work::Appending { variable, prefix: Value::NONE, members, two_field_constructors },
            ContextId::MAIN,
        );
        variable
    }
}
