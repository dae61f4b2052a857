//! What the inliners record about each call that they looked at.

use ecsir_engine::store::{Tag, Word};
use ecsir_engine::*;

keywords! {
    /// Why a call stays a call.
    pub enum Reason {
        TooCostly = 1 "it costs too much",
        NoInline = 2 "the call or the callee is noinline",
        OptNone = 3 "the caller is optnone",
        Interposable = 4 "the linker may replace the callee's body",
        Recursive = 5 "the callee is recursive",
        Signature = 6 "the call's type or calling convention is not the callee's",
        Attributes = 7 "caller and callee have attributes that do not go together",
        Target = 8 "the callee is compiled for a processor or features that the caller lacks",
        Collector = 9 "caller and callee use different garbage collectors",
        Personality = 10 "caller and callee have different personalities or types of exception",
        Funclets = 11 "the callee's exception pads cannot nest in the caller's",
        Bundle = 12 "the call has an operand bundle whose meaning would be lost",
        BlockAddress = 13 "the callee takes the address of a block, or jumps to one",
        ReturnsTwice = 14 "the callee calls a function that returns twice",
        Variadic = 15 "the callee reads its variadic arguments",
        OwnFrame = 16 "the callee calls an intrinsic that needs a frame of its own",
        Coroutine = 17 "the callee is a coroutine that is not yet split",
        NoDuplicate = 18 "the callee makes a call that must not be copied",
        DynamicAlloca = 19 "the callee allocates stack space of unknown size",
        StackSize = 20 "the caller is recursive, and the callee's frame is large",
        ByValSpace = 21 "a byval argument lies outside the stack's address space",
        Convergence = 22 "only one of the call and the callee uses convergence tokens",
        StrictFp = 23 "only one of caller and callee is strictfp",
        CallerTooLarge = 24 "the caller has grown as far as it may",
        Naked = 25 "the callee is naked",
    }
}

/// A call's estimated cost, and the threshold that it had to stay below. The estimate stops once it is too high.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    pub cost: i32,
    pub threshold: i32,
}

/// What an inliner did with one call to a function that has a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub caller: GlobalId,
    /// The call, in the caller. One that was inlined is gone from the stage that holds this note.
    pub call: Origin,
    pub callee: GlobalId,
    /// The callee's name, which outlasts a callee that is deleted.
    pub callee_name: StrId,
    /// `None` if it was inlined.
    pub refusal: Option<Reason>,
    /// `None` if cost played no part.
    pub price: Option<Price>,
}

/// Costs may be negative, and words are not.
const BIAS: i32 = 1 << 26;

impl Decision {
    /// The decision that a note holds, if it is of the kind `Inlined` or `NotInlined`.
    pub fn decode(note: Note<'_>) -> Option<Self> {
        let (NoteKind::Inlined | NoteKind::NotInlined, &[call, callee, name, reason, ref price @ ..]) =
            (note.kind, note.payload)
        else {
            return None;
        };
        let price = match *price {
            [cost, threshold] => Some([cost, threshold].map(|word| word.payload() as i32 - BIAS)),
            _ => None,
        };
        Some(Self {
            caller: note.global,
            call: Origin::new(call.index()),
            callee: Value(callee).as_global()?,
            callee_name: Value(name).as_str().unwrap_or_default(),
            refusal: Reason::from_code(reason.raw()),
            price: price.map(|[cost, threshold]| Price { cost, threshold }),
        })
    }

    /// The decisions about the calls in `caller`.
    pub fn of(notes: &Notes, caller: GlobalId) -> impl Iterator<Item = Self> {
        notes.of(caller).filter_map(Self::decode)
    }

    /// One line for a person, as in `inlined: cost 35, threshold 225`.
    pub fn explanation(&self) -> String {
        let verdict =
            self.refusal.map_or_else(|| "inlined".to_owned(), |reason| format!("not inlined, since {reason}"));
        match self.price {
            Some(Price { cost, threshold }) => format!("{verdict}: cost {cost}, threshold {threshold}"),
            None if self.refusal.is_none() => format!("{verdict}, whatever the cost"),
            None => verdict,
        }
    }

    pub(super) fn encode(&self, payload: &mut Vec<Word>) -> NoteKind {
        let reason = Word::int(self.refusal.map_or(0, |reason| reason as u32));
        payload.extend([Word::new(Tag::Inst, self.call.index()), self.callee.0, self.callee_name.0, reason]);
        let biased = |number: i32| Word::int((number.clamp(-BIAS, BIAS) + BIAS) as u32);
        payload.extend(self.price.iter().flat_map(|price| [price.cost, price.threshold].map(biased)));
        if self.refusal.is_none() { NoteKind::Inlined } else { NoteKind::NotInlined }
    }
}
