//! The module as the attributor sees it: its symbols, their positions, and a summary of each body.

use std::ops::Range;

use bevy_ecs::prelude::Resource;
use ecsir_engine::store::Tag;
use ecsir_engine::*;
use rayon::prelude::*;

use super::declared::Declared;
use super::summary::{LiveBody, Sizes, Summary};
use super::{Options, Reason};

/// What a rule speaks of: a position's row, or a floating value that lives only while one kind is solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FactNode(pub u32);

impl FactNode {
    /// Something of which nothing is known.
    pub const UNKNOWN: Self = Self(u32::MAX);

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Who can call a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callers {
    #[default]
    Anyone,
    /// Only the calls in this module that name it, and brokers that say what they pass.
    Brokers,
    /// Only the calls in this module that name it.
    Direct,
}

/// A row of the table of globals.
#[derive(Clone, Default)]
pub struct Symbol {
    pub id: GlobalId,
    pub global: Global,
    /// The rows of its positions, in the order of an attribute list. Empty unless it is a function.
    pub rows: Range<u32>,
    /// Why its body says nothing about what a call does.
    pub opaque: Option<Reason>,
    pub intrinsic: Option<Intrinsic>,
    pub callers: Callers,
    /// Whether a chain of live calls leads to it from outside.
    pub reached: bool,
}

impl Symbol {
    #[inline]
    pub fn node(&self, at: AttrPosition) -> FactNode {
        let row = self.rows.start + at.index() as u32;
        if row < self.rows.end { FactNode(row) } else { FactNode::UNKNOWN }
    }

    pub fn arity(&self) -> u32 {
        self.rows.len().saturating_sub(2) as u32
    }

    /// Whether what all of its callers pass is a fact about its arguments.
    pub fn is_closed(&self) -> bool {
        self.opaque.is_none() && self.callers != Callers::Anyone && self.reached
    }
}

/// A position of a function's interface, with what the input says of it.
#[derive(Clone, Copy)]
pub struct Slot {
    pub function: GlobalId,
    pub at: AttrPosition,
    /// `void` at the function position.
    pub ty: TypeId,
    /// The address space, if `ty` is a pointer.
    pub space: Option<u32>,
    set: AttrSetId,
}

impl Slot {
    pub fn is_pointer_argument(&self) -> bool {
        self.space.is_some() && self.at != AttrPosition::Return
    }
}

#[derive(Resource)]
pub struct Program {
    pub module: Module,
    pub options: Options,
    /// Whether notes are kept.
    pub explain: bool,
    pub sizes: Sizes,
    /// By [`GlobalId`].
    pub symbols: Vec<Symbol>,
    /// By [`FactNode`].
    pub slots: Vec<Slot>,
    /// By [`ChunkId`].
    pub summaries: Vec<Summary>,
    sets: Vec<Declared>,
}

impl Program {
    pub fn new(module: Module, options: Options, explain: bool) -> Self {
        let tables = &module.tables;
        let interposable = has_module_flag(&module, "SemanticInterposition");
        let mut symbols = vec![Symbol::default(); tables[Tag::Global].len()];
        let mut slots = Vec::new();
        for (id, global) in module.globals() {
            let first = slots.len() as u32;
            if let Some(signature) = tables.fn_type(global.value_ty).filter(|_| global.kind == GlobalKind::Function) {
                let list = tables.attr_list(global.attrs);
                let params = (0..).map(AttrPosition::Param).zip(signature.params.iter().copied());
                let head = [(AttrPosition::Function, TypeId::VOID), (AttrPosition::Return, signature.ret)];
                slots.extend(head.into_iter().chain(params).map(|(at, ty)| Slot {
                    function: id,
                    at,
                    ty,
                    space: pointer_space(tables, ty),
                    set: list.at(at),
                }));
            }
            symbols[id.index()] = Symbol {
                id,
                global,
                rows: first..slots.len() as u32,
                opaque: opacity(tables, &global, interposable),
                intrinsic: global.body.is_none().then(|| tables.intrinsic(id)).flatten(),
                ..Symbol::default()
            };
        }
        let (sizes, sets) = (Sizes::new(&module), Declared::table(tables));
        Self { module, options, explain, sizes, symbols, slots, summaries: Vec::new(), sets }
    }

    #[inline]
    pub fn symbol(&self, id: GlobalId) -> &Symbol {
        &self.symbols[id.index()]
    }

    #[inline]
    pub fn set(&self, id: AttrSetId) -> &Declared {
        &self.sets[id.some().map_or(0, |id| id.index() + 1)]
    }

    /// What the input states at a position.
    #[inline]
    pub fn declared(&self, node: FactNode) -> &Declared {
        self.set(self.slots.get(node.index()).map_or(AttrSetId::NONE, |slot| slot.set))
    }

    /// What the input states of `function` as a whole.
    #[inline]
    pub fn declared_of(&self, function: GlobalId) -> &Declared {
        self.declared(self.symbol(function).node(AttrPosition::Function))
    }

    /// Whether a global's address is that of an object, as a missing weak symbol's or an absolute one's need not be.
    pub fn is_object(&self, global: &Global) -> bool {
        global.linkage != Linkage::ExternWeak
            && self.module.tables.attachment(global.attachments, FixedKind::AbsoluteSymbol).is_none()
    }

    /// Whether `function` may not access memory at null in this address space.
    pub fn null_is_invalid(&self, function: GlobalId, space: Option<u32>) -> bool {
        space == Some(0) && !self.declared_of(function).has(AttrKind::NullPointerIsValid)
    }

    pub fn body(&self, function: GlobalId) -> Option<LiveBody<'_>> {
        let place = self.symbol(function).global.body?;
        Some(LiveBody::new(self, place.chunk, self.module.view(place.chunk), place.func))
    }

    pub fn bodies(&self, chunk: ChunkId) -> impl Iterator<Item = LiveBody<'_>> {
        let view = self.module.view(chunk);
        view.funcs().map(move |func| LiveBody::new(self, chunk, view, func))
    }

    /// The result of `work` for each chunk, worked out in parallel.
    pub fn per_chunk<T: Send>(&self, work: impl Fn(ChunkId) -> T + Sync) -> Vec<T> {
        (0..self.module.chunks.len()).into_par_iter().map(|chunk| work(ChunkId::new(chunk))).collect()
    }
}

/// The address space of a pointer type; `None` for a vector of pointers too.
#[inline]
pub fn pointer_space(tables: &Tables, ty: TypeId) -> Option<u32> {
    match ty {
        TypeId::PTR => Some(0),
        _ if ty.index() < Tables::WELL_KNOWN_TYPES.len() => None,
        _ => match tables.ty(ty) {
            Type::Ptr(space) => Some(space),
            _ => None,
        },
    }
}

fn opacity(tables: &Tables, global: &Global, interposable: bool) -> Option<Reason> {
    let attrs = tables.attrs_at(global.attrs, AttrPosition::Function);
    // An `_odr` copy means the same, but another may have been optimised less and so do more.
    let is_exact = match global.linkage {
        Linkage::Internal | Linkage::Private => true,
        Linkage::External => !interposable || global.flags.contains(GlobalFlags::DSO_LOCAL),
        _ => false,
    };
    match () {
        () if global.is_declaration() => Some(Reason::NoBody),
        // A call marked `builtin` may run the library's function in place of a `nobuiltin` definition.
        () if !is_exact || attrs.has(AttrKind::NoBuiltin) => Some(Reason::Replaceable),
        () if attrs.has(AttrKind::OptNone) => Some(Reason::OptNone),
        () if attrs.has(AttrKind::Naked) => Some(Reason::Naked),
        () if attrs.has(AttrKind::PresplitCoroutine) => Some(Reason::Coroutine),
        () => None,
    }
}

/// Whether the module has this flag with a value other than zero.
pub fn has_module_flag(module: &Module, name: &str) -> bool {
    module.module_flag(name).is_some_and(|value| !module.tables.is_zero(value))
}
