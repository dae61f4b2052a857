//! Rust and C++ symbol names as their authors wrote them.

use cpp_demangle::{DemangleOptions, Symbol};

/// The source-level name of a Rust symbol (legacy or v0, without its hash) or an Itanium C++ symbol.
pub fn demangle(symbol: &[u8]) -> Option<String> {
    demangle_with(symbol, &DemangleOptions::new())
}

/// The demangled name, or else the symbol itself. Control characters are escaped, so a terminal can show it.
pub fn readable(symbol: &[u8]) -> String {
    printable(demangle(symbol).as_deref().map_or(symbol, str::as_bytes))
}

/// The name that all copies of a generic or template share: no type arguments, parameters or return type.
pub fn generic_name(symbol: &[u8]) -> Option<String> {
    let options = DemangleOptions::new().no_params().no_return_type();
    demangle_with(symbol, &options).map(|name| without_type_arguments(&name))
}

/// `text` with control characters, direction overrides and invalid UTF-8 written as `\XX`, as IR writes them.
pub fn printable(text: &[u8]) -> String {
    let mut out = String::with_capacity(text.len());
    let escape = |out: &mut String, bytes: &[u8]| out.extend(bytes.iter().map(|byte| format!("\\{byte:02X}")));
    for run in text.utf8_chunks() {
        for letter in run.valid().chars() {
            if letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                escape(&mut out, letter.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                out.push(letter);
            }
        }
        escape(&mut out, run.invalid());
    }
    out
}

fn demangle_with(symbol: &[u8], options: &DemangleOptions) -> Option<String> {
    // A leading \01 tells LLVM not to decorate the name.
    let symbol = str::from_utf8(symbol.strip_prefix(b"\x01").unwrap_or(symbol)).ok()?;
    let bare = symbol.strip_prefix("__").or_else(|| symbol.strip_prefix('_'))?;
    if bare.starts_with('R') || (bare.starts_with("ZN") && bare.contains("17h")) {
        let rust = rustc_demangle::try_demangle(symbol);
        if let Ok(name) = rust {
            return Some(format!("{name:#}"));
        }
    }
    bare.starts_with('Z').then(|| Symbol::new(symbol).ok()?.demangle_with_options(options).ok())?
}

/// Drops each `<...>` that follows a name. Rust's `<T as Trait>` and C++'s `operator<<` stay.
fn without_type_arguments(name: &str) -> String {
    let mut out = String::with_capacity(name.len());
    let (mut depth, mut previous) = (0_usize, ' ');
    let mut letters = name.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        if name[..at].ends_with("operator") && matches!(letter, '<' | '>' | '-') {
            let mut operator = String::from(letter);
            while let Some((_, more)) = letters.next_if(|&(_, next)| next == letter || matches!(next, '=' | '>')) {
                operator.push(more);
            }
            if depth == 0 {
                out.push_str(&operator);
            }
            previous = '_';
            continue;
        }
        let follows_name = previous.is_alphanumeric() || matches!(previous, '_' | ':' | ']' | ')' | '=');
        match letter {
            '<' if depth > 0 || (follows_name && !name[at..].starts_with("<impl ")) => {
                if depth == 0 && out.ends_with("::") {
                    out.truncate(out.len() - 2);
                }
                depth += 1;
            }
            '>' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth == 0 => out.push(letter),
            _ => {}
        }
        previous = letter;
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_both_languages_are_demangled_and_others_left() {
        assert_eq!(readable(b"_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
        assert_eq!(readable(b"_RNvCs1234_5hello4main"), "hello::main");
        assert_eq!(readable(b"_ZN2ns3addEii"), "ns::add(int, int)");
        assert_eq!(readable(b"i"), "i");
        assert_eq!(readable(b"a\x1b[31m\xff"), "a\\1B[31m\\FF");
    }

    #[test]
    fn copies_of_a_generic_share_a_name() {
        assert_eq!(generic_name(b"_Z3maxIiET_S0_S0_").as_deref(), Some("max"));
        for (copy, generic) in [
            ("core::ptr::drop_in_place<alloc::vec::Vec<fn() -> u8>>", "core::ptr::drop_in_place"),
            ("core::mem::swap::<u8>", "core::mem::swap"),
            ("<alloc::vec::Vec<u8> as core::ops::Drop>::drop", "<alloc::vec::Vec as core::ops::Drop>::drop"),
            ("core::slice::<impl [T]>::iter", "core::slice::<impl [T]>::iter"),
            ("std::basic_ostream<char>::operator<<", "std::basic_ostream::operator<<"),
        ] {
            assert_eq!(without_type_arguments(copy), generic);
        }
    }
}
