//! The blocks of attribute groups and lists.

use ahash::AHashMap;

use super::scope::{Lists, OUT_OF_RANGE, Operands, Scope, TOO_SHORT, at_most};
use super::types::int_width;
use crate::bitcode::codes::{OLD_ATTRS, attr};
use crate::bitcode::stream::Fault;
use crate::limits::MAX_ATTRIBUTED_PARAMS;
use crate::upgrade::old_memory_attribute;
use crate::*;

/// Each group's position, as an index of an [`AttrList`], and its set.
#[derive(Default)]
pub(super) struct Groups(AHashMap<u64, (usize, AttrSetId)>);

impl Groups {
    pub fn read_group(&mut self, scope: &mut Scope<'_>, lists: &Lists, operands: &[u64]) -> Result<(), Fault> {
        let mut operands = Operands(operands);
        let (id, position) = (operands.next()?, operands.next()?);
        let of_function = position == attr::FUNCTION_POSITION;
        let (mut attrs, mut old_memory) = (Vec::new(), MemoryEffects::UNKNOWN);
        while let Ok(form) = operands.next() {
            if matches!(form, attr::KEY | attr::KEY_VALUE) {
                let mut text = || {
                    let len = operands.0.iter().position(|&byte| byte == 0).ok_or(TOO_SHORT)?;
                    Ok::<_, Fault>(scope.text(&operands.take(len as u64 + 1)?[..len]))
                };
                attrs.push(Attr::with_text(text()?, if form == attr::KEY { StrId::NONE } else { text()? }));
                continue;
            }
            let code = operands.next()?;
            let old = OLD_ATTRS.decode(code).filter(|_| form == attr::FLAG);
            match old.and_then(|name| old_memory_attribute(name.as_bytes())) {
                Some(effects) if of_function => old_memory = old_memory.intersection(effects),
                None if old.is_some() => attrs.push(Attr::with_int(AttrKind::Captures, Captures::NONE.bits())),
                _ => attrs.push(keyword_attr(scope, lists, form, code, &mut operands)?),
            }
        }
        upgrade_frame_pointer(&mut scope.tables, &mut attrs);
        if old_memory != MemoryEffects::UNKNOWN {
            attrs.push(Attr::with_int(AttrKind::Memory, old_memory.0));
        }
        let index = if of_function { 0 } else { at_most(position, MAX_ATTRIBUTED_PARAMS)? as usize + 1 };
        self.0.insert(id, (index, scope.tables.intern_attr_set(&attrs)));
        Ok(())
    }

    pub fn read_list(&self, tables: &mut Tables, operands: &[u64]) -> Result<AttrListId, Fault> {
        let mut sets = Vec::new();
        for id in operands {
            let &(index, set) = self.0.get(id).ok_or("an attribute group is not defined")?;
            sets.resize(sets.len().max(index + 1), AttrSetId::NONE);
            sets[index] = set;
        }
        Ok(tables.intern_attr_list(&sets))
    }
}

/// Replaces the string attributes that `"frame-pointer"` and `null_pointer_is_valid` took over from.
fn upgrade_frame_pointer(tables: &mut Tables, attrs: &mut Vec<Attr>) {
    let mut take = |key: &str| {
        let place =
            attrs.iter().position(|attr| attr.is(AttrKind::Text) && tables.str(attr.text().0) == key.as_bytes())?;
        Some(tables.str(attrs.remove(place).text().1) == b"true")
    };
    let (null_is_valid, kept) = (take("null-pointer-is-valid"), take("no-frame-pointer-elim"));
    let frames = match (kept, take("no-frame-pointer-elim-non-leaf")) {
        (Some(true), _) => Some("all"),
        (_, Some(_)) => Some("non-leaf"),
        (kept, None) => kept.map(|_| "none"),
    };
    attrs.extend(
        frames.map(|frames| Attr::with_text(tables.intern_str(b"frame-pointer"), tables.intern_str(frames.as_bytes()))),
    );
    attrs.extend((null_is_valid == Some(true)).then(|| Attr::flag(AttrKind::NullPointerIsValid)));
}

fn keyword_attr(
    scope: &mut Scope<'_>,
    lists: &Lists,
    form: u64,
    code: u64,
    operands: &mut Operands<'_>,
) -> Result<Attr, Fault> {
    let kind = u32::try_from(code).ok().and_then(AttrKind::from_code).ok_or("an attribute is unknown")?;
    Ok(match (form, kind.payload()) {
        (attr::FLAG, AttrPayload::None) => Attr::flag(kind),
        (attr::FLAG, _) if kind == AttrKind::UwTable => Attr::with_int(kind, 2),
        (attr::INT, _) if kind == AttrKind::Memory => Attr::with_int(kind, memory(operands.next()?).0),
        (attr::INT, AttrPayload::Int) => Attr::with_int(kind, operands.next()?),
        (attr::TYPE, AttrPayload::Type) => Attr::with_type(kind, lists.ty(operands.next()?)?),
        (attr::RANGE, AttrPayload::Range) => {
            let width = operands.next()?;
            let ty = scope.tables.int_type(int_width(width)?);
            let [low, high] = operands.range(width)?.map(|bound| scope.tables.big_int(ty, &bound));
            Attr::with_range(low, high)
        }
        (attr::RANGE_LIST, AttrPayload::RangeList) => {
            let (count, width) = (operands.next()?, operands.next()?);
            let ranges: Vec<[i64; 2]> = (0..count).map(|_| operands.offsets(width)).collect::<Result<_, _>>()?;
            Attr::with_ranges(&mut scope.tables, &ranges)
        }
        _ => return Err(OUT_OF_RANGE),
    })
}

fn memory(encoded: u64) -> MemoryEffects {
    let effects = MemoryEffects(encoded & MemoryEffects::UNKNOWN.0);
    if encoded >> attr::MEMORY_VERSION_SHIFT != 0 {
        return effects;
    }
    // Before `errnomem`, its place held all other memory.
    effects.with(MemoryPlace::Other, effects.get(MemoryPlace::Errno))
}
