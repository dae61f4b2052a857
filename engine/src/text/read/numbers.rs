//! Integer and float literals.

use num_bigint::{BigInt, Sign};

use super::cursor::{Parsed, is_name_byte};
use super::memo::typed_key;
use super::parser::Parser;
use crate::limits::MAX_INT_BITS;
use crate::{Bits, Const, FloatKind, Type, TypeId, Value};

impl Parser<'_> {
    /// A literal that starts with a digit, a sign, `u0x` or `s0x`.
    #[inline]
    pub(super) fn numeric_constant(&mut self, ty: TypeId) -> Parsed<Value> {
        let negative = self.peek() == b'-';
        let digits = self.at + usize::from(negative);
        if let Some((magnitude, len @ ..19)) = self.digits_at(digits)
            && !is_name_byte(self.byte(digits + len))
        {
            let number = if negative { -(magnitude as i64) } else { magnitude as i64 };
            let known = self.out.memo.ints.get(typed_key(ty, number as u64)).map(Value);
            if known.is_some() || self.out.tables.int_width(ty).is_some() {
                self.advance(usize::from(negative) + len);
                return Ok(known.unwrap_or_else(|| self.small_int(ty, number)));
            }
        }
        self.other_number(ty)
    }

    #[inline]
    pub(super) fn small_int(&mut self, ty: TypeId, number: i64) -> Value {
        let key = typed_key(ty, number as u64);
        self.out.memo.ints.get(key).map(Value).unwrap_or_else(|| {
            let value = self.out.tables.int(ty, number);
            self.out.memo.ints.set(key, value.0);
            value
        })
    }

    fn other_number(&mut self, ty: TypeId) -> Parsed<Value> {
        match self.out.tables.ty(ty) {
            Type::Int(_) => {
                let number = self.big_integer()?;
                Ok(self.out.tables.big_int(ty, &number))
            }
            Type::Float(kind) => {
                let bytes = self.float_bits(kind)?.to_le_bytes();
                Ok(self.out.tables.intern_const(ty, Const::Float(Bits::from_le_bytes(&bytes))))
            }
            _ => Err(self.not_a_constant_of(self.cursor.at, ty)),
        }
    }

    pub(super) fn big_integer(&mut self) -> Parsed<BigInt> {
        self.expect_word("an integer", |word| match word {
            _ if word.len() > MAX_INT_BITS as usize / 3 || word.contains(&b'_') => None,
            [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16),
            // The highest bit set is the sign.
            [b's', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16)
                .map(|bits| if bits.sign() == Sign::NoSign { bits } else { &bits - (BigInt::from(1) << bits.bits()) }),
            _ => BigInt::parse_bytes(word, 10),
        })
    }

    fn float_bits(&mut self, kind: FloatKind) -> Parsed<u128> {
        let start = self.at;
        let rest = &self.source[start..];
        let text = &rest[..rest.iter().position(|&byte| !is_name_byte(byte) && byte != b'+').unwrap_or(rest.len())];
        let Some((written, bits)) = str::from_utf8(text).ok().and_then(float_literal) else {
            return Err(self.expected("a float with a decimal point, or its bits in hex"));
        };
        let converted = match (written, kind) {
            _ if written == kind => Some(bits),
            (FloatKind::Double, FloatKind::Float) => narrow(bits as u64, 8, 23),
            (FloatKind::Double, FloatKind::Half) => narrow(bits as u64, 5, 10),
            (FloatKind::Double, FloatKind::BFloat) => narrow(bits as u64, 8, 7),
            _ => None,
        };
        self.advance(text.len());
        converted.ok_or_else(|| self.fail_token(start, &format!("is not exactly a value of type '{kind}'")))
    }
}

/// The kind that a literal is written in, and its bits.
fn float_literal(text: &str) -> Option<(FloatKind, u128)> {
    let Some(hex) = text.strip_prefix("0x") else {
        let decimal =
            text.contains('.') && text.trim_start_matches(['+', '-']).starts_with(|char: char| char.is_ascii_digit());
        return text.parse::<f64>().ok().filter(|_| decimal).map(|value| (FloatKind::Double, value.to_bits().into()));
    };
    let kind = match hex.as_bytes().first()? {
        b'H' => FloatKind::Half,
        b'R' => FloatKind::BFloat,
        b'K' => FloatKind::X86Fp80,
        b'L' => FloatKind::Fp128,
        b'M' => FloatKind::PpcFp128,
        _ => FloatKind::Double,
    };
    let digits = &hex[usize::from(kind != FloatKind::Double)..];
    let part =
        |digits: &str| if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok().map(u128::from) };
    let bits = match kind {
        // The low half is written first.
        FloatKind::Fp128 | FloatKind::PpcFp128 => {
            let (low, high) = digits.split_at_checked(16).unwrap_or(("", digits));
            part(high)? << 64 | part(low)?
        }
        FloatKind::X86Fp80 => {
            let (high, low) = digits.split_at(digits.len().min(4));
            part(high)? << 64 | part(low)?
        }
        _ => part(digits).filter(|bits| bits >> kind.bits() == 0)?,
    };
    Some((kind, bits))
}

/// The bits of a double in a narrower format, if nothing is lost.
fn narrow(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u128> {
    let (sign, exponent, fraction) = (double >> 63, (double >> 52 & 0x7ff) as i64, double & ((1 << 52) - 1));
    let (top, dropped) = ((1 << exponent_bits) - 1, 52 - fraction_bits);
    let (exponent, significand, shift) = match exponent - 1023 + top / 2 {
        _ if exponent == 0x7ff => (top, fraction, dropped),
        _ if exponent == 0 && fraction == 0 => (0, 0, 0),
        biased if biased >= top || exponent == 0 => return None,
        biased @ 1.. => (biased, fraction, dropped),
        below_normal => (0, fraction | 1 << 52, dropped + (1 - below_normal) as u32),
    };
    let kept = significand.checked_shr(shift).filter(|kept| kept << shift == significand)?;
    Some(((sign << exponent_bits | exponent as u64) << fraction_bits | kept).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrowing_agrees_with_the_hardware_or_refuses() {
        let mut random = fastrand::Rng::with_seed(2);
        for bits in (0..5000).map(|_| random.u32(..) >> random.u32(..32)).filter(|&bits| !f32::from_bits(bits).is_nan())
        {
            let double = f64::from(f32::from_bits(bits)).to_bits();
            assert_eq!(narrow(double, 8, 23), Some(bits.into()));
            assert_eq!(narrow(double | 1, 8, 23), None);
        }
    }
}
