//! Real programs compiled to IR: SQLite by clang, and a regular-expression engine by rustc. Both come from crates.io.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, cargo, output};

const MANIFEST: &str = r#"
[package]
name = "inputs"
edition = "2024"

[workspace]

[dependencies]
libsqlite3-sys = { version = "=0.30.1", optional = true }
regex-automata = "=0.4.9"
"#;

/// The inputs, built in `folder` unless they are there already.
pub fn build(folder: &Path) -> Result<Vec<PathBuf>> {
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("src/lib.rs"), "")?;
    fs::write(folder.join("Cargo.toml"), MANIFEST)?;
    Ok(vec![
        made_once(folder.join("sqlite-O0.ll"), |out| sqlite(folder, "-g0", out))?,
        made_once(folder.join("sqlite-O0-g.ll"), |out| sqlite(folder, "-g", out))?,
        made_once(folder.join("rust-regex-g.ll"), |out| regex(folder, out))?,
    ])
}

/// `make` writes under another name, so that an interrupted build leaves no half of a file.
fn made_once(path: PathBuf, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if !path.exists() {
        eprintln!("building {}", path.display());
        let partial = path.with_extension("partial");
        make(&partial)?;
        fs::rename(partial, &path)?;
    }
    Ok(path)
}

fn sqlite(package: &Path, debug_flag: &str, out: &Path) -> Result<()> {
    let metadata = output(cargo(package).args(["metadata", "--all-features", "--format-version=1"]))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let bindings =
        metadata["packages"].as_array().into_iter().flatten().find(|found| found["name"] == "libsqlite3-sys");
    let manifest = bindings.and_then(|found| found["manifest_path"].as_str()).ok_or("cargo fetched no SQLite")?;
    let source = Path::new(manifest).with_file_name("sqlite3/sqlite3.c");
    // At -O0 clang marks every function `optnone`, and no pass would touch it.
    let flags = ["-w", "-S", "-emit-llvm", "-O0", "-Xclang", "-disable-O0-optnone", debug_flag];
    output(Command::new("clang-22").args(flags).arg(source).arg("-o").arg(out)).map(drop)
}

fn regex(package: &Path, out: &Path) -> Result<()> {
    let emit = format!("--emit=llvm-ir={}", out.display());
    let build = ["rustc", "-p", "regex-automata", "--target-dir", "target", "--", "-Ccodegen-units=1", &emit];
    output(cargo(package).args(build))?;
    // Cargo must not take the crate for built when its IR is next wanted.
    Ok(fs::remove_dir_all(package.join("target"))?)
}
