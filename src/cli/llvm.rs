//! `--llvm`: running the user's `opt`, and reading its log as it is written.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ecsir::engine::outside::read_log;
use ecsir::engine::{Module, text};
use ecsir::{Diagnostic, Input};

use super::failure::warn;
use super::{Failure, Outcome, outside, progress, symbols};

/// In each folder of the `PATH`, the first of these counts. A plain `opt` is often an LLVM too old for the input.
const NAMES: [&str; 2] = ["opt-22", "opt"];

/// What makes a log say more, where `opt` is new enough: whole functions for loop passes, and source lines.
const WISHES: [&str; 2] = ["-print-loop-func-scope", "-print-inst-debug-locs"];

/// `-print-changed` shows nothing after a pass that deletes its loop, so the next pass would get the credit. This flag
/// then shows all that the filter lets through, which without a filter is too much.
const LOOP_DELETERS: &str = "-print-after=loop-deletion,loop-unroll-full,loop-simplifycfg,simple-loop-unswitch";

pub struct Opt<'a> {
    program: PathBuf,
    arguments: &'a [String],
}

impl<'a> Opt<'a> {
    pub fn new(program: Option<&Path>, arguments: &'a [String]) -> Self {
        let on_path = || {
            let folders = std::env::var_os("PATH")?;
            std::env::split_paths(&folders)
                .flat_map(|folder| NAMES.map(|name| folder.join(name)))
                .find(|path| path.is_file())
        };
        Self { program: program.map(Path::to_owned).or_else(on_path).unwrap_or_else(|| "opt".into()), arguments }
    }

    /// The stages of `pipeline` on the module in `file`, as far as they change `functions` or, without any, at all.
    pub fn follow(&self, file: &Path, pipeline: &str, functions: &[String]) -> Outcome<Input> {
        let input = outside::open(file)?;
        let module = progress::reading(&input, || input.last_stage())?.module;
        let mut command = Command::new(&self.program);
        command.args([&format!("-passes={pipeline}"), "-print-changed=quiet", "-disable-output"]);
        command.args(self.wishes()?);
        if let Some(filter) = filter(&input, &module, functions)? {
            command.args([&filter, LOOP_DELETERS]);
        }
        command.args(self.arguments);
        let is_readable = file != Path::new("-") && file.is_file() && !input.is_snapshot() && !input.is_log();
        if is_readable {
            command.arg("--").arg(file).stdin(Stdio::null());
        } else {
            command.stdin(
                copy(&module)
                    .map_err(|error| Diagnostic::new(format_args!("cannot write the module for opt: {error}")))?,
            );
        }

        let mut child =
            command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().map_err(|error| self.cannot_run(error))?;
        let pipe = child.stderr.take().expect("standard error is piped");
        let log = progress::during(format_args!("running {}", self.program.display()), || read_log(pipe, Some(module)));
        let status = child.wait().map_err(|error| self.cannot_run(error))?;
        let log = log.map_err(|error| self.cannot_run(error))?;
        if !status.success() {
            let failure = input.diagnostic(format_args!("{} failed ({status})", self.program.display()));
            let failure = log.messages.iter().fold(failure, Diagnostic::with_note);
            if log.stages.len() == 1 {
                return Err(failure.into());
            }
            warn(&failure.with_note("the stages end where it stopped"));
        }
        Ok(Input::of_log(input.name(), log)?)
    }

    /// Those of [`WISHES`] that this `opt` knows.
    fn wishes(&self) -> Outcome<Vec<&'static str>> {
        let help = Command::new(&self.program).arg("--help-hidden").stdin(Stdio::null()).output();
        let help = help.map_err(|error| self.cannot_run(error))?.stdout;
        Ok(WISHES.into_iter().filter(|flag| memchr::memmem::find(&help, flag.as_bytes()).is_some()).collect())
    }

    fn cannot_run(&self, error: io::Error) -> Failure {
        let failure = Diagnostic::new(format_args!("cannot run {}: {error}", self.program.display()));
        failure.with_note("name LLVM's opt with --opt PROGRAM").into()
    }
}

/// The flag that limits the log to these functions. None does if one is a variable, or a name that it cannot take.
fn filter(input: &Input, module: &Module, functions: &[String]) -> Outcome<Option<String>> {
    let mut found = Vec::new();
    for name in functions {
        match symbols::find(module, name) {
            none if none.is_empty() => return Err(symbols::unknown(module, name).in_file(input.name()).into()),
            ids => found.extend(ids),
        }
    }
    let symbol = |&id| {
        let name = std::str::from_utf8(module.tables.global_name(id)).ok();
        name.filter(|name| module.body(id).is_some() && !name.is_empty() && !name.contains([',', '\0']))
    };
    let symbols = found.iter().map(symbol).collect::<Option<Vec<_>>>().filter(|symbols| !symbols.is_empty());
    Ok(symbols.map(|symbols| format!("-filter-print-funcs={}", symbols.join(","))))
}

/// The module as text, in a file without a name.
fn copy(module: &Module) -> io::Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    text::write::module(module, &mut file)?;
    io::Seek::rewind(&mut file)?;
    Ok(file)
}
