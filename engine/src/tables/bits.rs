//! The bit pattern of an integer or float constant.

use num_bigint::{BigInt, BigUint};

/// Bits, zero-extended. A pattern that fits 64 bits is always `Small`, whatever its type's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bits<'a> {
    Small(u64),
    /// More than eight bytes, lowest first, the last of them not zero.
    Wide(&'a [u8]),
}

impl<'a> Bits<'a> {
    /// From any number of bytes, lowest first.
    pub fn from_le_bytes(bytes: &'a [u8]) -> Self {
        let used = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        if used.len() > 8 {
            return Self::Wide(used);
        }
        Self::Small(used.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    #[inline]
    pub fn to_u64(self) -> Option<u64> {
        match self {
            Self::Small(bits) => Some(bits),
            Self::Wide(_) => None,
        }
    }

    /// The lowest 128 bits.
    pub fn low_u128(self) -> u128 {
        match self {
            Self::Small(bits) => bits.into(),
            Self::Wide(bytes) => bytes.iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)),
        }
    }

    /// As a signed number of `width` bits, if that fits.
    #[inline]
    pub fn to_i64(self, width: u32) -> Option<i64> {
        match self {
            Self::Small(bits) if (1..=64).contains(&width) => Some((bits << (64 - width)) as i64 >> (64 - width)),
            _ => self.to_signed(width).try_into().ok(),
        }
    }

    pub fn to_unsigned(self) -> BigUint {
        match self {
            Self::Small(bits) => bits.into(),
            Self::Wide(bytes) => BigUint::from_bytes_le(bytes),
        }
    }

    /// As a signed number of `width` bits.
    pub fn to_signed(self, width: u32) -> BigInt {
        let value = BigInt::from(self.to_unsigned());
        if width > 0 && value.bit(u64::from(width) - 1) { value - (BigInt::from(1) << width) } else { value }
    }
}
