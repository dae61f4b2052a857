//! The value mapper: copies or rewrites anything that refers to values, types or metadata.
//!
//! A [`Mapper`] works either within one module's tables or from one module's to another's. It touches only what the
//! things that it is asked for reach, and remembers each answer in a [`ValueMap`]. What the map lacks goes to a
//! [`Materializer`], which creates prototypes and schedules the rest as [`Work`], so nothing recurses from one global
//! or node into the next. Only types and constants recurse, and readers bound their nesting.
//!
//! A copied body keeps the origins of its blocks and instructions. A `blockaddress` names its block by origin, so it
//! can be mapped before, after or without the body.
//!
//! ```
//! use ecsir_engine::mapper::{Context, Mapper, ValueMap};
//! use ecsir_engine::text;
//!
//! let mut module = text::read(b"@old = global i8 0  @new = global i8 0  @list = global [1 x ptr] [ptr @old]")?;
//! let [old, new, list] = [&b"old"[..], b"new", b"list"].map(|name| module.find_global(name).unwrap());
//! let mut map = ValueMap::default();
//! map.insert(old, new);
//! Mapper::within(&mut module.tables, Context::new(&mut map)).remap_global(list)?;
//! assert!(text::write::to_string(&module).contains("[ptr @new]"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod map;
mod module;
mod nodes;
mod records;
mod split;
mod symbols;
#[cfg(test)]
mod tests;
mod work;

pub use body::{MappedInst, Unmapped};
pub use map::ValueMap;
pub use module::Copied;
pub use work::{Demand, Work};

use crate::ir::*;
use crate::store::{Lazy, Tag, Word};
use crate::tables::Tables;

bitflags::bitflags! {
    /// How a [`Mapper`] treats what neither its map nor its materializer knows.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MapFlags: u8 {
        /// Within one module: metadata nodes stay as they are.
        const NO_MODULE_LEVEL_CHANGES = 1;
        /// Arguments, blocks and instructions stay as they are, and are no error.
        const IGNORE_MISSING_LOCALS = 1 << 1;
        /// Within one module: a distinct node is rewritten where it is, not copied.
        const REUSE_DISTINCT_NODES = 1 << 2;
        /// A global maps to null, and so does every constant that is made of it. Without this flag it stays as it is
        /// within one module, and is declared by name in another.
        const NULL_MISSING_GLOBALS = 1 << 3;
    }
}

/// Creates values when they are first needed.
pub trait Materializer {
    /// What `value` maps to, or `None` to leave it to the mapper. `value` is a local, a global, a constant or a node
    /// that the map lacks. The answer is remembered; `Value::NONE` is null.
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value>;
}

/// Replaces types.
pub trait TypeRemapper {
    /// What stands for `ty`, which is a source type as rebuilt in `target` from its remapped parts. It is asked once
    /// for each type and context.
    fn remap(&mut self, ty: TypeId, target: &mut Tables) -> TypeId;
}

/// A map, and the materializer that fills its gaps.
pub struct Context<'a> {
    map: &'a mut ValueMap,
    materializer: Option<&'a mut dyn Materializer>,
}

impl<'a> Context<'a> {
    pub fn new(map: &'a mut ValueMap) -> Self {
        Self { map, materializer: None }
    }

    pub fn with_materializer(map: &'a mut ValueMap, materializer: &'a mut dyn Materializer) -> Self {
        Self { map, materializer: Some(materializer) }
    }
}

/// One of a mapper's contexts, numbered in the order that they were given to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ContextId(pub usize);

impl ContextId {
    /// The context that the mapper was made with, which its `map_` and `remap_` methods use.
    pub const MAIN: Self = Self(0);
}

/// See the [module's description](self).
pub struct Mapper<'a> {
    /// `None` within one module.
    source: Option<&'a Tables>,
    source_chunks: &'a [Lazy<Chunk>],
    target: &'a mut Tables,
    flags: MapFlags,
    contexts: smallvec::SmallVec<[Context<'a>; 2]>,
    current: ContextId,
    types: Option<&'a mut dyn TypeRemapper>,
    /// A bit for each tag whose words always map to themselves.
    fixed_tags: u16,
    work: Vec<(Work, ContextId)>,
    /// Distinct nodes of the target whose operands are still the source's.
    unfilled: Vec<(NodeId, ContextId)>,
    search: nodes::Search,
    copied: Copied,
    open_chunk: ChunkBuf,
    unmapped: Option<Unmapped>,
}

const fn tag_bits(tags: &[Tag]) -> u16 {
    match tags {
        [] => 0,
        [tag, rest @ ..] => 1 << *tag as u16 | tag_bits(rest),
    }
}

/// What only a type remapper can change within one module.
const TYPED_TAGS: u16 = tag_bits(&[Tag::Type, Tag::AttrSet, Tag::AttrList, Tag::Extra]);

impl<'a> Mapper<'a> {
    /// A mapper that rewrites things within one set of tables. It has no bodies to copy.
    pub fn within(tables: &'a mut Tables, context: Context<'a>) -> Self {
        Self {
            source: None,
            source_chunks: &[],
            target: tables,
            flags: MapFlags::empty(),
            contexts: smallvec::smallvec![context],
            current: ContextId::MAIN,
            types: None,
            fixed_tags: TYPED_TAGS | tag_bits(&[Tag::Int, Tag::Str, Tag::Comdat, Tag::Expr]),
            work: Vec::new(),
            unfilled: Vec::new(),
            search: nodes::Search::default(),
            copied: Copied::default(),
            open_chunk: ChunkBuf::default(),
            unmapped: None,
        }
    }

    /// A mapper that copies things within one module, bodies included.
    pub fn within_module(module: &'a mut Module, context: Context<'a>) -> Self {
        Self { source_chunks: &module.chunks, ..Self::within(&mut module.tables, context) }
    }

    /// A mapper that copies things from `source` into the tables of another module.
    pub fn between(source: &'a Module, target: &'a mut Tables, context: Context<'a>) -> Self {
        Self {
            source: Some(&source.tables),
            source_chunks: &source.chunks,
            fixed_tags: tag_bits(&[Tag::Int]),
            ..Self::within(target, context)
        }
    }

    #[must_use]
    pub fn with_flags(mut self, flags: MapFlags) -> Self {
        self.add_flags(flags);
        self
    }

    #[must_use]
    pub fn with_types(mut self, types: &'a mut dyn TypeRemapper) -> Self {
        self.types = Some(types);
        self.fixed_tags &= !TYPED_TAGS;
        self
    }

    /// Sets more flags. What is already mapped stays so.
    pub fn add_flags(&mut self, flags: MapFlags) {
        self.flags |= flags;
    }

    /// Adds a context for scheduled work to run in.
    pub fn add_context(&mut self, context: Context<'a>) -> ContextId {
        self.contexts.push(context);
        ContextId(self.contexts.len() - 1)
    }

    /// The tables that words are mapped from.
    #[inline]
    pub fn source(&self) -> &Tables {
        self.source.unwrap_or(self.target)
    }

    /// The tables that words are mapped to.
    #[inline]
    pub fn target(&mut self) -> &mut Tables {
        self.target
    }

    /// What a local, a global, a constant or any metadata maps to; `None` for null, and for a missing local.
    pub fn map_value(&mut self, value: impl Into<Value>) -> Option<Value> {
        let mapped = self.word(value.into().0);
        self.flush();
        Value(mapped).some()
    }

    /// What a node maps to, unless that is not a node.
    pub fn map_node(&mut self, node: NodeId) -> Option<NodeId> {
        self.map_value(node)?.as_node()
    }

    pub fn map_type(&mut self, ty: TypeId) -> TypeId {
        TypeId(self.word(ty.0))
    }

    pub fn map_str(&mut self, text: StrId) -> StrId {
        StrId(self.word(text.0))
    }

    /// The attributes, with the types in them mapped.
    pub fn map_attrs(&mut self, attrs: AttrListId) -> AttrListId {
        AttrListId(self.word(attrs.0))
    }

    #[inline]
    fn map(&mut self) -> &mut ValueMap {
        self.contexts[self.current.0].map
    }

    /// Maps any word. What it reaches may be left for [`Mapper::flush`].
    #[inline]
    fn word(&mut self, word: Word) -> Word {
        match self.known(word) {
            Some(mapped) => mapped,
            None => self.first_visit(word),
        }
    }

    #[inline]
    fn known(&self, word: Word) -> Option<Word> {
        if self.fixed_tags & 1 << word.tag() as u16 != 0 {
            return Some(word);
        }
        self.contexts[self.current.0].map.word(word)
    }

    fn first_visit(&mut self, word: Word) -> Word {
        let mapped = match word.tag() {
            Tag::Node => return self.node(NodeId(word)),
            Tag::Inst | Tag::Arg | Tag::Block => match self.materialize(word) {
                Some(made) => made,
                None if self.flags.contains(MapFlags::IGNORE_MISSING_LOCALS) => return word,
                None => return Word::NONE,
            },
            Tag::Global => self.materialize(word).unwrap_or_else(|| self.missing_global(GlobalId(word))),
            Tag::Const => self.materialize(word).unwrap_or_else(|| self.constant(ConstId(word)).0),
            Tag::Type => self.ty(TypeId(word)).0,
            // Not `intern_str`: as metadata, the empty string has a row and is not null.
            Tag::Str => {
                self.source.map_or(word, |from| Word::new(Tag::Str, self.target.strings.intern(from.str(StrId(word)))))
            }
            Tag::Attach => self.attachments(AttachId(word)).0,
            Tag::Comdat | Tag::Expr | Tag::AttrSet | Tag::AttrList | Tag::Extra => self.plain_record(word),
            Tag::Int | Tag::Pending => return word,
        };
        self.map().set_word(word, mapped);
        mapped
    }

    #[inline]
    fn materialize(&mut self, word: Word) -> Option<Word> {
        let materializer = self.contexts[self.current.0].materializer.take()?;
        let made = materializer.materialize(Value(word), &mut self.demand());
        self.contexts[self.current.0].materializer = Some(materializer);
        made.map(|value| value.0)
    }
}

impl<F: FnMut(TypeId, &mut Tables) -> TypeId> TypeRemapper for F {
    fn remap(&mut self, ty: TypeId, target: &mut Tables) -> TypeId {
        self(ty, target)
    }
}
