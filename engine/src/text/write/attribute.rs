//! Attributes.

use std::ops::{BitAnd, BitXorAssign};

use super::listing::{Class, Marks};
use super::printer::Printer;
use crate::ir::{AttrSetId, Value};
use crate::tables::Attr;
use crate::vocab::*;

impl<M: Marks> Printer<'_, M> {
    /// One attribute, as it is written on a parameter or a function.
    pub fn attr(&mut self, attr: &Attr) -> &mut Self {
        self.token(Class::Attribute, Value::NONE, |this| this.spell_attr(attr));
        self
    }

    /// The attributes of a set, with spaces between them.
    pub fn attr_set(&mut self, set: AttrSetId) -> &mut Self {
        if set.is_some() {
            self.cached(set.0, |this| this.joined(" ", this.tables.attr_set(set).0, |this, attr| _ = this.attr(attr)));
        }
        self
    }

    /// A space and the attributes of a parameter or result, if it has any.
    #[inline]
    pub(super) fn spaced_attrs(&mut self, set: AttrSetId) {
        if set.is_some() {
            self.out.byte(b' ');
            self.attr_set(set);
        }
    }

    /// A space and the attributes of a function, call or variable: the number of their group, if groups are numbered.
    #[inline]
    pub(super) fn group_reference(&mut self, set: AttrSetId) {
        match self.numbering {
            Some(numbering) if set.is_some() => {
                self.out.str(" #");
                self.out.unsigned(numbering.groups.number(set).into());
            }
            _ => self.spaced_attrs(set),
        }
    }

    pub(super) fn group_definition(&mut self, set: AttrSetId) {
        self.words("attributes");
        self.group_reference(set);
        self.out.str(" = { ");
        self.joined(" ", self.tables.attr_set(set).0, |this, attr| match attr.kind() {
            kind @ (AttrKind::Align | AttrKind::AlignStack) => {
                this.out.str(kind.name());
                this.out.byte(b'=');
                this.out.unsigned(attr.int());
            }
            _ => this.spell_attr(attr),
        });
        self.out.str(" }");
        self.newline();
    }

    /// The comment above a function that lists its attributes other than strings.
    pub(super) fn attrs_comment(&mut self, set: AttrSetId) {
        let attrs = self.tables.attr_set(set).0;
        let keywords = &attrs[..attrs.partition_point(|attr| !attr.is(AttrKind::Text))];
        if !keywords.is_empty() {
            self.token(Class::Comment, Value::NONE, |this| {
                this.out.str("; Function Attrs: ");
                this.joined(" ", keywords, Self::spell_attr);
            });
            self.newline();
        }
    }

    fn spell_attr(&mut self, attr: &Attr) {
        const ASYNC_UNWIND_TABLE: u64 = 2;
        let kind = attr.kind();
        self.out.str(kind.name());
        match (kind, kind.payload()) {
            (_, AttrPayload::None) => {}
            (AttrKind::UwTable, _) if attr.int() == ASYNC_UNWIND_TABLE => {}
            (AttrKind::Align, _) => {
                self.out.byte(b' ');
                self.out.unsigned(attr.int());
            }
            (_, AttrPayload::Text) => {
                let (key, value) = attr.text();
                self.out.quoted(self.tables.str(key));
                self.optional_string("=", value);
            }
            _ => {
                self.out.byte(b'(');
                self.attr_payload(attr);
                self.out.byte(b')');
            }
        }
    }

    fn attr_payload(&mut self, attr: &Attr) {
        let (kind, number) = (attr.kind(), attr.int());
        let (high, low) = (number >> 32, number & u64::from(u32::MAX));
        match kind {
            _ if kind.payload() == AttrPayload::Type => _ = self.ty(attr.ty()),
            AttrKind::AllocSize if low == u64::from(u32::MAX) => self.out.unsigned(high),
            AttrKind::AllocSize | AttrKind::VScaleRange => self.joined(",", [high, low], Self::number),
            AttrKind::UwTable => self.out.str("sync"),
            AttrKind::AllocKind => {
                self.out.byte(b'"');
                self.bit_names(",", number, &ALLOC_KINDS);
                self.out.byte(b'"');
            }
            AttrKind::NoFpClass => self.bit_names(" ", number, &FLOAT_CLASSES),
            AttrKind::Memory => self.memory_effects(MemoryEffects(number)),
            AttrKind::Captures => self.captures(Captures::from_bits(number)),
            AttrKind::Range => {
                self.ty(self.tables.type_of(attr.range()[0])).out.byte(b' ');
                self.list(attr.range(), |this, bound| this.integer(bound, true));
            }
            AttrKind::Initializes => self.list(attr.ranges(self.tables), |this, bounds| {
                this.out.byte(b'(');
                this.list(bounds, |this, bound| this.out.signed(bound));
                this.out.byte(b')');
            }),
            _ => self.out.unsigned(number),
        }
    }

    /// The names whose bits are all set in `bits`, each bit going to the first name that has it.
    fn bit_names<T>(&mut self, separator: &str, mut bits: T, names: &[(T, &str)])
    where
        T: Copy + Eq + BitAnd<Output = T> + BitXorAssign,
    {
        let present = names.iter().filter(|&&(mask, _)| {
            let is_set = bits & mask == mask;
            if is_set {
                bits ^= mask;
            }
            is_set
        });
        self.joined(separator, present, |this, (_, name)| this.out.str(name));
    }

    fn memory_effects(&mut self, effects: MemoryEffects) {
        let default = effects.get(MemoryPlace::Other);
        let states_default = default != ModRef::None || effects == MemoryEffects::NONE;
        let exceptions = MemoryPlace::ALL.iter().copied().filter(|&place| effects.get(place) != default);
        self.list(states_default.then_some(MemoryPlace::Other).into_iter().chain(exceptions), |this, place| {
            if place != MemoryPlace::Other {
                this.out.str(place.name());
                this.out.str(": ");
            }
            this.out.str(effects.get(place).name());
        });
    }

    fn captures(&mut self, Captures { other, ret }: Captures) {
        let parts = [(other != 0 || other == ret).then_some(("", other)), (other != ret).then_some(("ret: ", ret))];
        self.list(parts.into_iter().flatten(), |this, (label, components)| {
            this.out.str(label);
            match components {
                0 => this.out.str("none"),
                _ => this.bit_names(", ", components, &CAPTURE_COMPONENTS),
            }
        });
    }
}
