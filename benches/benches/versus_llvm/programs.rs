//! Real programs compiled to IR: SQLite and Lua by clang, and a regular-expression engine by rustc. All come from
//! crates.io.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::{Captures, Regex};

use crate::Result;
use crate::inputs::listing;
use crate::tools::{CLANG, OPT, cargo, made_once, output};

const MANIFEST: &str = r#"
[package]
name = "inputs"
edition = "2024"

[workspace]

[dependencies]
libsqlite3-sys = { version = "=0.30.1", optional = true }
lua-src = { version = "=547.0.0", optional = true }
regex-automata = "=0.4.9"
"#;

/// At -O0 clang marks every function `optnone`, and no pass would touch it.
const PLAIN: [&str; 3] = ["-O0", "-Xclang", "-disable-O0-optnone"];
/// What the optimiser is given: nothing is `noinline`, and there are lifetime markers and TBAA.
const BEFORE_PASSES: [&str; 3] = ["-O1", "-Xclang", "-disable-llvm-passes"];

/// Builds in `package` what is not there yet, and gives the folder of the inputs.
pub fn build(package: &Path) -> Result<PathBuf> {
    let folder = package.join("inputs");
    fs::create_dir_all(&folder)?;
    fs::create_dir_all(package.join("src"))?;
    fs::write(package.join("src/lib.rs"), "")?;
    fs::write(package.join("Cargo.toml"), MANIFEST)?;
    let make = |name: &str, make: &dyn Fn(&Path) -> Result<()>| {
        made_once(folder.join(name), |out| {
            eprintln!("building {name}");
            make(out)
        })
    };
    let sqlite = || Result::Ok(source_of(package, "libsqlite3-sys")?.join("sqlite3/sqlite3.c"));
    make("sqlite-O0.ll", &|out| compile(&sqlite()?, PLAIN, "-g0", out))?;
    make("sqlite-O0-g.ll", &|out| compile(&sqlite()?, PLAIN, "-g", out))?;
    let ssa = make("sqlite-ssa.ll", &|out| {
        compile(&sqlite()?, BEFORE_PASSES, "-g0", out)?;
        output(Command::new(OPT).args(["-passes=mem2reg", "-S", "-o"]).args([out, out])).map(drop)
    })?;
    make("sqlite-gc.ll", &|out| {
        manage_pointers(&ssa, out)?;
        // This renames the intrinsics after their new types.
        output(Command::new(OPT).args(["-S", "-o"]).args([out, out])).map(drop)
    })?;
    make("lua", &|out| lua(&source_of(package, "lua-src")?.join("lua-5.4.7"), out))?;
    make("rust-regex-g.ll", &|out| regex(package, out))?;
    Ok(folder)
}

/// Where cargo has unpacked a dependency.
fn source_of(package: &Path, name: &str) -> Result<PathBuf> {
    let metadata = output(cargo(package).args(["metadata", "--all-features", "--format-version=1"]))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let found = metadata["packages"].as_array().into_iter().flatten().find(|found| found["name"] == name);
    let folder = found.and_then(|found| Path::new(found["manifest_path"].as_str()?).parent());
    Ok(folder.ok_or_else(|| format!("cargo fetched no {name}"))?.into())
}

fn compile(source: &Path, level: [&str; 3], debug: &str, out: &Path) -> Result<()> {
    let mut clang = Command::new(CLANG);
    output(clang.args(["-w", "-S", "-emit-llvm", debug]).args(level).arg(source).arg("-o").arg(out)).map(drop)
}

fn lua(sources: &Path, out: &Path) -> Result<()> {
    fs::create_dir_all(out)?;
    let units = listing(sources)?.into_iter().filter(|path| path.extension().is_some_and(|end| end == "c"));
    units.into_iter().try_for_each(|unit| {
        compile(&unit, BEFORE_PASSES, "-g", &out.join(unit.file_name().unwrap_or_default()).with_extension("ll"))
    })
}

fn regex(package: &Path, out: &Path) -> Result<()> {
    let emit = format!("--emit=llvm-ir={}", out.display());
    let build = ["rustc", "-p", "regex-automata", "--target-dir", "target", "--", "-Ccodegen-units=1", &emit];
    output(cargo(package).args(build))?;
    // Cargo must not take the crate for built when its IR is next wanted.
    Ok(fs::remove_dir_all(package.join("target"))?)
}

/// Makes a C module look like that of a collected language: all memory is the heap, and every pointer is managed. Its
/// control flow is real, but it does not run.
fn manage_pointers(source: &Path, out: &Path) -> Result<()> {
    let edits = [
        (r#"^(target datalayout = "[^"]*)"#, "${1}-P1-G1"),
        (r"^.*@llvm\.lifetime\..*", ""),
        (r"^(@\S+ = [a-z_ ]*?)(global|constant) ", "${1}addrspace(1) $2 "),
        (r"^(define .*)\{$", r#"$1 gc "statepoint-example" {"#),
        (r"= alloca .*", "= call ptr @heap.allocate()"),
        // A statepoint can wrap neither assembly nor a variadic call with a result.
        (r"^( .* asm .*\)) #\d+", r#"$1 "gc-leaf-function""#),
        (r"^( .*= call .*\.\.\.\) .*\))[^)]*$", r#"$1 "gc-leaf-function""#),
    ];
    let edits = edits.map(|(pattern, replacement)| (Regex::new(pattern).expect("it is valid"), replacement));
    let word = Regex::new(r#""[^"]*"|[%@!]?[a-zA-Z0-9_.]+"#)?;
    let manage =
        |found: &Captures<'_>| if &found[0] == "ptr" { "ptr addrspace(1)".into() } else { found[0].to_owned() };
    let mut out = BufWriter::new(File::create(out)?);
    for line in BufReader::new(File::open(source)?).lines().chain([Ok("declare ptr @heap.allocate()".into())]) {
        let line = edits.iter().fold(line?, |line, (pattern, replacement)| pattern.replace(&line, *replacement).into());
        writeln!(out, "{}", word.replace_all(&line, manage))?;
    }
    Ok(out.flush()?)
}
