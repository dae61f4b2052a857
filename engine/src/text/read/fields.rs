//! Debug-info nodes, read field by field as their schema says.

use smallvec::SmallVec;

use super::cursor::Parsed;
use super::parser::Parser;
use crate::dwarf::Family;
use crate::store::Word;
use crate::*;

/// Some text of up to 24 bytes, as masks to compare with the bytes ahead.
#[derive(Clone, Copy)]
struct Pattern {
    bits: [u64; 3],
    mask: [u64; 3],
    len: usize,
}

impl Pattern {
    /// Longer text gives a pattern that nothing matches.
    const fn new(parts: [&str; 3]) -> Self {
        let mut pattern = Self { bits: [0; 3], mask: [0; 3], len: 0 };
        let mut part = 0;
        while part < parts.len() {
            let (bytes, mut index) = (parts[part].as_bytes(), 0);
            while index < bytes.len() {
                if pattern.len == 24 {
                    return Self { bits: [1; 3], mask: [0; 3], len: 0 };
                }
                pattern.bits[pattern.len / 8] |= (bytes[index] as u64) << (pattern.len % 8 * 8);
                pattern.mask[pattern.len / 8] |= 0xff << (pattern.len % 8 * 8);
                (pattern.len, index) = (pattern.len + 1, index + 1);
            }
            part += 1;
        }
        pattern
    }

    #[inline(always)]
    fn matches(&self, ahead: &[u8; 24]) -> bool {
        let lanes = ahead.as_chunks::<8>().0;
        let differs = |lane: usize| u64::from_le_bytes(lanes[lane]) & self.mask[lane] ^ self.bits[lane];
        differs(0) == 0 && differs(1) | differs(2) == 0
    }
}

macro_rules! patterns {
    ($vocabulary:ident, $before:literal, $after:literal) => {{
        let (mut patterns, mut index) = ([Pattern::new([""; 3]); $vocabulary::ALL.len()], 0);
        while index < patterns.len() {
            patterns[index] = Pattern::new([$before, $vocabulary::ALL[index].name(), $after]);
            index += 1;
        }
        patterns
    }};
}

/// `label: ` by field, and `!DIKind(` by kind.
static LABELS: [Pattern; Field::ALL.len()] = patterns!(Field, "", ": ");
static OPENINGS: [Pattern; NodeKind::ALL.len()] = patterns!(NodeKind, "!", "(");

/// The fields that `spFlags` replaced.
struct OldSubprogramFlags(u32);

impl Parser<'_> {
    /// `!DIKind(label: value, ...)`, appended to the segment's node words.
    pub(super) fn node_with_fields(&mut self, distinct: bool) -> Parsed<()> {
        let start = self.at;
        let mut builder = NodeBuilder::new(self.node_kind()?, distinct);
        let specs = builder.kind.fields();
        let mut old_flags = OldSubprogramFlags(const { dwarf::SUBPROGRAM_FLAGS.get("Definition") });
        let (mut list, mut next) = (SmallVec::new(), 0);
        self.list(b')', |parser| {
            // Fields nearly always come in order and spelt one way.
            let label = |spec: &FieldSpec| &LABELS[spec.field as usize];
            let skipped =
                parser.ahead().and_then(|ahead| specs[next..].iter().position(|spec| label(spec).matches(ahead)));
            let field_start = parser.at;
            let position = match skipped {
                Some(skipped) => {
                    parser.advance(label(&specs[next + skipped]).len);
                    next + skipped
                }
                None => match parser.any_label(builder.kind, &mut old_flags)? {
                    Some(position) => position,
                    None => return Ok(()),
                },
            };
            if builder.is_set_at(position) {
                return Err(parser.fail_token(field_start, "is given twice"));
            }
            let value = parser.field_value(specs[position].ty, &mut list)?;
            builder.set_at(position, value);
            next = position + 1;
            Ok(())
        })?;
        if let Some(field) = builder.missing() {
            return Err(self.fail_token(start, &format!("needs the field '{field}'")));
        }
        if builder.kind == NodeKind::Subprogram && builder.get(Field::SpFlags).is_none() {
            builder = builder.with(Field::SpFlags, Value(Word::int(old_flags.0)));
        }
        if let Some(complaint) = malformed(&builder) {
            return Err(self.fail_token(start, complaint));
        }
        builder.encode(&mut self.out.node_words);
        self.out.node_words.extend_from_slice(&list);
        Ok(())
    }

    /// `!DIKind(`.
    #[inline(always)]
    fn node_kind(&mut self) -> Parsed<NodeKind> {
        let found = self.ahead().and_then(|ahead| OPENINGS[1..].iter().position(|opening| opening.matches(ahead)));
        if let Some(index) = found {
            self.advance(OPENINGS[index + 1].len);
            return Ok(NodeKind::ALL[index + 1]);
        }
        let start = self.at;
        let kind = match NodeKind::from_name(self.word_at(start + 1)) {
            Some(kind) => kind,
            None if self.at_keyword(b"!DIArgList") => {
                return Err(self.fail_token(start, "can only be a debug record's location"));
            }
            None => return Err(self.fail_token(start, "is not a kind of metadata node")),
        };
        self.skip_token();
        self.expect(b'(')?;
        Ok(kind)
    }

    /// The position of the field whose label is next; `None` after reading the whole of an old field.
    #[cold]
    fn any_label(&mut self, kind: NodeKind, old_flags: &mut OldSubprogramFlags) -> Parsed<Option<usize>> {
        let (start, label) = (self.at, self.word());
        if label.is_empty() {
            return Err(self.expected("the label of a field"));
        }
        self.advance(label.len());
        self.expect(b':')?;
        let flag = |name: &str| dwarf::SUBPROGRAM_FLAGS.get(name);
        let (mask, ty) = match (kind, label) {
            (NodeKind::Subprogram, b"isLocal") => (flag("LocalToUnit"), FieldType::Bool),
            (NodeKind::Subprogram, b"isDefinition") => (flag("Definition"), FieldType::Bool),
            (NodeKind::Subprogram, b"isOptimized") => (flag("Optimized"), FieldType::Bool),
            (NodeKind::Subprogram, b"virtuality") => {
                (flag("Virtual") | flag("PureVirtual"), FieldType::Named(&dwarf::VIRTUALITIES))
            }
            _ => {
                let position = Field::from_name(label).and_then(|field| kind.position(field));
                return position.map(Some).ok_or_else(|| self.fail_token(start, &format!("is not a field of {kind}")));
            }
        };
        let value = self.field_value(ty, &mut SmallVec::new())?;
        old_flags.0 = old_flags.0 & !mask | value.0.raw() << mask.trailing_zeros();
        Ok(None)
    }

    #[inline(always)]
    fn field_value(&mut self, ty: FieldType, list: &mut SmallVec<[Word; 16]>) -> Parsed<Value> {
        let number = match ty {
            FieldType::Metadata => return self.metadata_or_null(),
            FieldType::Text => return self.interned_string().map(Value::from),
            FieldType::Unsigned(max) => self.number(max)?,
            FieldType::Size if self.peek().is_ascii_digit() => self.number(u64::MAX)?,
            FieldType::Bound if self.peek().is_ascii_digit() || self.peek() == b'-' => self.signed_number()? as u64,
            FieldType::Size | FieldType::Bound => return self.computed_field(),
            FieldType::Signed => self.signed_number()? as u64,
            FieldType::Bool if self.eat_keyword(b"true") => 1,
            FieldType::Bool if self.eat_keyword(b"false") => 0,
            FieldType::Bool => return Err(self.expected("'true' or 'false'")),
            FieldType::Named(family) => self.named_number(family)?,
            FieldType::Flags(family) => {
                let mut flags = self.named_number(family)?;
                while self.eat(b'|') {
                    flags |= self.named_number(family)?;
                }
                flags
            }
            FieldType::Wide => return self.wide_field(),
            FieldType::List => {
                *list = self.elements()?;
                0
            }
        };
        Ok(self.out.tables.field_value(number))
    }

    /// Metadata where a number may stand. An `i64` constant is that number.
    fn computed_field(&mut self) -> Parsed<Value> {
        let value = self.metadata_or_null()?;
        let number = self.out.tables.as_i64(value).filter(|_| self.out.tables.type_of(value) == TypeId::I64);
        Ok(number.map_or(value, |number| self.out.tables.field_value(number as u64)))
    }

    fn wide_field(&mut self) -> Parsed<Value> {
        if let Some((small, ..8)) = self.digits_at(self.at) {
            self.skip_token();
            return Ok(self.out.tables.field_value(small));
        }
        let number = self.big_integer()?;
        Ok(self.out.tables.wide_field_value(&number))
    }

    #[inline]
    fn named_number(&mut self, family: &Family) -> Parsed<u64> {
        if self.peek().is_ascii_digit() {
            return self.number(family.max.into());
        }
        self.eat_word(|word| family.number(word)).map(u64::from).ok_or_else(|| {
            let example = family.members.get(1).unwrap_or(&family.members[0]).1;
            self.expected(&format!("a known name such as '{}{example}'", family.prefix))
        })
    }
}

/// What is wrong with a node whose fields each read well.
#[inline(always)]
fn malformed(node: &NodeBuilder) -> Option<&'static str> {
    let has = |field: Field| node.get(field).is_some();
    let is_null = |field: Field| node.get(field) == Some(Value::NONE);
    let defines = || {
        node.get(Field::SpFlags).unwrap_or_default().0.raw() & const { dwarf::SUBPROGRAM_FLAGS.get("Definition") } != 0
    };
    match node.kind {
        NodeKind::Location
        | NodeKind::LexicalBlock
        | NodeKind::LexicalBlockFile
        | NodeKind::LocalVariable
        | NodeKind::Label => is_null(Field::Scope).then_some("needs a scope that is not null"),
        NodeKind::Subprogram if !node.distinct && defines() => Some("is a definition, so it must be 'distinct'"),
        NodeKind::CompileUnit | NodeKind::AssignId if !node.distinct => Some("must be 'distinct'"),
        NodeKind::CompileUnit if is_null(Field::File) => Some("needs a file that is not null"),
        NodeKind::CompileUnit if has(Field::Language) == has(Field::SourceLanguageName) => {
            Some("needs one of 'language' and 'sourceLanguageName'")
        }
        NodeKind::CompileUnit if has(Field::Language) && has(Field::SourceLanguageVersion) => {
            Some("can have 'sourceLanguageVersion' only with 'sourceLanguageName'")
        }
        NodeKind::File if has(Field::Checksum) != has(Field::ChecksumKind) => {
            Some("needs both 'checksumkind' and 'checksum', or neither")
        }
        NodeKind::GlobalVariable if is_null(Field::Name) => Some("cannot have an empty name"),
        _ => None,
    }
}
