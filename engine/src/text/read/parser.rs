//! The parser of one segment: its state, what it produces, and the top-level items.

use std::ops::{Deref, DerefMut, Range};

use super::ReadError;
use super::body::Locals;
use super::cursor::{Cursor, Failed, Parsed};
use super::memo::Memo;
use super::prelude::{Prelude, Resolver};
use crate::limits::MAX_NESTING;
use crate::store::Word;
use crate::*;

/// What a stretch of the text says. Its ids are those of `tables`, an overlay on the prelude's, except that a node is
/// named by its number in the text.
pub(super) struct Segment {
    /// From the first item to just before the item after the last.
    pub range: Range<usize>,
    pub tables: Tables,
    pub error: Option<ReadError>,
    pub chunks: Vec<Chunk>,
    /// Everything but function bodies and nodes, with its offset.
    pub items: Vec<(usize, Item)>,
    pub nodes: Vec<NodeDefinition>,
    pub node_words: Vec<Word>,
    /// One more than the highest node number referred to.
    pub nodes_needed: u32,
    /// Where locations are wanted: each function's offsets by origin.
    pub local_offsets: Vec<(GlobalId, Vec<usize>)>,

    // Buffers, kept from one segment to the next.
    pub chunk: ChunkBuf,
    pub locals: Locals,
    pub memo: Memo,
}

pub(super) enum Item {
    /// Its body's chunk counts from the segment's first.
    Global(GlobalId, Global),
    /// A declaration that was renamed or given a new signature, so that it may come twice. The type is that of
    /// a lifetime marker's size, or `NONE`.
    Upgraded(GlobalId, Global, TypeId),
    /// The first use in this segment of a global with some pointer type. A call also gives the function type.
    GlobalUse {
        global: GlobalId,
        ptr_ty: TypeId,
        fn_ty: TypeId,
    },
    Comdat(ComdatId, Selection),
    ComdatUse(ComdatId),
    /// A constant that still has its block's name or number in place of an origin.
    BlockAddress(ConstId),
    /// A numbered block of a function whose numbers have gaps.
    BlockNumber {
        function: GlobalId,
        number: u32,
        origin: Origin,
    },
    AttrGroup(u32, AttrSetId),
    NamedMetadata(NamedMetadata),
    NumberedExpr(u32, ExprId),
    SourceFilename(StrId),
    DataLayout(StrId),
    Triple(StrId),
    Asm(StrId),
}

pub(super) struct NodeDefinition {
    pub offset: usize,
    pub number: u32,
    /// Its record in `node_words` ends here, and starts where the one before ends.
    pub end: u32,
}

impl Segment {
    pub fn new(tables: &Tables) -> Self {
        Self {
            range: 0..0,
            tables: tables.clone(),
            error: None,
            chunks: Vec::new(),
            items: Vec::new(),
            nodes: Vec::new(),
            node_words: Vec::new(),
            nodes_needed: 0,
            local_offsets: Vec::new(),
            chunk: ChunkBuf::default(),
            locals: Locals::default(),
            memo: Memo::default(),
        }
    }

    /// Forgets what this held and parses the items that start within `range`.
    pub fn parse(mut self, source: &[u8], prelude: &Prelude, range: Range<usize>) -> Self {
        self.tables.discard_own();
        self.chunks.clear();
        self.items.clear();
        self.nodes.clear();
        self.node_words.clear();
        self.nodes_needed = 0;
        self.local_offsets.clear();
        self.chunk.clear();
        self.locals.end_function();
        self.memo.clear();

        let mut parser = Parser::new(source, range.start, prelude, self);
        while parser.at < range.end && parser.item().is_ok() {}
        parser.flush_chunk();
        Self { range: range.start..parser.cursor.at, error: parser.cursor.error, ..parser.out }
    }
}

pub(super) struct Parser<'s> {
    pub cursor: Cursor<'s>,
    pub prelude: &'s Prelude,
    pub out: Segment,
    /// Present only while the prelude's type definitions are read.
    pub resolver: Option<Resolver>,
    pub next_global_number: u32,
    pub sizes: SpeltSizes,
    depth: u32,
}

impl<'s> Deref for Parser<'s> {
    type Target = Cursor<'s>;

    #[inline(always)]
    fn deref(&self) -> &Cursor<'s> {
        &self.cursor
    }
}

impl DerefMut for Parser<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

impl<'s> Parser<'s> {
    pub fn new(source: &'s [u8], at: usize, prelude: &'s Prelude, out: Segment) -> Self {
        Self {
            cursor: Cursor::new(source, at),
            prelude,
            out,
            resolver: None,
            next_global_number: 0,
            sizes: SpeltSizes::default(),
            depth: 0,
        }
    }

    #[inline]
    fn item(&mut self) -> Parsed<()> {
        match self.peek() {
            b'!' => self.metadata_item(),
            b'@' => self.variable_or_alias(),
            b'%' => self.skip_type_definition(),
            b'$' => self.comdat_definition(),
            b'^' => self.skip_summary_entry(),
            _ if self.eat_keyword(b"define") => self.function(true),
            _ if self.eat_keyword(b"declare") => self.function(false),
            _ if self.eat_keyword(b"attributes") => self.attribute_group(),
            _ if self.word().starts_with(b"uselistorder") => self.skip_use_list_order(),
            _ => self.header_item(),
        }
    }

    fn header_item(&mut self) -> Parsed<()> {
        let start = self.at;
        let item: fn(StrId) -> Item = if self.eat_keyword(b"module") {
            self.expect_keyword(b"asm")?;
            Item::Asm
        } else {
            let item = match (self.eat_keyword(b"target"), self.word()) {
                (false, b"source_filename") => Item::SourceFilename,
                (true, b"triple") => Item::Triple,
                (true, b"datalayout") => Item::DataLayout,
                (true, _) => return Err(self.expected("'triple' or 'datalayout'")),
                (false, _) => return Err(self.expected("a definition or a declaration")),
            };
            self.skip_token();
            self.expect(b'=')?;
            item
        };
        let text_start = self.at;
        let text = self.interned_string()?;
        let item = item(text);
        if let (Item::DataLayout(_), Err(cause)) = (&item, DataLayout::parse(self.out.tables.str(text))) {
            return Err(self.fail(text_start, cause));
        }
        self.out.items.push((start, item));
        Ok(())
    }

    /// `^0 = kind: (...)`, which is dropped.
    fn skip_summary_entry(&mut self) -> Parsed<()> {
        self.number_after(1, u32::MAX.into())?;
        self.expect(b'=')?;
        let kinds: [&[u8]; 6] = [b"gv", b"module", b"typeid", b"typeidCompatibleVTable", b"flags", b"blockcount"];
        self.expect_word("a kind of summary entry", |word| kinds.contains(&word).then_some(()))?;
        self.expect(b':')?;
        if self.peek() != b'(' {
            return self.number(u64::MAX).map(drop);
        }
        let (start, mut depth) = (self.at, 0_usize);
        while !self.at_end() {
            depth = depth + usize::from(self.peek() == b'(') - usize::from(self.peek() == b')');
            self.skip_token();
            if depth == 0 {
                return Ok(());
            }
        }
        Err(self.fail(start, "this summary entry is never closed"))
    }

    /// `uselistorder` or `uselistorder_bb`, which is dropped.
    pub fn skip_use_list_order(&mut self) -> Parsed<()> {
        if self.eat_keyword(b"uselistorder_bb") {
            self.global_use(TypeId::NONE, TypeId::NONE)?;
            self.expect(b',')?;
            self.ident()?;
        } else {
            self.expect_keyword(b"uselistorder")?;
            self.typed_value()?;
        }
        self.expect(b',')?;
        let (start, mut order) = (self.at, Vec::new());
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.number(u32::MAX.into()).map(|index| order.push(index)))?;
        let unchanged = order.is_sorted();
        order.sort_unstable();
        if unchanged || !order.iter().copied().eq(0..order.len() as u64) {
            return Err(self.fail(start, "a use-list order must hold each index once, and change the order"));
        }
        Ok(())
    }

    /// Reads elements with commas between them, then `close`.
    #[inline(always)]
    pub fn list(&mut self, close: u8, mut element: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            element(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
    }

    /// Reads something that can hold more of its own kind.
    #[inline(always)]
    pub fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.too_deep(self.cursor.at));
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    #[cold]
    pub fn too_deep(&mut self, start: usize) -> Failed {
        self.fail(start, format!("this nests more than {MAX_NESTING} levels deep, which is the limit"))
    }

    #[cold]
    pub fn too_large(&mut self, start: usize, limit: u32) -> Failed {
        self.fail(start, format!("written out, this has more than {limit} parts, which is the limit"))
    }

    #[inline]
    pub fn interned_string(&mut self) -> Parsed<StrId> {
        let text = self.string()?;
        Ok(self.out.tables.intern_str(&text))
    }

    pub fn flush_chunk(&mut self) {
        if !self.out.chunk.funcs.is_empty() {
            self.out.chunks.push(self.out.chunk.freeze());
            self.out.chunk.clear();
        }
    }

    /// A type as a message shows it.
    pub fn spell_type(&self, ty: TypeId) -> String {
        format!("'{}'", super::spell_type(&self.out.tables, ty))
    }

    /// Fails because what starts at `start` has type `found`.
    #[cold]
    pub fn wrong_type(&mut self, start: usize, found: TypeId, written: TypeId) -> Failed {
        let complaint = format!("has type {}, but is used as {}", self.spell_type(found), self.spell_type(written));
        self.fail_token(start, &complaint)
    }
}
