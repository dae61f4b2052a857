//! What every rule shares: the module, and dense tables of what is asked about it most.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::constants::ConstInfo;
use super::debug::DebugContext;
use super::fault::Check;
use super::intrinsics::{Role, role_of};
use super::types::Types;
use crate::ir::*;
use crate::store::{PAGE_ROWS, Tag};
use crate::tables::{Attr, DataLayout, GlobalKind, Tables};
use crate::vocab::{AttrKind, FixedKind, Intrinsic, Linkage, NodeKind};

pub(super) struct Context<'a> {
    pub module: &'a Module,
    pub tables: &'a Tables,
    pub layout: DataLayout,
    pub targets_coff: bool,
    pub types: Types<'a>,
    pub symbols: Vec<Symbol>,
    pub constants: Vec<ConstInfo>,
    /// For each attribute list, whether it says anything of the very values that a call passes.
    call_site_lists: Vec<bool>,
    pub debug: DebugContext,
    pub passed: Passed,
}

/// What a use of a global needs to know about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Symbol {
    pub ptr_ty: TypeId,
    pub value_ty: TypeId,
    pub attrs: AttrListId,
    pub role: Role,
    pub kind: GlobalKind,
    /// The `!dbg` of a definition.
    pub subprogram: NodeId,
    /// The linker may choose another definition that behaves differently.
    pub is_interposable: bool,
}

/// The rules whose success [`Passed`] remembers.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    FunctionAttrs,
    SignatureAttrs,
    Signature,
    Call,
    Attachment(FixedKind),
}

/// Remembers, as far as there is room, which rules have held of which rows. Failures are found anew, so what is
/// reported does not depend on what threads happen to have remembered.
pub(super) struct Passed(Vec<AtomicU64>);

impl Passed {
    /// Has room in proportion to the module, so that a small one costs little.
    fn new(module: &Module) -> Self {
        let slots = (256 * module.chunks.len()).clamp(256, 1 << 15).next_power_of_two();
        Self(std::iter::repeat_with(AtomicU64::default).take(slots).collect())
    }

    #[inline]
    pub fn once(&self, rule: Rule, first: impl Id, second: impl Id, check: impl FnOnce() -> Check) -> Check {
        let rule = match rule {
            Rule::FunctionAttrs => 1,
            Rule::SignatureAttrs => 2,
            Rule::Signature => 3,
            Rule::Call => 4,
            Rule::Attachment(kind) => 5 + kind as u64,
        };
        // `NONE` and row zero have one index, and only the first of the pair is ever optional.
        let present = u64::from(bytemuck::cast::<_, u32>(first) != 0);
        let key = rule << 57 | present << 56 | (first.index() as u64) << 28 | second.index() as u64;
        let slot = &self.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize & (self.0.len() - 1)];
        if slot.load(Relaxed) != key {
            check()?;
            slot.store(key, Relaxed);
        }
        Ok(())
    }
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module) -> Self {
        let tables = &module.tables;
        let (types, (symbols, debug)) =
            rayon::join(|| Types::new(tables), || rayon::join(|| symbols(module), || DebugContext::new(tables)));
        let mut context = Self {
            module,
            tables,
            layout: module.data_layout(),
            targets_coff: is_coff(tables.str(module.header.triple)),
            types,
            symbols,
            constants: Vec::new(),
            call_site_lists: call_site_lists(tables),
            debug,
            passed: Passed::new(module),
        };
        context.constants = context.survey_constants();
        context
    }

    #[inline]
    pub fn symbol(&self, global: GlobalId) -> Symbol {
        self.symbols.get(global.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn has_call_site_rules(&self, list: AttrListId) -> bool {
        list.is_some() && self.call_site_lists[list.index()]
    }

    pub fn show(&self, ty: TypeId) -> impl fmt::Display {
        self.types.show(ty)
    }

    /// A string of the module, safe to print.
    pub fn text(&self, text: StrId) -> impl fmt::Display {
        self.tables.str(text).escape_ascii()
    }

    /// A global's name, for a message.
    pub fn name(&self, global: GlobalId) -> impl fmt::Display {
        fmt::from_fn(move |formatter| match self.tables.global(global).name.some() {
            Some(name) => write!(formatter, "`@{}`", self.text(name)),
            None => formatter.write_str("an unnamed global"),
        })
    }

    /// The elements of `value`, if it is a tuple.
    #[inline]
    pub fn tuple(&self, value: Value) -> Option<&'a [Value]> {
        self.node_of_kind(value, NodeKind::Tuple).map(|node| node.elements())
    }

    /// The bytes of `value`, if it is a metadata string.
    pub fn string(&self, value: Value) -> Option<&'a [u8]> {
        value.as_str().map(|text| self.tables.str(text))
    }

    /// Whether `value` is an integer constant.
    pub fn is_int(&self, value: Value) -> bool {
        matches!(self.tables.as_const(value), Some(crate::tables::Const::Int(_)))
    }
}

fn is_coff(triple: &[u8]) -> bool {
    let is_windows = |part: &[u8]| [&b"win"[..], b"mingw", b"cygwin", b"uefi"].iter().any(|os| part.starts_with(os));
    triple.split(|&byte| byte == b'-').any(is_windows) && !triple.ends_with(b"elf") && !triple.ends_with(b"macho")
}

fn call_site_lists(tables: &Tables) -> Vec<bool> {
    use AttrKind::*;
    let has_rule =
        |attr: &Attr| matches!(attr.kind(), Speculatable | Preallocated | InAlloca | SwiftError | ImmArg | ElementType);
    let sets = (0..tables[Tag::AttrSet].len()).map(|row| tables.attr_set(AttrSetId::new(row)).0.iter().any(has_rule));
    let sets: Vec<bool> = sets.collect();
    tables[Tag::AttrList].iter().map(|list| list.iter().any(|set| !set.is_none() && sets[set.index()])).collect()
}

/// By row. A global that the module does not list counts as absent.
fn symbols(module: &Module) -> Vec<Symbol> {
    let mut listed = vec![false; module.tables[Tag::Global].len()];
    for id in module.order.get().iter() {
        if let Some(listed) = listed.get_mut(id.index()) {
            *listed = true;
        }
    }
    let rows = listed.par_iter().enumerate().with_min_len(PAGE_ROWS);
    rows.map(|(row, &listed)| if listed { summarise(&module.tables, GlobalId::new(row)) } else { Symbol::default() })
        .collect()
}

fn summarise(tables: &Tables, id: GlobalId) -> Symbol {
    let global = tables.global(id);
    let is_reserved = tables.str(global.name).starts_with(Intrinsic::PREFIX);
    let role = if is_reserved { role_of(tables, &global) } else { Role::Ordinary };
    Symbol {
        ptr_ty: global.ptr_ty,
        value_ty: global.value_ty,
        // What an intrinsic's declaration says of its attributes gives way to what is known of them.
        attrs: if matches!(role, Role::Known(_) | Role::Outdated(_) | Role::Retired) {
            AttrListId::NONE
        } else {
            global.attrs
        },
        role,
        kind: global.kind,
        subprogram: global
            .body
            .and_then(|_| tables.attachment(global.attachments, FixedKind::Dbg)?.as_node())
            .unwrap_or_default(),
        is_interposable: matches!(
            global.linkage,
            Linkage::Weak | Linkage::LinkOnce | Linkage::Common | Linkage::ExternWeak
        ),
    }
}
