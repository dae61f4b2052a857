//! The parts of an instruction that few instructions differ in, interned to keep the columns narrow.

use bytemuck::cast_slice;

use super::{Record, Tables, words};
use crate::ir::{AttrListId, ExtraId, StrId};
use crate::store::{Tag, Word};
use crate::vocab::{CallConv, Ordering, RmwOp};

/// What an instruction's [`Detail`](crate::Detail) holds besides a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra<'a> {
    /// Also stands for a call in the C convention without attributes or bundles.
    None,
    Call {
        conv: CallConv,
        attrs: AttrListId,
        bundles: &'a [Bundle],
    },
    Atomic(Atomic),
    /// Of `extractvalue` and `insertvalue`.
    Indices(&'a [Word]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomic {
    pub ordering: Ordering,
    /// For `cmpxchg`; otherwise `NotAtomic`.
    pub failure: Ordering,
    /// For `atomicrmw`; otherwise `Xchg`.
    pub rmw: RmwOp,
    /// The `syncscope`; `NONE` is the whole system.
    pub scope: StrId,
}

stored! {
    /// An operand bundle's tag, and how many of the call's operands are its inputs.
    #[derive(Debug)]
    pub struct Bundle {
        pub tag: StrId,
        inputs: Word,
    }
}

impl Bundle {
    pub const fn new(tag: StrId, input_count: usize) -> Self {
        Self { tag, inputs: Word::int(input_count as u32) }
    }

    #[inline]
    pub const fn input_count(&self) -> usize {
        self.inputs.index()
    }
}

const CALL: Word = Word::int(0);
const ATOMIC: Word = Word::int(1);
const INDICES: Word = Word::int(2);

impl<'a> Extra<'a> {
    #[inline]
    pub fn decode(record: &'a [Word]) -> Self {
        let ordering = |word: &Word| Ordering::from_code(word.raw()).unwrap_or(Ordering::NotAtomic);
        match record {
            [CALL, conv, attrs, bundles @ ..] => Extra::Call {
                conv: CallConv(conv.raw() as u16),
                attrs: AttrListId(*attrs),
                bundles: cast_slice(bundles),
            },
            [ATOMIC, success, failure, rmw, scope] => Extra::Atomic(Atomic {
                ordering: ordering(success),
                failure: ordering(failure),
                rmw: RmwOp::from_code(rmw.raw()).unwrap_or(RmwOp::Xchg),
                scope: StrId(*scope),
            }),
            [INDICES, indices @ ..] => Extra::Indices(indices),
            _ => Extra::None,
        }
    }
}

impl Tables {
    #[inline]
    pub fn extra(&self, id: ExtraId) -> Extra<'_> {
        Extra::decode(self.record(Tag::Extra, id.0))
    }

    pub fn intern_extra(&mut self, extra: Extra<'_>) -> ExtraId {
        let mut record = Record::new();
        match extra {
            Extra::None | Extra::Call { conv: CallConv::C, attrs: AttrListId::NONE, bundles: [] } => {}
            Extra::Call { conv, attrs, bundles } => {
                record.extend_from_slice(&[CALL, Word::int(conv.0.into()), attrs.0]);
                record.extend_from_slice(words(bundles));
            }
            Extra::Atomic(Atomic { ordering, failure, rmw, scope }) => {
                let codes = [ordering as u32, failure as u32, rmw as u32].map(Word::int);
                record.extend_from_slice(&[ATOMIC, codes[0], codes[1], codes[2], scope.0]);
            }
            Extra::Indices(indices) => {
                record.push(INDICES);
                record.extend_from_slice(indices);
            }
        }
        ExtraId(self.intern(Tag::Extra, &record))
    }
}
