//! Float constants.

use num_bigint::BigUint;

use super::buffer::Buffer;
use crate::vocab::FloatKind;

const FRACTION_BITS: u32 = 52;
/// How many significant digits the decimal form has.
const DIGITS: u32 = 6;

impl Buffer {
    /// A float of this kind with these bits.
    pub(super) fn float(&mut self, kind: FloatKind, bits: u128) {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        let (prefix, parts) = match kind {
            FloatKind::Float => return self.double(widen(low as u32)),
            FloatKind::Double => return self.double(low),
            FloatKind::Half => ("0xH", [(low, 4), (0, 0)]),
            FloatKind::BFloat => ("0xR", [(low, 4), (0, 0)]),
            FloatKind::X86Fp80 => ("0xK", [(high, 4), (low, 16)]),
            FloatKind::Fp128 => ("0xL", [(low, 16), (high, 16)]),
            FloatKind::PpcFp128 => ("0xM", [(low, 16), (high, 16)]),
        };
        self.str(prefix);
        parts.into_iter().for_each(|(part, digits)| self.hex(part, digits));
    }

    /// In decimal if that reads back as the same number, and otherwise as its bits.
    fn double(&mut self, bits: u64) {
        let (value, start) = (f64::from_bits(bits), self.len());
        if value.is_finite() {
            let (digits, exponent) = if value == 0.0 { (0, 0) } else { leading_digits(bits) };
            self.str(if value.is_sign_negative() { "-" } else { "" });
            let digit = |place: u32| b'0' + (digits / 10u64.pow(place) % 10) as u8;
            self.bytes(&[digit(DIGITS - 1), b'.']);
            self.0.extend((0..DIGITS - 1).rev().map(digit));
            self.str(if exponent < 0 { "0e-" } else { "0e+" });
            self.str(if exponent.abs() < 10 { "0" } else { "" });
            self.unsigned(exponent.unsigned_abs().into());
            if str::from_utf8(&self.0[start..]).is_ok_and(|text| text.parse() == Ok(value)) {
                return;
            }
            self.0.truncate(start);
        }
        self.str("0x");
        self.hex(bits, bits.ilog2() / 4 + 1);
    }
}

/// The bits of the `double` that equals a `float`. The processor's conversion would make a signalling NaN quiet.
fn widen(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    (u64::from(bits >> 31) << 63) | (0x7ff << FRACTION_BITS) | (u64::from(bits & 0x7f_ffff) << (FRACTION_BITS - 23))
}

/// The first six digits of a finite number other than zero, and the power of ten of the first.
///
/// These are LLVM's digits, which are not always the nearest: it cuts the exact decimal to about twenty bits before it
/// rounds. So 0.7 gives 699999, does not read back, and is printed in hexadecimal.
fn leading_digits(bits: u64) -> (u64, i32) {
    let (biased, fraction) = ((bits >> FRACTION_BITS) as i32 & 0x7ff, bits & ((1 << FRACTION_BITS) - 1));
    let mantissa = fraction | (u64::from(biased != 0) << FRACTION_BITS);
    let twos = biased.max(1) - 1075 + mantissa.trailing_zeros() as i32;
    let odd = BigUint::from(mantissa >> mantissa.trailing_zeros());
    let exact = if twos >= 0 { odd << twos } else { odd * BigUint::from(5u8).pow(twos.unsigned_abs()) };
    // 59/196 is a little under the number of decimal digits in a bit.
    let cut = (exact.bits().saturating_sub(20) * 59 / 196) as u32;
    let kept = (exact / BigUint::from(10u8).pow(cut)).iter_u64_digits().next().unwrap_or(1);
    let exponent = twos.min(0) + (cut + kept.ilog10()) as i32;
    let rounded = (kept * 10u64.pow(DIGITS) / 10u64.pow(kept.ilog10()) + 5) / 10;
    if rounded == 10u64.pow(DIGITS) { (rounded / 10, exponent + 1) } else { (rounded, exponent) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(kind: FloatKind, bits: impl Into<u128>) -> String {
        let mut buffer = Buffer::default();
        buffer.float(kind, bits.into());
        String::from_utf8(buffer.0).unwrap()
    }

    #[test]
    fn doubles_are_decimal_only_where_llvm_makes_them_so() {
        for (value, text) in [
            (-0.0, "-0.000000e+00"),
            (1.0, "1.000000e+00"),
            (0.3, "3.000000e-01"),
            (0.7, "0x3FE6666666666666"),
            (1e100, "1.000000e+100"),
            (1234567.0, "0x4132D68700000000"),
            (5e-324, "4.940660e-324"),
            (f64::MIN_POSITIVE, "0x10000000000000"),
            (f64::INFINITY, "0x7FF0000000000000"),
        ] {
            assert_eq!(printed(FloatKind::Double, value.to_bits()), text);
        }
    }

    #[test]
    fn a_signalling_nan_stays_signalling() {
        assert_eq!(printed(FloatKind::Float, 0xff80_0001u32), "0xFFF0000020000000");
    }
}
