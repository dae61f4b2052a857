//! The types of operations that only compute a value, as instructions and as constant expressions.

use super::fault::Check;
use super::types::{Class, TypeInfo, Types};
use crate::ir::{Flags, Op, TypeId, Value};
use crate::tables::{Const, Type};
use crate::vocab::{Opcode, Shape};

/// An instruction or a constant expression.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub op: Op,
    pub result: TypeId,
    /// The type that `getelementptr` steps through, or that `alloca` reserves.
    pub source: TypeId,
    pub operands: &'a [Value],
    /// The type of each operand.
    pub inputs: &'a [TypeId],
}

impl Operation<'_> {
    /// The operands' types, which must be `N`.
    #[inline]
    pub fn inputs<const N: usize>(&self) -> Check<[TypeId; N]> {
        match self.inputs.try_into() {
            Ok(inputs) => Ok(inputs),
            Err(_) => refuse!("`{}` takes {N} operands, not {}", self.op.opcode(), self.inputs.len()),
        }
    }
}

impl Types<'_> {
    #[inline]
    pub(super) fn expect(&self, role: &str, actual: TypeId, expected: TypeId) -> Check {
        ensure!(actual == expected, "{role} must be {}, not {}", self.show(expected), self.show(actual));
        Ok(())
    }

    #[inline]
    pub(super) fn expect_pointer(&self, role: &str, actual: TypeId) -> Check {
        ensure!(self.info(actual).is_scalar(Class::PTR), "{role} must be a pointer, not {}", self.show(actual));
        Ok(())
    }

    #[inline]
    pub(super) fn check_flags(&self, op: Op, result: TypeId) -> Check {
        let (opcode, flags) = (op.opcode(), op.flags());
        ensure!(opcode.flags().contains(flags), "`{opcode}` has a flag that belongs to other instructions");
        ensure!(
            !flags.intersects(Flags::FAST) || opcode == Opcode::FCmp || self.info(result).is(Class::FAST_MATH),
            "fast-math flags need a floating-point result, not {}",
            self.show(result)
        );
        Ok(())
    }

    pub(super) fn check_operation(&self, operation: &Operation<'_>) -> Check {
        let (opcode, result) = (operation.op.opcode(), operation.result);
        let of_class = |ty: TypeId, class: Class, name: &str| {
            ensure!(self.info(ty).is(class), "`{opcode}` works on {name}, not {}", self.show(ty));
            self.expect("the result", result, ty)
        };
        match (opcode.shape(), opcode) {
            (Shape::Cast, _) => {
                let [from] = operation.inputs()?;
                ensure!(
                    self.can_cast(opcode, from, result),
                    "`{opcode}` cannot turn {} into {}",
                    self.show(from),
                    self.show(result)
                );
                Ok(())
            }
            (Shape::IntBinary, _) => of_class(self.common_input(operation)?, Class::INT, "integers"),
            (Shape::FloatBinary, _) => of_class(self.common_input(operation)?, Class::FLOAT, "floats"),
            (_, Opcode::FNeg) => of_class(operation.inputs::<1>()?[0], Class::FLOAT, "floats"),
            (_, Opcode::Freeze) => of_class(operation.inputs::<1>()?[0], Class::VALUE, "values"),
            (_, Opcode::GetElementPtr) => self.check_offset(operation),
            (_, Opcode::ICmp | Opcode::FCmp) => self.check_comparison(operation),
            (_, Opcode::Select) => self.check_select(operation),
            (_, Opcode::ExtractElement) => {
                let [vector, index] = operation.inputs()?;
                self.expect("the result", result, self.lane_type(vector, index)?)
            }
            (_, Opcode::InsertElement) => {
                let [vector, lane, index] = operation.inputs()?;
                self.expect("the inserted value", lane, self.lane_type(vector, index)?)?;
                self.expect("the result", result, vector)
            }
            (_, Opcode::ShuffleVector) => self.check_shuffle(operation),
            _ => refuse!("`{opcode}` cannot stand here"),
        }
    }

    #[inline]
    fn common_input(&self, operation: &Operation<'_>) -> Check<TypeId> {
        let [left, right] = operation.inputs()?;
        self.expect("the second operand", right, left).map(|()| left)
    }

    pub(super) fn can_cast(&self, opcode: Opcode, from_ty: TypeId, to_ty: TypeId) -> bool {
        let (from, to) = (self.info(from_ty), self.info(to_ty));
        let between = |source: Class, target: Class| from.is(source) && to.is(target) && from.shape() == to.shape();
        match opcode {
            Opcode::Trunc => between(Class::INT, Class::INT) && from.width > to.width,
            Opcode::ZExt | Opcode::SExt => between(Class::INT, Class::INT) && from.width < to.width,
            Opcode::FpTrunc => between(Class::FLOAT, Class::FLOAT) && from.width > to.width,
            Opcode::FpExt => between(Class::FLOAT, Class::FLOAT) && from.width < to.width,
            Opcode::UiToFp | Opcode::SiToFp => between(Class::INT, Class::FLOAT),
            Opcode::FpToUi | Opcode::FpToSi => between(Class::FLOAT, Class::INT),
            Opcode::PtrToInt | Opcode::PtrToAddr => between(Class::PTR, Class::INT),
            Opcode::IntToPtr => between(Class::INT, Class::PTR),
            Opcode::AddrSpaceCast => between(Class::PTR, Class::PTR) && from.width != to.width,
            _ if from.is(Class::PTR) || to.is(Class::PTR) => {
                // A vector of one pointer passes for a pointer.
                let lanes = |info: TypeInfo| (info.lanes.max(1), info.shape().1);
                from.scalar == to.scalar && lanes(from) == lanes(to)
            }
            _ => {
                let passes_as_it_is = from_ty == to_ty && !from.is(Class::AGGREGATE);
                passes_as_it_is || (from.width != 0 && from.bits() == to.bits())
            }
        }
    }

    fn check_offset(&self, operation: &Operation<'_>) -> Check {
        let Some((&base_ty, index_types)) = operation.inputs.split_first() else {
            refuse!("`getelementptr` needs a pointer");
        };
        let (base, mut reached) = (self.info(base_ty), operation.source);
        ensure!(base.is(Class::PTR), "`getelementptr` offsets pointers, not {}", self.show(base_ty));
        let source = self.info(reached);
        ensure!(source.is(Class::SIZED), "`getelementptr` cannot step over {}, which has no size", self.show(reached));
        ensure!(
            !(source.is(Class::SCALABLE) && matches!(self.tables.ty(reached), Type::Struct(_))),
            "`getelementptr` cannot step over a struct that holds scalable vectors"
        );
        let mut shape = base.shape();
        for (position, (&index_ty, &value)) in index_types.iter().zip(&operation.operands[1..]).enumerate() {
            let index = self.info(index_ty);
            ensure!(index.is(Class::INT), "an index must be an integer, not {}", self.show(index_ty));
            if index.is_vector() {
                ensure!(shape.0 == 0 || shape == index.shape(), "the vector operands differ in length");
                shape = index.shape();
            }
            if position > 0 {
                let Some(inner) = self.tables.indexed_type(reached, value) else {
                    refuse!("index {} selects nothing in {}", position + 1, self.show(reached));
                };
                reached = inner;
            }
        }
        let result = self.info(operation.result);
        ensure!(
            result.scalar == base.scalar && result.shape() == shape,
            "these operands do not give {}",
            self.show(operation.result)
        );
        Ok(())
    }

    fn check_comparison(&self, operation: &Operation<'_>) -> Check {
        let (opcode, input) = (operation.op.opcode(), self.common_input(operation)?);
        let is_float = opcode == Opcode::FCmp;
        let class = if is_float { Class::FLOAT } else { Class::INT | Class::PTR };
        let (compared, result) = (self.info(input), self.info(operation.result));
        ensure!(compared.is(class), "`{opcode}` cannot compare {}", self.show(input));
        ensure!(operation.op.predicate().is_float() == is_float, "`{opcode}` has the other comparison's predicate");
        ensure!(
            result.scalar == TypeId::I1 && result.shape() == compared.shape(),
            "comparing {} does not give {}",
            self.show(input),
            self.show(operation.result)
        );
        Ok(())
    }

    fn check_select(&self, operation: &Operation<'_>) -> Check {
        let [condition_ty, chosen_ty, other_ty] = operation.inputs()?;
        let (condition, chosen) = (self.info(condition_ty), self.info(chosen_ty));
        self.expect("the second choice", other_ty, chosen_ty)?;
        ensure!(!chosen.is(Class::TOKEN_LIKE), "`select` cannot choose between tokens");
        ensure!(
            condition.scalar == TypeId::I1 && (!condition.is_vector() || condition.shape() == chosen.shape()),
            "the condition must be `i1`, or one for each lane, not {}",
            self.show(condition_ty)
        );
        self.expect("the result", operation.result, chosen_ty)
    }

    fn lane_type(&self, vector: TypeId, index: TypeId) -> Check<TypeId> {
        ensure!(self.info(vector).is_vector(), "the first operand must be a vector, not {}", self.show(vector));
        ensure!(self.info(index).is_scalar(Class::INT), "the lane must be an integer, not {}", self.show(index));
        Ok(self.info(vector).scalar)
    }

    fn check_shuffle(&self, operation: &Operation<'_>) -> Check {
        let [left, right, mask_ty] = operation.inputs()?;
        let (vector, mask, result) = (self.info(left), self.info(mask_ty), self.info(operation.result));
        ensure!(vector.is_vector(), "`shufflevector` works on vectors, not {}", self.show(left));
        self.expect("the second operand", right, left)?;
        ensure!(
            mask.is_vector() && mask.scalar == TypeId::I32 && mask.shape().1 == vector.shape().1,
            "the mask must be a vector of `i32`, scalable only if the operands are"
        );
        let selects = |&lane: &Value| match self.tables.as_const(lane) {
            Some(Const::Undef | Const::Poison) => true,
            _ => self.tables.as_u64(lane).is_some_and(|lane| lane < 2 * u64::from(vector.lanes)),
        };
        let valid = match self.tables.as_const(operation.operands[2]) {
            Some(Const::Zero | Const::Undef | Const::Poison) => true,
            Some(Const::Splat(lane)) => !mask.shape().1 && selects(&lane),
            Some(Const::Aggregate(lanes)) => lanes.iter().all(selects),
            _ => false,
        };
        ensure!(valid, "the mask must be a constant that selects lanes of the operands");
        ensure!(
            result.scalar == vector.scalar && result.shape() == mask.shape(),
            "these operands do not give {}",
            self.show(operation.result)
        );
        Ok(())
    }
}
