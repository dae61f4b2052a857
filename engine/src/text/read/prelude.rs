//! What every segment must know before it starts: the named types and the data layout.

use std::sync::atomic::AtomicU32;

use ahash::AHashMap;

use super::ReadError;
use super::cursor::{Cursor, Failed, Ident, Parsed};
use super::parser::{Parser, Segment};
use super::upgrade::assumed_layout;
use crate::limits::MAX_NODE_NUMBER;
use crate::store::Word;
use crate::{DataLayout, StructName, StructType, Tables, Type, TypeId};

pub(super) struct Prelude {
    pub tables: Tables,
    pub layout: DataLayout,
    /// Whether segments note the offset of everything.
    pub wants_offsets: bool,
    /// Whether a local that is used and not defined becomes one more argument.
    pub admits_free_locals: bool,
    /// The number that the next inline node gets. Rows follow the text, so the order of taking these does not matter.
    pub next_inline_node: AtomicU32,
    definitions: Vec<Definition>,
    by_name: AHashMap<Box<[u8]>, usize>,
    by_number: AHashMap<u32, usize>,
    has_typed_pointers: bool,
    layout_text: Option<Vec<u8>>,
}

/// `%name = type ...`.
#[derive(Clone)]
struct Definition {
    start: usize,
    /// Just past `type`.
    body: usize,
    state: State,
}

#[derive(Clone)]
enum State {
    Unread,
    Reading,
    Read { ty: TypeId, end: usize },
    Faulty(ReadError),
}

/// The definitions while they are read. They may refer forward, so each is read when first needed.
pub(super) struct Resolver(Vec<Definition>);

/// How much of the text is searched for definitions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Up to the first global, which is where LLVM prints them all.
    Top,
    Everything,
}

impl Prelude {
    pub fn new(source: &[u8], start: usize, reach: Reach, wants_offsets: bool) -> Self {
        let mut prelude = Self {
            tables: Tables::default(),
            layout: DataLayout::default(),
            wants_offsets,
            admits_free_locals: false,
            next_inline_node: AtomicU32::new(MAX_NODE_NUMBER + 1),
            definitions: Vec::new(),
            by_name: AHashMap::new(),
            by_number: AHashMap::new(),
            has_typed_pointers: false,
            layout_text: None,
        };
        prelude.scan(Cursor::new(source, start), reach);

        let mut parser = Parser::new(source, start, &prelude, Segment::new(&prelude.tables));
        parser.resolver = Some(Resolver(prelude.definitions.clone()));
        for index in 0..prelude.definitions.len() {
            // A fault stays with its definition, and is reported when a segment gets there.
            parser.resolve(index, 0).ok();
        }
        let (mut tables, resolver) = (parser.out.tables, parser.resolver);
        tables.seal();
        prelude.tables = tables;
        prelude.definitions = resolver.map(|resolver| resolver.0).unwrap_or_default();
        prelude
    }

    /// Whether this found anything that `other` did not.
    pub fn knows_more_than(&self, other: &Self) -> bool {
        self.definitions.len() > other.definitions.len() || self.layout_text != other.layout_text
    }

    fn scan(&mut self, mut cursor: Cursor<'_>, reach: Reach) {
        let mut triple = Vec::new();
        while !cursor.at_end() {
            let start = cursor.at;
            match cursor.peek() {
                b'%' => {
                    let ident = cursor.ident();
                    if let (Ok(ident), true) = (ident, cursor.eat(b'=') && cursor.eat_keyword(b"type")) {
                        let index = self.definitions.len();
                        match ident {
                            Ident::Name(name) => self.by_name.entry(name.into()).or_insert(index),
                            Ident::Number(number) => self.by_number.entry(number).or_insert(index),
                        };
                        self.definitions.push(Definition { start, body: cursor.at, state: State::Unread });
                    }
                }
                b'*' => self.has_typed_pointers = true,
                b'@' | b'!' | b'$' if reach == Reach::Top => break,
                b't' if cursor.eat_keyword(b"target") => {
                    let is_layout = cursor.eat_keyword(b"datalayout");
                    if (is_layout || cursor.eat_keyword(b"triple"))
                        && cursor.eat(b'=')
                        && let Ok(text) = cursor.string()
                    {
                        if is_layout { self.layout_text = Some(text.into()) } else { triple = text.into() }
                    }
                }
                _ => {}
            }
            if cursor.at == start {
                cursor.skip_token();
            }
        }
        let text = self.layout_text.as_deref().filter(|text| !text.is_empty());
        self.layout = DataLayout::parse(text.unwrap_or(assumed_layout(&triple).as_bytes())).unwrap_or_default();
    }

    /// Whether `text` is the data layout that segments were parsed with.
    pub fn has_layout(&self, text: &[u8]) -> bool {
        self.layout_text.as_deref().unwrap_or_default() == text
    }

    #[inline]
    fn find(&self, ident: &Ident<'_>) -> Option<usize> {
        match ident {
            Ident::Name(name) => self.by_name.get(&name[..]).copied(),
            Ident::Number(number) => self.by_number.get(number).copied(),
        }
    }
}

impl Parser<'_> {
    /// `%name`, as a type.
    #[inline]
    pub(super) fn named_type(&mut self) -> Parsed<TypeId> {
        let start = self.at;
        let ident = self.ident()?;
        let Some(index) = self.prelude.find(&ident) else {
            return Err(self.fail_token(start, super::UNDEFINED_TYPE));
        };
        match self.prelude.definitions[index].state {
            State::Read { ty, .. } => Ok(ty),
            _ => self.resolve(index, start),
        }
    }

    /// The type of definition `index`, which the text names at `used_at`.
    fn resolve(&mut self, index: usize, used_at: usize) -> Parsed<TypeId> {
        let definition =
            self.resolver.as_ref().map_or(&self.prelude.definitions, |resolver| &resolver.0)[index].clone();
        match definition.state {
            State::Read { ty, .. } => return Ok(ty),
            State::Reading => return Err(self.fail_token(used_at, "contains itself")),
            State::Faulty(error) => {
                self.error = Some(error);
                return Err(Failed);
            }
            State::Unread => self.set_state(index, State::Reading),
        }
        let resume = self.at;
        let result = self.nested(|parser| parser.definition(&definition));
        let end = std::mem::replace(&mut self.at, resume);
        let state = match (&result, &self.error) {
            (Ok(ty), _) => State::Read { ty: *ty, end },
            (Err(Failed), error) => State::Faulty(error.clone().expect("a failure leaves its error")),
        };
        self.set_state(index, state);
        result
    }

    fn set_state(&mut self, index: usize, state: State) {
        if let Some(resolver) = &mut self.resolver {
            resolver.0[index].state = state;
        }
    }

    fn definition(&mut self, definition: &Definition) -> Parsed<TypeId> {
        self.at = definition.start;
        let name = match self.ident()? {
            Ident::Name(name) if !name.is_empty() => StructName::Named(self.out.tables.intern_str(&name)),
            Ident::Number(number) if number < Word::MAX_INT => StructName::Numbered(number),
            _ => return Err(self.fail_token(definition.start, "cannot name a type")),
        };
        self.at = definition.body;
        if self.eat_keyword(b"opaque") {
            let opaque = StructType { name, packed: false, opaque: true, fields: &[] };
            return Ok(self.out.tables.intern_type(Type::Struct(opaque)));
        }
        // Anything but a struct is only another name for its type.
        if self.at_struct() && self.typed_pointer().is_none() {
            return self.struct_type(name);
        }
        self.at = definition.body;
        self.ty()
    }

    /// Within a definition, takes a whole typed pointer without looking at its pointee, which may be the type that is
    /// being defined.
    pub(super) fn typed_pointer(&mut self) -> Option<TypeId> {
        if self.resolver.is_none() || !self.prelude.has_typed_pointers {
            return None;
        }
        let (start, mut pointer) = (self.at, None);
        self.skip_group();
        loop {
            if self.peek() == b'(' {
                self.skip_group();
                pointer = None;
            } else if let (Ok(space), true) = (self.address_space(0), self.eat(b'*')) {
                pointer = Some(self.out.tables.ptr_type(space));
            } else {
                break;
            }
        }
        if pointer.is_none() {
            self.at = start;
        }
        pointer
    }

    /// Steps over a definition, which the prelude has read.
    pub(super) fn skip_type_definition(&mut self) -> Parsed<()> {
        let start = self.at;
        let ident = self.ident()?;
        self.expect(b'=')?;
        self.expect_keyword(b"type")?;
        let index = self.prelude.find(&ident).filter(|&index| self.prelude.definitions[index].start == start);
        let Some(index) = index else { return Err(self.fail_token(start, "is defined twice")) };
        self.resolve(index, start)?;
        if let State::Read { end, .. } = self.prelude.definitions[index].state {
            self.at = end;
        }
        Ok(())
    }
}
