//! Attributes.

use smallvec::SmallVec;

use super::cursor::{Cursor, Parsed};
use super::parser::{Item, Parser};
use crate::store::{Tag, Word};
use crate::upgrade::old_memory_attribute;
use crate::*;

/// `#N` in a set, until the groups, which come last in the text, are known.
fn group_reference(number: u32) -> Attr {
    bytemuck::cast([Word::new(Tag::Pending, number as usize), Word::NONE, Word::NONE, Word::NONE])
}

/// The group that `attr` stands for, if it is a [`group_reference`].
pub(super) fn referenced_group(attr: Attr) -> Option<u32> {
    let [first, ..]: [Word; 4] = bytemuck::cast(attr);
    (first.tag() == Tag::Pending).then_some(first.payload())
}

impl Parser<'_> {
    /// The attributes of a parameter or a return value.
    #[inline(always)]
    pub(super) fn value_attrs(&mut self) -> Parsed<AttrSetId> {
        match self.peek() {
            b'a'..=b'z' | b'"' => self.attrs(false),
            _ => Ok(AttrSetId::NONE),
        }
    }

    /// The attributes of a function, a call or a variable.
    #[inline(always)]
    pub(super) fn function_attrs(&mut self) -> Parsed<AttrSetId> {
        if self.peek() == b',' { Ok(AttrSetId::NONE) } else { self.attrs(true) }
    }

    /// `#N = { ... }`, after `attributes`.
    pub(super) fn attribute_group(&mut self) -> Parsed<()> {
        let start = self.at;
        if self.peek() != b'#' {
            return Err(self.expected("a group number such as '#0'"));
        }
        let number = self.number_after(1, Word::MAX_INT.into())? as u32;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let set = self.attrs(true)?;
        if self.peek() != b'}' || set.is_none() {
            return Err(self.expected("an attribute"));
        }
        if self.out.tables.attr_set(set).0.iter().any(|&attr| referenced_group(attr).is_some()) {
            return Err(self.fail_token(start, "cannot refer to another group"));
        }
        self.advance(1);
        self.out.items.push((start, Item::AttrGroup(number, set)));
        Ok(())
    }

    fn attrs(&mut self, of_function: bool) -> Parsed<AttrSetId> {
        let (mut attrs, mut old_memory) = (SmallVec::<[Attr; 8]>::new(), MemoryEffects::UNKNOWN);
        let mut has_groups = false;
        loop {
            attrs.push(match self.peek() {
                b'"' => {
                    let key = self.interned_string()?;
                    Attr::with_text(key, if self.eat(b'=') { self.interned_string()? } else { StrId::NONE })
                }
                b'#' if of_function && self.byte(self.at + 1).is_ascii_digit() => {
                    has_groups = true;
                    group_reference(self.number_after(1, Word::MAX_INT.into())? as u32)
                }
                b'a'..=b'z' => {
                    let word = self.word();
                    if let Some(effects) = old_memory_attribute(word).filter(|_| of_function) {
                        old_memory = old_memory.intersection(effects);
                        self.advance(word.len());
                        continue;
                    }
                    let Some(attr) = self.keyword_attr(word)? else { break };
                    attr
                }
                _ => break,
            });
        }
        if old_memory != MemoryEffects::UNKNOWN {
            attrs.push(Attr::with_int(AttrKind::Memory, old_memory.0));
        }
        Ok(match &attrs[..] {
            [] => AttrSetId::NONE,
            attrs if has_groups => AttrSetId(self.out.tables.intern(Tag::AttrSet, bytemuck::cast_slice(attrs))),
            attrs => self.out.tables.intern_attr_set(attrs),
        })
    }

    /// The attribute that starts with `word`, if there is one.
    #[inline]
    fn keyword_attr(&mut self, word: &[u8]) -> Parsed<Option<Attr>> {
        let kind = match word {
            b"noundef" => AttrKind::NoUndef,
            b"align" => AttrKind::Align,
            b"ptr" | b"void" | b"i32" | b"i64" | b"null" => return Ok(None),
            b"nocapture" => {
                self.advance(word.len());
                return Ok(Some(Attr::with_int(AttrKind::Captures, Captures::NONE.bits())));
            }
            _ => match AttrKind::from_name(word) {
                Some(kind) => kind,
                None => return Ok(None),
            },
        };
        self.advance(word.len());
        Ok(Some(match kind.payload() {
            AttrPayload::None | AttrPayload::Text => Attr::flag(kind),
            AttrPayload::Int => Attr::with_int(kind, int_payload(self, kind)?),
            AttrPayload::Type => {
                self.expect(b'(')?;
                let ty = self.ty()?;
                self.expect(b')')?;
                Attr::with_type(kind, ty)
            }
            AttrPayload::Range => self.range_attr()?,
            AttrPayload::RangeList => self.range_list_attr()?,
        }))
    }

    fn range_attr(&mut self) -> Parsed<Attr> {
        self.expect(b'(')?;
        let start = self.at;
        let ty = self.ty()?;
        let Some(width) = self.out.tables.int_width(ty) else {
            return Err(self.fail(start, "a range needs an integer type"));
        };
        let mut bound = |close: u8| {
            let start = self.at;
            let number = self.big_integer()?;
            if number.bits() > width.into() {
                return Err(self.fail_token(start, "does not fit the range's type"));
            }
            self.expect(close)?;
            Ok(self.out.tables.big_int(ty, &number))
        };
        let (low, high) = (bound(b',')?, bound(b')')?);
        if low == high && !self.out.tables.is_zero(low) {
            return Err(self.fail(start, "an empty range is written with both bounds 0"));
        }
        Ok(Attr::with_range(low, high))
    }

    fn range_list_attr(&mut self) -> Parsed<Attr> {
        let (start, mut ranges) = (self.at, Vec::new());
        self.expect(b'(')?;
        self.list(b')', |parser| parser.byte_range().map(|range| ranges.push(range)))?;
        if ranges.is_empty() || !ranges.is_sorted_by(|before, after| before[1] < after[0]) {
            return Err(self.fail(start, "'initializes' needs ranges in order, with gaps between them"));
        }
        Ok(Attr::with_ranges(&mut self.out.tables, &ranges))
    }
}

/// A power of two, up to 2^32.
#[inline(always)]
pub(super) fn alignment(cursor: &mut Cursor<'_>) -> Parsed<Align> {
    let start = cursor.at;
    let bytes = if cursor.peek() == b'(' {
        cursor.parenthesized(|cursor| cursor.number(u64::MAX))
    } else {
        cursor.number(u64::MAX)
    }?;
    Align::from_bytes(bytes).ok_or_else(|| cursor.fail(start, "an alignment must be a power of two, up to 2^32"))
}

fn int_payload(cursor: &mut Cursor<'_>, kind: AttrKind) -> Parsed<u64> {
    const LOW_HALF: u64 = u32::MAX as u64;
    match kind {
        AttrKind::Align | AttrKind::AlignStack => {
            cursor.eat(b'=');
            return alignment(cursor).map(Align::bytes);
        }
        AttrKind::UwTable if cursor.peek() != b'(' => return Ok(2),
        _ => {}
    }
    cursor.parenthesized(|cursor| {
        let start = cursor.at;
        let payload = match kind {
            AttrKind::UwTable => cursor.expect_word("'sync' or 'async'", |word| match word {
                b"sync" => Some(1),
                b"async" => Some(2),
                _ => None,
            })?,
            AttrKind::AllocSize | AttrKind::VScaleRange => {
                let first = cursor.number(LOW_HALF)?;
                let omitted = if kind == AttrKind::AllocSize { LOW_HALF } else { first };
                let second = if cursor.eat(b',') { cursor.number(LOW_HALF)? } else { omitted };
                if kind == AttrKind::AllocSize && first == second {
                    return Err(cursor.fail(start, "'allocsize' cannot name one parameter twice"));
                }
                return Ok(first << 32 | second);
            }
            AttrKind::AllocKind => {
                let names = cursor.string()?;
                let mut bits = names.split(|&byte| byte == b',').map(|name| named_bits(&ALLOC_KINDS, name));
                bits.try_fold(0, |all, bit| Some(all | bit?))
                    .ok_or_else(|| cursor.fail_token(start, "has an unknown kind of allocation"))?
            }
            AttrKind::NoFpClass if cursor.peek().is_ascii_digit() => cursor.number(FLOAT_CLASSES[0].0)?,
            AttrKind::NoFpClass => {
                let mut classes = 0;
                while cursor.peek() != b')' {
                    classes |= cursor.expect_word("a class of float", |word| named_bits(&FLOAT_CLASSES, word))?;
                }
                classes
            }
            AttrKind::Memory => return memory(cursor),
            AttrKind::Captures => return captures(cursor),
            _ => cursor.number(u64::MAX)?,
        };
        if payload == 0 { Err(cursor.fail(start, format!("'{kind}' cannot be zero or empty"))) } else { Ok(payload) }
    })
}

fn named_bits<T: Copy>(table: &[(T, &str)], word: &[u8]) -> Option<T> {
    table.iter().find(|(_, name)| name.as_bytes() == word).map(|(bits, _)| *bits)
}

fn memory(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    let (mut effects, mut seen_place) = (MemoryEffects::NONE, false);
    loop {
        let (start, place) = (cursor.at, cursor.eat_word(MemoryPlace::from_name));
        if place.is_some() {
            cursor.expect(b':')?;
        }
        let access =
            cursor.expect_word("a kind of memory, 'none', 'read', 'write' or 'readwrite'", ModRef::from_name)?;
        effects = match place {
            Some(place) => effects.with(place, access),
            None if seen_place => return Err(cursor.fail(start, "the default access must come first")),
            None => MemoryEffects::everywhere(access),
        };
        seen_place |= place.is_some();
        if !cursor.eat(b',') {
            return Ok(effects.0);
        }
    }
}

fn captures(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    // What escapes in other ways, then through the return value if that is stated.
    let mut halves = vec![None];
    loop {
        if halves.len() == 1 && cursor.eat_keyword(b"ret") {
            cursor.expect(b':')?;
            halves.push(None);
        }
        let start = cursor.at;
        let bits = cursor.expect_word("a part of a pointer, or 'none'", |word| {
            if word == b"none" { Some(0) } else { named_bits(&CAPTURE_COMPONENTS, word) }
        })?;
        let last = halves.len() - 1;
        if halves[last].is_some_and(|before| before == 0 || bits == 0) {
            return Err(cursor.fail(start, "'none' cannot be listed with other parts"));
        }
        halves[last] = Some(halves[last].unwrap_or(0) | bits);
        if !cursor.eat(b',') {
            return Ok(Captures { other: halves[0].unwrap_or(0), ret: halves[last].unwrap_or(0) }.bits());
        }
    }
}
