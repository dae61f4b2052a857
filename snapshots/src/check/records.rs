//! The shape of each table's records.

use std::fmt;
use std::sync::LazyLock;

use ecsir_engine::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS};
use ecsir_engine::store::{Page, Tag, Word};
use ecsir_engine::*;

use super::{Allowed, Check, Limits, ensure};

const INT: Allowed = Allowed::INT;
const STR: Allowed = Allowed::STR;
const TYPE: Allowed = Allowed::TYPE;
const CONSTANT: Allowed = Allowed::CONSTANT;
const MAYBE_CONSTANT: Allowed = CONSTANT.or(Allowed::NONE);

/// A pool of words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Records(Tag),
    Symbols,
    Users,
    Notes,
    NamedMetadata,
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Records(tag) => write!(formatter, "{tag} table"),
            Self::Symbols => formatter.write_str("index of names"),
            Self::Users => formatter.write_str("index of users"),
            Self::Notes => formatter.write_str("notes"),
            Self::NamedMetadata => formatter.write_str("named metadata"),
        }
    }
}

/// The strings that a module states once.
pub fn header(limits: &Limits, words: &[Word]) -> Check {
    ensure(limits.admits_all(STR, words), "names a string that does not exist")
}

/// The records of a page that starts at row `first`.
pub fn records(limits: &Limits, table: Table, first: usize, page: &Page<Word>) -> Check {
    let mut rows = (first..).zip(page.records());
    let mut each = |fits: fn(&Limits, &[Word]) -> bool| rows.all(|(_, record)| fits(limits, record));
    let is_sound = match table {
        Table::Records(Tag::Node) => page.records().all(|record| node(limits, record)),
        Table::Records(Tag::Type) => each(ty) && refers_back(Tag::Type, first, page),
        Table::Records(Tag::Const) => each(constant) && refers_back(Tag::Const, first, page),
        Table::Records(Tag::Global) => each(global),
        Table::Records(Tag::Comdat) => each(|limits, record| limits.fits(&[STR, INT], record)),
        Table::Records(Tag::Expr) => each(|limits, record| limits.fits_list(&[], &[INT; 3], record)),
        Table::Records(Tag::AttrSet) => {
            each(|limits, record| !record.is_empty() && record.chunks(4).all(|attr| attribute(limits, attr)))
        }
        Table::Records(Tag::AttrList) => limits.admits_all(Allowed::optional(Tag::AttrSet), &page.items),
        Table::Records(Tag::Extra) => each(extra),
        Table::Records(Tag::Attach) => each(attachments),
        Table::Records(_) => false,
        Table::Symbols | Table::Users => limits.admits_all(Allowed::GLOBAL, &page.items),
        Table::Notes => {
            each(|limits, record| limits.fits_list(&[Allowed::optional(Tag::Global), INT], &[Allowed::ANY], record))
        }
        Table::NamedMetadata => {
            each(|limits, record| limits.fits_list(&[STR], &[Allowed::NODE_OR_EXPR.or(Allowed::NONE)], record))
        }
    };
    ensure(is_sound, "has a record that is malformed or names a row that does not exist")
}

/// Rows that name only earlier rows cannot form a cycle.
fn refers_back(tag: Tag, first: usize, page: &Page<Word>) -> bool {
    (first..).zip(page.records()).all(|(row, record)| record.iter().all(|word| word.tag() != tag || word.index() < row))
}

fn ty(limits: &Limits, record: &[Word]) -> bool {
    let Some((header, rest)) = record.split_first() else { return false };
    let Some(code) = TypeCode::of_header(*header) else { return false };
    match (code, rest) {
        (TypeCode::Void | TypeCode::Label | TypeCode::Metadata | TypeCode::Token | TypeCode::X86Amx, []) => true,
        (TypeCode::Int, [bits]) => (1..=MAX_INT_BITS).contains(&bits.raw()),
        (TypeCode::Float, [kind]) => FloatKind::from_code(kind.raw()).is_some(),
        (TypeCode::Ptr, [space]) => space.raw() <= MAX_ADDRESS_SPACE,
        (TypeCode::Array, _) => limits.fits(&[TYPE, INT, INT, INT], rest),
        (TypeCode::Vector, _) => limits.fits(&[TYPE, INT, INT, INT], rest) && Word::join(&rest[1..]) != 0,
        (TypeCode::Struct, _) => limits.fits_list(&[STR.or(INT)], &[TYPE], rest),
        (TypeCode::Function, _) => limits.fits_list(&[TYPE], &[TYPE], rest),
        (TypeCode::Target, [name, parameters @ ..]) => {
            let (types, ints) =
                parameters.split_at(parameters.iter().take_while(|word| word.tag() == Tag::Type).count());
            limits.admits(STR, *name) && limits.admits_all(TYPE, types) && limits.fits_list(&[], &[INT; 3], ints)
        }
        _ => false,
    }
}

fn constant(limits: &Limits, record: &[Word]) -> bool {
    let [code, ty, rest @ ..] = record else { return false };
    let Some(code) = ConstCode::from_code(code.raw()) else { return false };
    let fits = match code {
        ConstCode::Int | ConstCode::Float => limits.fits(&[INT; 3], rest) || limits.fits(&[STR], rest),
        ConstCode::Zero | ConstCode::Undef | ConstCode::Poison => rest.is_empty(),
        ConstCode::Aggregate => limits.admits_all(CONSTANT, rest),
        ConstCode::Bytes => limits.fits(&[STR], rest),
        ConstCode::Splat => limits.fits(&[CONSTANT], rest),
        ConstCode::Expr => constant_expression(limits, rest),
        ConstCode::BlockAddress => limits.fits(&[Allowed::GLOBAL, INT], rest),
        ConstCode::DsoLocalEquivalent | ConstCode::NoCfi => limits.fits(&[Allowed::GLOBAL], rest),
        ConstCode::PtrAuth => limits.fits(&[CONSTANT; 5], rest),
        ConstCode::Asm => limits.fits(&[STR, STR, INT], rest),
    };
    fits && limits.admits(TYPE, *ty)
}

fn constant_expression(limits: &Limits, words: &[Word]) -> bool {
    let [opcode, flags, source, low, high, operands @ ..] = words else { return false };
    let Some(opcode) = Opcode::from_code(opcode.raw()) else { return false };
    let is_pure = opcode.is_cast()
        || opcode.is_binary()
        || matches!(
            opcode,
            Opcode::GetElementPtr | Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector
        );
    let source_may_be = if opcode == Opcode::GetElementPtr { TYPE } else { Allowed::NONE };
    let bound_may_be = if low.is_none() { Allowed::NONE } else { Allowed::CONST };
    is_pure
        && super::chunk::takes_operands(opcode, operands.len())
        && limits.fits(&[INT, source_may_be, bound_may_be, bound_may_be], &[*flags, *source, *low, *high])
        && limits.admits_all(CONSTANT, operands)
}

fn global(limits: &Limits, record: &[Word]) -> bool {
    const MAYBE_TYPE: Allowed = Allowed::optional(Tag::Type);
    #[rustfmt::skip]
    const SHAPE: [Allowed; Global::WORDS] = [
        STR, INT, INT, MAYBE_TYPE, MAYBE_TYPE, MAYBE_CONSTANT,
        Allowed::optional(Tag::AttrList), Allowed::optional(Tag::Attach), Allowed::optional(Tag::Comdat),
        STR, STR, STR, MAYBE_CONSTANT, MAYBE_CONSTANT, MAYBE_CONSTANT, INT, INT,
    ];
    limits.fits(&SHAPE, record) && {
        let global = Global::decode(record);
        let exists = |body: Body| limits.funcs.get(body.chunk.index()).is_some_and(|&funcs| body.func.index() < funcs);
        global.body.is_none_or(|body| global.kind == GlobalKind::Function && exists(body))
    }
}

fn attribute(limits: &Limits, words: &[Word]) -> bool {
    const NONE: Allowed = Allowed::NONE;
    let Some(kind) = AttrKind::from_code(words[0].raw()) else { return false };
    let shape = match kind.payload() {
        AttrPayload::None | AttrPayload::Int => [INT; 3],
        AttrPayload::Type => [Allowed::optional(Tag::Type), NONE, NONE],
        AttrPayload::Range => [Allowed::CONST, Allowed::CONST, NONE],
        AttrPayload::RangeList => [STR, NONE, NONE],
        AttrPayload::Text => [STR, STR, NONE],
    };
    limits.fits(&shape, &words[1..])
}

fn extra(limits: &Limits, record: &[Word]) -> bool {
    match record.first().map(|kind| kind.raw()) {
        Some(0) => limits.fits_list(&[INT, INT, Allowed::optional(Tag::AttrList)], &[STR, INT], record),
        Some(1) => limits.fits(&[INT, INT, INT, INT, STR], record),
        Some(2) => limits.admits_all(INT, record),
        _ => false,
    }
}

fn attachments(limits: &Limits, record: &[Word]) -> bool {
    let is_kind = |word: &Word| word.tag() == Tag::Str || FixedKind::from_code(word.raw()).is_some();
    limits.fits_list(&[], &[INT.or(STR), Allowed::NODE_OR_EXPR], record) && record.iter().step_by(2).all(is_kind)
}

/// By kind and position, what a field may hold; nothing, past the last field.
static FIELDS: LazyLock<Vec<[Allowed; 32]>> = LazyLock::new(|| {
    let allowed = |spec: &FieldSpec| match spec.ty {
        FieldType::Metadata => Allowed::METADATA,
        FieldType::Text => STR,
        FieldType::Size | FieldType::Bound => Allowed::METADATA.or(INT),
        FieldType::List => Allowed(0),
        _ => INT.or(Allowed::CONST),
    };
    let of_kind =
        |kind: &NodeKind| std::array::from_fn(|position| kind.fields().get(position).map_or(Allowed(0), allowed));
    NodeKind::ALL.iter().map(of_kind).collect()
});

#[inline]
fn node(limits: &Limits, record: &[Word]) -> bool {
    let Some((&header, rest)) = record.split_first() else { return false };
    let (kind, is_distinct) = (Node::new(record).kind(), Node::new(record).is_distinct());
    if header != Node::header(kind, is_distinct) {
        return false;
    }
    if kind == NodeKind::Tuple {
        return limits.admits_all(Allowed::METADATA, rest);
    }
    let Some((mask, rest)) = rest.split_first() else { return false };
    let (allowed, mut mask, mut is_sound) = (&FIELDS[kind as usize], mask.raw(), true);
    let mut words = rest.iter();
    while mask != 0 {
        let Some(&word) = words.next() else { return false };
        is_sound &= limits.admits(allowed[mask.trailing_zeros() as usize], word);
        mask &= mask - 1;
    }
    let elements = words.as_slice();
    is_sound && (elements.is_empty() || (kind == NodeKind::Generic && limits.admits_all(Allowed::METADATA, elements)))
}
