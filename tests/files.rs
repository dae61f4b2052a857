//! File tests: each `.ll` file under `tests/files` is read, verified, transformed, verified again and printed.
//!
//! - A comment such as `; passes: mem2reg,dce` names the passes. Without one, none run.
//! - The result must equal the `.out` file beside it. Without one, it must equal the input after its opening comments.
//! - A file whose name starts with `fail_` must give an error, and its `.out` holds the message. No other file may.
//! - `BLESS=1 cargo test --test files` rewrites the `.out` files, but never accepts an outcome that the name denies.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use ecsir::Input;
use ecsir::engine::text;
use ecsir::systems::pipeline::Pipeline;
use rayon::prelude::*;
use similar::TextDiff;

struct Case {
    /// Relative to the package, so that messages are the same in every checkout.
    path: PathBuf,
    source: String,
}

impl Case {
    fn passes(&self) -> Option<&str> {
        self.source.lines().find_map(|line| line.strip_prefix("; passes:")).map(str::trim)
    }

    fn must_fail(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"fail_"))
    }

    /// The printed module, or the error.
    fn run(&self) -> Result<String, String> {
        let pipeline = self.passes().map_or_else(Pipeline::default, |passes| Pipeline::parse(passes).unwrap());
        let rendered = |error: ecsir::Error| format!("{}\n", error.render(false).trim_end());
        let input = Input::open(&self.path).map_err(rendered)?;
        let mut module = input.stage(0).map_err(rendered)?.module;
        input.verify(&module).map_err(rendered)?;
        pipeline.run(&mut module).map_err(|error| format!("{error}\n"))?;
        if let Err(error) = input.verify(&module) {
            panic!("the passes of {} left an invalid module\n{error}", self.path.display());
        }
        Ok(text::write::to_string(&module))
    }

    fn check(&self) -> Result<(), String> {
        let result = match (self.run(), self.must_fail()) {
            (Ok(text), false) | (Err(text), true) => text,
            (Ok(_), true) => return Err("succeeds, though its name starts with fail_".into()),
            (Err(error), false) => return Err(format!("fails, though its name does not start with fail_\n{error}")),
        };
        let (out, unchanged) = (self.path.with_extension("out"), without_opening(&self.source));
        if env::var_os("BLESS").is_some_and(|value| value != "0") {
            if without_opening(&result) != unchanged {
                fs::write(&out, &result).unwrap();
            } else if out.exists() {
                fs::remove_file(&out).unwrap();
            }
        }
        match fs::read_to_string(&out) {
            Ok(expected) => same(&expected, &result),
            Err(_) => same(unchanged, without_opening(&result)),
        }
    }

    /// Without passes, LLVM must print the same text or refuse the same file. With them, it must accept the result.
    fn check_against_llvm(&self) -> Result<(), String> {
        match (self.run(), self.passes()) {
            (Ok(ours), None) => same(without_opening(&llvm(&self.path)?), without_opening(&ours)),
            (Err(_), None) if llvm(&self.path).is_ok() => Err("LLVM accepts it".into()),
            (Err(_), _) => Ok(()),
            (Ok(ours), Some(_)) => {
                let file = tempfile::NamedTempFile::new().unwrap();
                fs::write(&file, ours).unwrap();
                llvm(file.path()).map(drop)
            }
        }
    }
}

/// `text` after the comments, blank lines and file name that open it.
fn without_opening(text: &str) -> &str {
    let is_opening = |line: &&str| {
        (line.starts_with(';') && !line.starts_with("; Function Attrs:"))
            || line.starts_with("source_filename")
            || line.trim().is_empty()
    };
    &text[text.split_inclusive('\n').take_while(is_opening).map(str::len).sum()..]
}

fn same(expected: &str, result: &str) -> Result<(), String> {
    if expected == result { Ok(()) } else { Err(TextDiff::from_lines(expected, result).unified_diff().to_string()) }
}

/// What LLVM prints for a file, unless it has anything to say against it.
fn llvm(path: &Path) -> Result<String, String> {
    let done = Command::new("opt-22").arg("-S").arg(path).output().expect("opt-22 is installed");
    match done.status.success() && done.stderr.is_empty() {
        true => Ok(String::from_utf8_lossy(&done.stdout).into()),
        false => Err(format!("LLVM refuses it\n{}", String::from_utf8_lossy(&done.stderr))),
    }
}

fn cases(folder: &Path) -> Vec<Case> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let within = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => cases(&path),
        Some(end) if end == "ll" => vec![Case { source: fs::read_to_string(&path).unwrap(), path }],
        _ => {
            assert!(path.with_extension("ll").exists(), "{} belongs to no test", path.display());
            Vec::new()
        }
    };
    paths.into_iter().flat_map(within).collect()
}

fn check_all(check: fn(&Case) -> Result<(), String>, advice: &str) {
    let cases = cases(Path::new("tests/files"));
    assert!(!cases.is_empty());
    let failure = |case: &Case| check(case).err().map(|fault| format!("{}\n{fault}", case.path.display()));
    let failures: Vec<String> = cases.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{}\n{} of {} files {advice}", failures.join("\n"), failures.len(), cases.len());
}

#[test]
fn files_give_the_expected_output() {
    check_all(Case::check, "failed; if the new output is right, run `BLESS=1 cargo test --test files`");
}

#[test]
#[ignore = "needs LLVM 22"]
fn files_agree_with_llvm() {
    check_all(Case::check_against_llvm, "disagree with LLVM");
}
