//! The records of the instructions that follow a plain pattern. The reader and the writer both interpret these.

use super::codes::inst;
use crate::Opcode;

/// One or more operands of a record. A number in a variant is an operand's place in the instruction.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// A value, and its type if it is defined later.
    Typed(usize),
    /// A type, then a value of it.
    Spelt(usize),
    /// A value with the type of the typed one before.
    Alike(usize),
    /// A value with the element type of the typed one before.
    Element(usize),
    Token(usize),
    /// All remaining operands.
    TypedRest,
    BlockRest,
    Indices,
    ResultType,
    SourceType,
    Operator,
    Predicate,
    Flags,
    /// Flags, unless there are none.
    OptionalFlags,
    Align,
    Flag(crate::Flags),
    Ordering,
    FailureOrdering,
    Scope,
    Rmw,
}

use Part::*;

const VOLATILE: Part = Flag(crate::Flags::VOLATILE);

/// The parts of the record `code`, and its opcode unless a part gives that.
#[inline]
pub(super) const fn layout(code: u64) -> Option<(Opcode, &'static [Part])> {
    Some(match code {
        inst::BINARY => (Opcode::Add, &[Typed(0), Alike(1), Operator, OptionalFlags]),
        inst::CAST => (Opcode::Trunc, &[Typed(0), ResultType, Operator, OptionalFlags]),
        inst::UNARY => (Opcode::FNeg, &[Typed(0), Operator, OptionalFlags]),
        inst::GEP => (Opcode::GetElementPtr, &[Flags, SourceType, TypedRest]),
        inst::SELECT => (Opcode::Select, &[Typed(1), Alike(2), Typed(0), OptionalFlags]),
        inst::EXTRACT_ELEMENT => (Opcode::ExtractElement, &[Typed(0), Typed(1)]),
        inst::INSERT_ELEMENT => (Opcode::InsertElement, &[Typed(0), Element(1), Typed(2)]),
        inst::SHUFFLE => (Opcode::ShuffleVector, &[Typed(0), Alike(1), Typed(2)]),
        inst::COMPARE => (Opcode::ICmp, &[Typed(0), Alike(1), Predicate, OptionalFlags]),
        inst::RET => (Opcode::Ret, &[TypedRest]),
        inst::RESUME => (Opcode::Resume, &[Typed(0)]),
        inst::FREEZE => (Opcode::Freeze, &[Typed(0)]),
        inst::UNREACHABLE => (Opcode::Unreachable, &[]),
        inst::LOAD => (Opcode::Load, &[Typed(0), ResultType, Align, VOLATILE]),
        inst::ATOMIC_LOAD => (Opcode::Load, &[Typed(0), ResultType, Align, VOLATILE, Ordering, Scope]),
        inst::STORE => (Opcode::Store, &[Typed(1), Typed(0), Align, VOLATILE]),
        inst::ATOMIC_STORE => (Opcode::Store, &[Typed(1), Typed(0), Align, VOLATILE, Ordering, Scope]),
        inst::CMPXCHG => (
            Opcode::CmpXchg,
            &[
                Typed(0),
                Typed(1),
                Alike(2),
                VOLATILE,
                Ordering,
                Scope,
                FailureOrdering,
                Flag(crate::Flags::WEAK),
                Align,
            ],
        ),
        inst::ATOMIC_RMW => (Opcode::AtomicRmw, &[Typed(0), Typed(1), Rmw, VOLATILE, Ordering, Scope, Align]),
        inst::FENCE => (Opcode::Fence, &[Ordering, Scope]),
        inst::EXTRACT_VALUE => (Opcode::ExtractValue, &[Typed(0), Indices]),
        inst::INSERT_VALUE => (Opcode::InsertValue, &[Typed(0), Typed(1), Indices]),
        inst::VA_ARG => (Opcode::VaArg, &[Spelt(0), ResultType]),
        inst::INDIRECT_BR => (Opcode::IndirectBr, &[Spelt(0), BlockRest]),
        inst::CATCH_RET => (Opcode::CatchRet, &[Token(0), BlockRest]),
        inst::CLEANUP_RET => (Opcode::CleanupRet, &[Token(0), BlockRest]),
        _ => return None,
    })
}

/// The record of `opcode`, if it has a [`layout`].
#[inline]
pub(super) fn code_of(opcode: Opcode, is_atomic: bool) -> Option<u64> {
    // Of two records for one opcode, the plain one has the lower code.
    static BY_OPCODE: [u8; 128] = {
        let (mut codes, mut code) = ([0; 128], 64);
        while code > 0 {
            if let Some((opcode, _)) = layout(code) {
                codes[opcode as usize] = code as u8;
            }
            code -= 1;
        }
        codes
    };
    match opcode {
        Opcode::Load if is_atomic => Some(inst::ATOMIC_LOAD),
        Opcode::Store if is_atomic => Some(inst::ATOMIC_STORE),
        Opcode::FCmp => Some(inst::COMPARE),
        _ if opcode.is_binary() => Some(inst::BINARY),
        _ if opcode.is_cast() => Some(inst::CAST),
        _ => Some(BY_OPCODE[opcode as usize].into()).filter(|&code| code != 0),
    }
}
