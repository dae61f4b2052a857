//! The parts that targets have added to their data layouts. LLVM adds them to old bitcode, though not to old text, and
//! its back ends refuse a module without them.

const MIXED_POINTERS: [&str; 3] = ["p270:32:32", "p271:32:32", "p272:64:64"];
const WIDE_INTS: &str = "i128:128";

pub(super) fn upgraded(layout: &str, triple: &str) -> String {
    let mut parts: Vec<&str> = layout.split('-').collect();
    let is = |architectures: &[&str]| !layout.is_empty() && architectures.iter().any(|name| triple.starts_with(name));
    let (is_x86_32, is_aarch64) = (is(&["i386", "i486", "i586", "i686"]), is(&["aarch64", "arm64"]));
    let is_x86 = is_x86_32 || is(&["x86_64", "amd64"]);
    let position = |parts: &[&str], part: &str| parts.iter().position(|own| *own == part);

    if is_aarch64 && !parts.contains(&"Fn32") {
        parts.push("Fn32");
    }
    if (is_x86 || is_aarch64) && !parts.contains(&MIXED_POINTERS[0]) && parts.len() > 2 && parts[1].starts_with("m:") {
        let place = if parts[2] == "p:32:32" && parts.len() > 3 { 3 } else { 2 };
        parts.splice(place..place, MIXED_POINTERS);
    }
    let is_gpu =
        ["amdgcn", "r600", "spir-", "spir64", "spirv32", "spirv64"].iter().any(|name| triple.starts_with(name));
    if is_gpu && !parts.iter().any(|part| part.starts_with('G')) {
        parts.retain(|part| !part.is_empty());
        parts.push("G1");
    }
    let is_leading = |part: &&str| part.starts_with(['m', 'p', 'i']);
    let wide_ints = if is_x86 && parts[0] == "e" && !triple.contains("iamcu") {
        Some(1 + parts[1..].iter().copied().take_while(is_leading).count())
            .filter(|&end| !parts[end..].iter().any(is_leading))
    } else if is(&["sparc", "powerpc64", "ppc64", "wasm"]) || (is(&["mips64"]) && !parts.contains(&"m:m")) {
        position(&parts, "i64:64").map(|place| place + 1)
    } else {
        None
    };
    if let Some(place) = wide_ints.filter(|_| !parts.contains(&WIDE_INTS)) {
        parts.insert(place, WIDE_INTS);
    }
    let is_msvc = triple.contains("msvc") || triple.ends_with("-win32") || triple.ends_with("-windows");
    for (applies, old, new) in
        [(is_x86_32 && is_msvc, "f80:32", "f80:128"), (is(&["riscv64", "loongarch64"]), "n64", "n32:64")]
    {
        position(&parts, old).filter(|_| applies).into_iter().for_each(|place| parts[place] = new);
    }
    parts.join("-")
}
