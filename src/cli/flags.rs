//! LLVM's spelling of flags.

use std::ffi::OsString;

/// Gives `-passes=dce` and the like the second dash that clap wants, and takes it from `--S` and `--o`.
pub fn with_two_dashes(words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut only_operands = false;
    let respell = |word: OsString| {
        only_operands |= word == "--";
        let bytes = word.as_encoded_bytes();
        let name = bytes.split(|&byte| byte == b'=').next().unwrap_or_default();
        match name {
            _ if only_operands => word,
            // As `diff` takes it. Any other short flag with its value attached could be a long one.
            [b'-', b'U', b'0'..=b'9', ..] => word,
            [b'-', first, _, ..] if first.is_ascii_alphabetic() => [OsString::from("-"), word].into_iter().collect(),
            [b'-', b'-', _] => word.to_str().map_or(word.clone(), |flag| flag[1..].into()),
            _ => word,
        }
    };
    words.into_iter().map(respell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_flags_get_two_dashes_and_short_ones_one() {
        let respelt =
            with_two_dashes("opt -passes=a --stats -S --S -U0 -o=x -o - -- -file".split(' ').map(OsString::from));
        assert_eq!(respelt.join(" ".as_ref()), "opt --passes=a --stats -S -S -U0 -o=x -o - -- -file");
    }
}
