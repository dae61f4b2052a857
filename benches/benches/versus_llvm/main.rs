//! Whole runs of `ecsir opt` beside `opt-22`, each reading, verifying, transforming and writing the same text.
//!
//! `cargo bench --bench versus_llvm -- [-passes=LIST] [FILE...]`

mod inputs;
mod measure;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use measure::Cost;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const MEGABYTE: f64 = 1e6;

fn main() -> ExitCode {
    match compare() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare() -> Result<()> {
    let (mut passes, mut files) = ("-passes=mem2reg".to_owned(), Vec::new());
    // Cargo starts a benchmark in its package; the shell still says where the user is.
    let origin = env::var_os("PWD").map_or_else(|| WORKSPACE.into(), PathBuf::from);
    for argument in env::args().skip(1).filter(|argument| argument != "--bench") {
        match argument {
            _ if argument.starts_with("-passes=") => passes = argument,
            _ if argument.starts_with('-') => return Err("the arguments are [-passes=LIST] [FILE...]".into()),
            _ => files.push(origin.join(argument)),
        }
    }
    output(Command::new("opt-22").arg("--version"))?;
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("versus_llvm");
    fs::create_dir_all(&folder)?;
    let ecsir = env::var_os("ECSIR").map_or_else(build_ecsir, |path| Ok(origin.join(path)))?;
    if files.is_empty() {
        files = inputs::build(&folder)?;
    }

    println!("\n{passes} on {} threads; the fastest run of each\n", std::thread::available_parallelism()?);
    println!("{:<22}{:>8}{:>22}{:>22}{:>9}{:>9}", "input", "MB", "LLVM 22", "ecsir", "speed", "memory");
    let out = folder.join("out.ll");
    for file in &files {
        let megabytes =
            fs::metadata(file).map_err(|error| format!("{}: {error}", file.display()))?.len() as f64 / MEGABYTE;
        let cost =
            |command: &mut Command| Cost::best(command.arg(&passes).arg(file).arg("-S").arg("-o").arg(&out), &out);
        let (theirs, ours) = (cost(&mut Command::new("opt-22"))?, cost(Command::new(&ecsir).arg("opt"))?);
        let cell = |cost: &Cost| format!("{:.3} s {:>5.0} MB", cost.seconds, cost.peak_bytes / MEGABYTE);
        println!(
            "{:<22}{megabytes:>8.1}{:>22}{:>22}{:>8.1}x{:>8.0}%",
            file.file_name().unwrap_or_default().to_string_lossy(),
            cell(&theirs),
            cell(&ours),
            theirs.seconds / ours.seconds,
            100.0 * ours.peak_bytes / theirs.peak_bytes,
        );
    }
    Ok(())
}

fn build_ecsir() -> Result<PathBuf> {
    let messages = output(cargo(Path::new(WORKSPACE)).args(["build", "--release", "--message-format=json"]))?;
    let executable =
        |line: &str| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into());
    Ok(messages.lines().find_map(executable).ok_or("cargo built no executable")?)
}

fn cargo(package: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(package);
    command
}

/// What a command prints, if it succeeds.
fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let done = command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if done.status.success() { Ok(String::from_utf8(done.stdout)?) } else { Err(format!("{name} failed").into()) }
}
