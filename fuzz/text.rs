//! The text reader.
#![no_main]

use fastrand::Rng;

libfuzzer_sys::fuzz_target!(init: ecsir_fuzz::use_one_thread(), |file: &[u8]| {
    ecsir_fuzz::readers::text(file);
});

// A changed byte is nearly always a syntax error, so most mutants change a whole word or line.
libfuzzer_sys::fuzz_mutator!(|file: &mut [u8], len: usize, max_len: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let mutant = match random.u8(..8) {
        0 => None,
        1 | 2 => with_line_moved(&file[..len], &mut random),
        _ => with_word_changed(&file[..len], &mut random),
    };
    match mutant.filter(|mutant| mutant.len() <= max_len) {
        Some(mutant) => {
            file[..mutant.len()].copy_from_slice(&mutant);
            mutant.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(file, len, max_len),
    }
});

const NUMBERS: &str = "0 1 2 -1 64 255 65536 268435455 2147483648 4294967295 4294967296 9223372036854775808";
const VALUES: &str = "undef poison null zeroinitializer none";
const TYPES: &str = "i1 i8 i32 i64 i128 double ptr token {} label metadata";

/// Removes, repeats or moves a line.
fn with_line_moved(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let from = random.choice(0..lines.len())?;
    let line = if random.bool() { lines.remove(from) } else { lines[from] };
    if random.bool() {
        lines.insert(random.usize(..=lines.len()), line);
    }
    Some(lines.concat())
}

/// Swaps a word, in one place or in all, for one that may well stand there too.
fn with_word_changed(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%@!#._-".contains(byte);
    let mut tokens: Vec<_> = text.chunk_by(|one, next| is_in_word(one) && is_in_word(next)).collect();
    let words: Vec<_> = (0..tokens.len()).filter(|&at| is_in_word(&tokens[at][0])).collect();
    let place = *random.choice(&words)?;
    let old = tokens[place];
    let stock = match old {
        [b'-' | b'0'..=b'9', ..] => NUMBERS,
        [b'%' | b'@' | b'!', ..] if random.u8(..4) == 0 => VALUES,
        _ if TYPES.split(' ').any(|ty| ty.as_bytes() == old) => TYPES,
        _ => "",
    };
    let is_alike = |word: &&[u8]| word[0] == old[0] || (word[0].is_ascii_lowercase() && old[0].is_ascii_lowercase());
    let choices: Vec<_> = match stock {
        "" => words.iter().map(|&at| tokens[at]).filter(is_alike).chain([&b""[..]]).collect(),
        _ => stock.split(' ').map(str::as_bytes).collect(),
    };
    let new = random.choice(choices)?;
    if random.u8(..4) == 0 {
        tokens.iter_mut().filter(|token| **token == old).for_each(|token| *token = new);
    }
    tokens[place] = new;
    Some(tokens.concat())
}
