//! The programs of `examples/collector`, rewritten, compiled by LLVM and run under the collector there.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

#[path = "programs/toolchain.rs"]
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};

use ecsir::engine::text;
use ecsir::systems::pipeline::Pipeline;
use regex::Regex;
use toolchain::Toolchain;

/// Each program, with a pointer whose relocation it needs, and perhaps an interior pointer to give the wrong base.
const PROGRAMS: [(&str, &str, Option<&str>); 8] = [
    ("lists", "next", None),
    ("trees", "left", None),
    ("interior", "cursor", Some("chosen")),
    ("aggregates", "five.2", None),
    ("exceptions", "a", None),
    ("slots", "eight", None),
    ("variadic", "kept", None),
    ("polls", "counter", None),
];

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/collector").join(name)
}

fn source(program: &str) -> String {
    fs::read_to_string(example(&format!("{program}.ll"))).unwrap()
}

fn rewritten(source: &str) -> String {
    let mut module = text::read(source.as_bytes()).unwrap();
    let polls = if module.find_global(b"gc.safepoint_poll").is_some() { "place-safepoints," } else { "" };
    let passes = format!("{polls}rewrite-statepoints-for-gc,verify<safepoint-ir>");
    Pipeline::parse(&passes).unwrap().run(&mut module).unwrap();
    assert!(ecsir::engine::verify::module(&module).is_empty());
    text::write::to_string(&module)
}

/// The first relocation of `%value`: its line, then its name, its token, and the positions of its base and of itself.
fn relocation<'a>(module: &'a str, value: &str) -> (&'a str, [&'a str; 4]) {
    let name = regex::escape(value);
    let pattern = format!(r"(%{name}\.relocated\d*) = call .*\(token (%[\w.]+), i32 (\d+), i32 (\d+)\)");
    Regex::new(&pattern).unwrap().captures(module).unwrap_or_else(|| panic!("%{value} is not relocated")).extract()
}

fn without_relocation(module: &str, value: &str) -> String {
    let (line, [name, token, _, position]) = relocation(module, value);
    let before = &module[..module.find(line).unwrap()];
    let statepoint = before[before.rfind(&format!("{token} = ")).unwrap()..].lines().next().unwrap();
    let live = statepoint.split_once("\"gc-live\"(").unwrap().1.split_once(") ]").unwrap().0;
    let stale = live.split(", ").nth(position.parse().unwrap()).unwrap();
    module.replacen(line, &format!("{name} = freeze {stale}"), 1)
}

fn with_wrong_base(module: &str, value: &str) -> String {
    let (line, [_, _, base, own]) = relocation(module, value);
    assert_ne!(base, own, "%{value} is its own base");
    module.replacen(line, &line.replace(&format!("i32 {base}, "), &format!("i32 {own}, ")), 1)
}

#[test]
#[ignore = "needs LLVM 22"]
fn programs_print_the_right_answers_only_with_the_right_relocations() {
    let toolchain = Toolchain::new();
    for (program, needed, interior) in PROGRAMS {
        let source = source(program);
        let (module, expected) = (rewritten(&source), source.lines().find_map(|line| line.strip_prefix("; PRINTS: ")));
        for level in ["-O0", "-O2"] {
            assert_eq!(toolchain.run(&module, None, level).as_deref(), Some(expected.unwrap()), "{program} at {level}");
        }
        let broken = [Some(without_relocation(&module, needed)), interior.map(|value| with_wrong_base(&module, value))];
        for broken in broken.into_iter().flatten() {
            assert_ne!(
                toolchain.run(&broken, None, "-O2").as_deref(),
                expected,
                "{program} works although it is broken"
            );
        }
    }
}

#[test]
fn the_checker_names_a_relocation_that_was_removed() {
    for (program, needed, _) in PROGRAMS {
        let mut module = text::read(without_relocation(&rewritten(&source(program)), needed).as_bytes()).unwrap();
        let error = Pipeline::parse("verify<safepoint-ir>").unwrap().run(&mut module).unwrap_err();
        assert!(error.message.contains(&format!("%{needed}.relocated")), "{program}: {}", error.message);
    }
}
