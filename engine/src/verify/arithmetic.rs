//! What the intrinsics that compute on numbers and vectors ask beyond their signatures.

use super::context::Context;
use super::fault::Check;
use super::operations::Operation;
use super::types::{Class, TypeInfo};
use crate::ir::{TypeId, Value};
use crate::vocab::Intrinsic::{self, *};
use crate::vocab::{Opcode, Predicate};

const ROUNDING_MODES: [&[u8]; 6] = [
    b"round.dynamic",
    b"round.tonearest",
    b"round.tonearestaway",
    b"round.downward",
    b"round.upward",
    b"round.towardzero",
];

/// The cast that an intrinsic is a variant of.
fn conversion(intrinsic: Intrinsic) -> Option<Opcode> {
    Some(match intrinsic {
        ConstrainedFptosi | ConstrainedFptoui | FptosiSat | FptouiSat | VpFptosi | VpFptoui => Opcode::FpToSi,
        Lrint | Llrint | Lround | Llround | VpLrint | VpLlrint => Opcode::FpToSi,
        ConstrainedLrint | ConstrainedLlrint | ConstrainedLround | ConstrainedLlround => Opcode::FpToSi,
        ConstrainedSitofp | ConstrainedUitofp | VpSitofp | VpUitofp => Opcode::SiToFp,
        ConstrainedFptrunc | VpFptrunc => Opcode::FpTrunc,
        ConstrainedFpext | VpFpext => Opcode::FpExt,
        VpTrunc => Opcode::Trunc,
        VpZext | VpSext => Opcode::ZExt,
        VpPtrtoint => Opcode::PtrToInt,
        VpInttoptr => Opcode::IntToPtr,
        _ => return None,
    })
}

impl Context<'_> {
    pub(super) fn check_arithmetic(&self, intrinsic: Intrinsic, call: &Operation<'_>) -> Check {
        let (args, result) = (call.operands, self.types.info(call.result));
        let input = |number: usize| self.types.info(call.inputs[number]);
        let literal = |number: usize| self.tables.as_u64(args[number]).unwrap_or(u64::MAX);
        if let Some(cast) = conversion(intrinsic) {
            let (from, to) = (call.inputs[0], call.result);
            ensure!(self.types.can_cast(cast, from, to), "it cannot turn {} into {}", self.show(from), self.show(to));
        }
        match intrinsic {
            Bswap => ensure!(result.width.is_multiple_of(16), "it swaps an even number of bytes"),
            Scmp | Ucmp => {
                ensure!(result.width >= 2, "the result needs at least two bits");
                ensure!(result.shape() == input(0).shape(), "the result needs as many lanes as the arguments");
            }
            SmulFix | SmulFixSat | SdivFix | SdivFixSat => {
                ensure!(literal(2) < result.width.into(), "the scale must be less than the width")
            }
            UmulFix | UmulFixSat | UdivFix | UdivFixSat => {
                ensure!(literal(2) <= result.width.into(), "the scale cannot exceed the width")
            }
            IsFpclass | VpIsFpclass => ensure!(literal(1) <= 0x3ff, "the mask has bits that name no class"),
            FptruncRound => ensure!(
                self.string(args[1]).is_some_and(|mode| ROUNDING_MODES[1..].contains(&mode)),
                "the second argument must name a fixed rounding mode"
            ),
            Ptrmask => {
                ensure!(
                    result.is(Class::PTR) && result.shape() == input(1).shape(),
                    "it takes a pointer and a mask for each lane"
                );
                let bits = self.layout.index_bits(result.width);
                ensure!(input(1).width == bits, "the mask must have the {bits} bits of an address");
            }
            GetActiveLaneMask => ensure!(result.scalar == TypeId::I1, "the result must be a vector of `i1`"),
            GetVectorLength => ensure!((1..1 << 31).contains(&literal(1)), "the vectorisation factor must be positive"),
            Stepvector => {
                ensure!(result.is(Class::INT) && result.width >= 8, "the lanes must be integers of at least 8 bits")
            }
            VectorReduceAdd | VectorReduceMul | VectorReduceAnd | VectorReduceOr | VectorReduceXor
            | VectorReduceSmax | VectorReduceSmin | VectorReduceUmax | VectorReduceUmin => {
                ensure!(result.is(Class::INT), "it reduces integers")
            }
            VectorReduceFadd | VectorReduceFmul | VectorReduceFmax | VectorReduceFmin => {
                ensure!(result.is(Class::FLOAT), "it reduces floats")
            }
            VectorPartialReduceAdd | VectorPartialReduceFadd => {
                ensure!(
                    input(1).lanes.is_multiple_of(result.lanes),
                    "the input's length must be a multiple of the result's"
                );
            }
            VectorMatch => ensure!(
                input(0).is(Class::INT) && input(0).scalar == input(1).scalar && !input(1).shape().1,
                "it takes two vectors of the same integers, the second of fixed length"
            ),
            VectorInsert => check_subvector(result, input(1), literal(2))?,
            VectorExtract => check_subvector(input(0), result, literal(1))?,
            MatrixTranspose | MatrixMultiply | MatrixColumnMajorLoad | MatrixColumnMajorStore => {
                let (matrix, rows, columns, stride) = match intrinsic {
                    MatrixTranspose => (result, literal(1), literal(2), None),
                    MatrixMultiply => (result, literal(2), literal(4), None),
                    MatrixColumnMajorLoad => (result, literal(3), literal(4), Some(literal(1))),
                    _ => (input(0), literal(4), literal(5), Some(literal(2))),
                };
                let holds =
                    |matrix: TypeInfo, rows: u64, columns: u64| rows.checked_mul(columns) == Some(matrix.lanes.into());
                ensure!(
                    matrix.is(Class::INT | Class::FLOAT) && holds(matrix, rows, columns),
                    "the vector does not hold {rows} by {columns} numbers"
                );
                ensure!(
                    stride.is_none_or(|stride| stride >= rows),
                    "the stride cannot be less than the number of rows"
                );
                let factor = |number: usize| {
                    input(number).scalar == result.scalar
                        && holds(input(number), literal(number + 2), literal(number + 3))
                };
                ensure!(
                    intrinsic != MatrixMultiply || (factor(0) && factor(1)),
                    "the factors do not have the stated shapes"
                );
            }
            VpFcmp | ConstrainedFcmp | ConstrainedFcmps => self.check_predicate(args[2], &Predicate::FLOAT[1..15])?,
            VpIcmp => self.check_predicate(args[2], Predicate::INT)?,
            _ => {}
        }
        if intrinsic.name().starts_with("llvm.experimental.constrained.") {
            let fixed = self.tables.fn_type(call.source).map_or(&[][..], |signature| signature.params);
            let modes = fixed.iter().zip(args).rev().filter(|(ty, _)| **ty == TypeId::METADATA);
            let mut modes = modes.map(|(_, &mode)| self.string(mode).unwrap_or_default());
            ensure!(
                matches!(modes.next(), Some(b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict")),
                "the last argument must name a way of treating exceptions"
            );
            let is_comparison = matches!(intrinsic, ConstrainedFcmp | ConstrainedFcmps);
            ensure!(is_comparison || modes.all(|mode| ROUNDING_MODES.contains(&mode)), "this is not a rounding mode");
        }
        Ok(())
    }

    fn check_predicate(&self, predicate: Value, allowed: &[Predicate]) -> Check {
        let name = self.string(predicate).unwrap_or_default();
        ensure!(
            allowed.iter().any(|predicate| predicate.name().as_bytes() == name),
            "the third argument must name a predicate"
        );
        Ok(())
    }
}

fn check_subvector(whole: TypeInfo, part: TypeInfo, index: u64) -> Check {
    ensure!(whole.scalar == part.scalar, "both vectors must have the same element type");
    ensure!(index.is_multiple_of(part.lanes.into()), "the index must be a multiple of the shorter vector's length");
    ensure!(
        whole.shape().1 != part.shape().1 || index.saturating_add(part.lanes.into()) <= whole.lanes.into(),
        "the shorter vector reaches past the end of the longer"
    );
    Ok(())
}
