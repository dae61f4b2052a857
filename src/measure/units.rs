//! Figures as text, to three digits.

/// A time to three digits, as in `12.3 ms`.
pub fn time_text(seconds: f64) -> String {
    match seconds {
        ..0.000_999_5 => format!("{} µs", three_digits(seconds * 1e6)),
        ..0.999_5 => format!("{} ms", three_digits(seconds * 1e3)),
        _ => format!("{} s", three_digits(seconds)),
    }
}

/// A size in millions of bytes, as in `68.4 MB`.
pub fn size_text(bytes: u64) -> String {
    match bytes {
        ..999_500 => format!("{} kB", three_digits(bytes as f64 / 1e3)),
        _ => format!("{} MB", three_digits(bytes as f64 / 1e6)),
    }
}

/// A positive number with as many decimals as make three digits.
pub fn three_digits(number: f64) -> String {
    let decimals = usize::from(number < 99.95) + usize::from(number < 9.995);
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_up_moves_to_the_next_unit() {
        assert_eq!(
            [0.000_012_34, 0.000_999_7, 0.099_97, 0.999_7].map(time_text),
            ["12.3 µs", "1.00 ms", "100 ms", "1.00 s"]
        );
    }
}
