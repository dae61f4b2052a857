//! The programs that are run, and running one for what it makes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

pub const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub const CLANG: &str = "clang-22";
pub const EXTRACT: &str = "llvm-extract-22";
pub const LINK: &str = "llvm-link-22";
pub const OPT: &str = "opt-22";

pub fn build_ecsir() -> Result<PathBuf> {
    let build = ["build", "--release", "--package=ecsir", "--message-format=json"];
    let messages = output(cargo(Path::new(WORKSPACE)).args(build))?;
    let executable =
        |line: &str| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into());
    Ok(messages.lines().find_map(executable).ok_or("cargo built no executable")?)
}

pub fn cargo(package: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(package);
    command
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let done = command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if done.status.success() { Ok(String::from_utf8(done.stdout)?) } else { Err(format!("{name} failed").into()) }
}

/// `path`, which is made unless it is there. `make` writes under another name, so an interruption leaves no half.
pub fn made_once(path: PathBuf, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if !path.exists() {
        // The ending stays, because it picks the format. Inputs are never hidden files.
        let partial = path.with_file_name(format!(".{}", path.file_name().unwrap_or_default().display()));
        make(&partial)?;
        std::fs::rename(partial, &path)?;
    }
    Ok(path)
}
