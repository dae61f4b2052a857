//! The printer's state, and the tokens that everything else is made of.

use ahash::AHashMap;

use super::buffer::{Buffer, Padded};
use super::global::Predecessors;
use super::listing::{Class, Listing, Marks, Plain, Spans};
use super::locals::{Label, Locals};
use super::numbering::Numbering;
use crate::ir::*;
use crate::store::Word;
use crate::tables::Tables;

/// Prints parts of a module, each appended to the text so far.
///
/// It neither scans the module nor follows metadata: a node's number is its row, and function attributes are spelt
/// out where a whole module has `#0`. Only [`Printer::global`] and [`Printer::function`] end with a newline.
///
/// ```
/// use ecsir_engine::{Module, TypeId, text::write::Printer};
///
/// let mut module = Module::default();
/// let pair = module.tables.struct_type(&[TypeId::I32, TypeId::PTR]);
/// assert_eq!(Printer::new(&module).ty(pair).take_text(), "{ i32, ptr }");
/// ```
pub struct Printer<'a, M = Plain> {
    pub(super) out: Buffer,
    pub(super) tables: &'a Tables,
    pub(super) module: Option<&'a Module>,
    /// Present while a whole module is printed.
    pub(super) numbering: Option<&'a Numbering>,
    /// The chunk of the function that `locals` describes.
    pub(super) view: View<'a>,
    pub(super) locals: Locals,
    pub(super) predecessors: Predecessors,
    /// Made when first needed, like the two below.
    pub(super) unnamed_globals: Option<AHashMap<GlobalId, u32>>,
    pub(super) addressed_blocks: AHashMap<GlobalId, AHashMap<Origin, Label>>,
    program_space: Option<u32>,
    /// Empty unless much is printed.
    cache: Vec<Cached>,
    marks: M,
}

/// The text of a type, a typed constant or an attribute set.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Cached {
    key: Word,
    text: Padded<{ Cached::CAPACITY }>,
}

impl Cached {
    const CAPACITY: usize = 48;
    const SLOTS: usize = 2048;
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self::start(&module.tables, Some(module))
    }

    /// A printer for where no module is at hand, such as within a pass. An unnamed global prints as its row, and the
    /// block of a `blockaddress` as its origin.
    pub fn of_tables(tables: &'a Tables) -> Self {
        Self::start(tables, None)
    }

    pub(super) fn of_whole(module: &'a Module, numbering: &'a Numbering) -> Self {
        let cache = vec![Cached { key: Word::NONE, text: Padded::EMPTY }; Cached::SLOTS];
        Self { numbering: Some(numbering), cache, ..Self::new(module) }
    }

    /// The text so far, leaving the printer ready for more.
    pub fn take_text(&mut self) -> String {
        self.take_string()
    }
}

impl<'a> Printer<'a, Spans> {
    /// A printer that records lines and tokens.
    pub fn with_spans(module: &'a Module) -> Self {
        Self::start(&module.tables, Some(module))
    }

    /// The text so far with its lines and tokens, leaving the printer ready for more.
    pub fn take_listing(&mut self) -> Listing {
        std::mem::take(&mut self.marks).into_listing(self.take_string())
    }
}

impl<'a, M: Marks> Printer<'a, M> {
    fn start(tables: &'a Tables, module: Option<&'a Module>) -> Self {
        Self {
            out: Buffer::default(),
            tables,
            module,
            numbering: None,
            view: View::packed(tables, Columns::default()),
            locals: Locals::default(),
            predecessors: Predecessors::default(),
            unnamed_globals: None,
            addressed_blocks: AHashMap::new(),
            program_space: None,
            cache: Vec::new(),
            marks: M::default(),
        }
    }

    fn take_string(&mut self) -> String {
        String::from_utf8(std::mem::take(&mut self.out.0)).expect("every byte outside ASCII is escaped")
    }

    /// Ends the current line.
    #[inline(always)]
    pub fn newline(&mut self) -> &mut Self {
        if let Some(spans) = self.marks.spans() {
            spans.end_line(self.out.len());
        }
        self.out.byte(b'\n');
        self
    }

    /// Says what the lines from here on belong to.
    #[inline(always)]
    pub(super) fn begin_row(&mut self, row: impl Into<Value>) {
        if let Some(spans) = self.marks.spans() {
            spans.row = row.into();
        }
    }

    /// Makes one token of all that `print` prints.
    #[inline(always)]
    pub(super) fn token(&mut self, class: Class, value: Value, print: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        print(self);
        if let Some(spans) = self.marks.spans() {
            spans.token(start..self.out.len(), class, value);
        }
    }

    /// Keywords, with any punctuation around them.
    #[inline(always)]
    pub(super) fn words(&mut self, phrase: &str) {
        if let Some(spans) = self.marks.spans() {
            spans.keywords(self.out.len(), phrase);
        }
        self.out.str(phrase);
    }

    /// A keyword and then a space, unless it is empty.
    #[inline(always)]
    pub(super) fn word_then_space(&mut self, keyword: &str) {
        if !keyword.is_empty() {
            self.words(keyword);
            self.out.byte(b' ');
        }
    }

    /// A space and then a keyword, unless it is empty.
    #[inline(always)]
    pub(super) fn space_then_word(&mut self, keyword: &str) {
        if !keyword.is_empty() {
            self.out.byte(b' ');
            self.words(keyword);
        }
    }

    #[inline]
    pub(super) fn number(&mut self, number: u64) {
        self.token(Class::Number, Value::NONE, |this| this.out.unsigned(number));
    }

    #[inline]
    pub(super) fn string(&mut self, text: &[u8]) {
        self.token(Class::String, Value::NONE, |this| this.out.quoted(text));
    }

    /// `phrase` and a string, unless the string is empty.
    #[inline]
    pub(super) fn optional_string(&mut self, phrase: &str, text: StrId) {
        if text.is_some() {
            self.words(phrase);
            self.string(self.tables.str(text));
        }
    }

    /// Items with commas between them.
    #[inline(always)]
    pub(super) fn list<T>(&mut self, items: impl IntoIterator<Item = T>, print: impl FnMut(&mut Self, T)) {
        self.joined(", ", items, print);
    }

    #[inline(always)]
    pub(super) fn joined<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.str(separator);
            }
            print(self, item);
        }
    }

    /// What `print` prints, which must depend on `key` alone, from the cache if it is there.
    #[inline(always)]
    pub(super) fn cached(&mut self, key: Word, print: impl FnOnce(&mut Self)) {
        let slot = (key.raw().wrapping_mul(0x9e37_79b1) >> (32 - Cached::SLOTS.ilog2())) as usize;
        match self.cache.get(slot) {
            Some(cached) if cached.key == key => self.out.padded(&cached.text),
            _ => self.print_and_cache(slot, key, print),
        }
    }

    #[inline(never)]
    fn print_and_cache(&mut self, slot: usize, key: Word, print: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        print(self);
        if let (Some(cached), text) = (self.cache.get_mut(slot), &self.out.0[start..])
            && text.len() <= Cached::CAPACITY
        {
            *cached = Cached { key, text: Padded::EMPTY.and(text) };
        }
    }

    /// ` addrspace(n)` for a function or a callee, unless both it and the target's default are zero.
    #[inline]
    pub(super) fn code_space(&mut self, pointer: TypeId) {
        let module = self.module;
        let default =
            *self.program_space.get_or_insert_with(|| module.map_or(0, |module| module.data_layout().program_space));
        if pointer != TypeId::PTR || default != 0 {
            self.out.byte(b' ');
            self.address_space(pointer);
        }
    }

    pub(super) fn address_space(&mut self, pointer: TypeId) {
        self.words("addrspace(");
        self.number(self.tables.address_space(pointer).unwrap_or(0).into());
        self.out.byte(b')');
    }
}
