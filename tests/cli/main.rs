//! The command line, run as users run it.

mod bench;
mod errors;
mod help;
#[cfg(target_os = "linux")]
mod interrupted;
#[cfg(target_os = "linux")]
mod limits;
mod link;
mod opt;
#[cfg(unix)]
mod output;
mod outside;
mod positions;
mod safepoints;
mod show;
mod snapshot;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

/// `mem2reg` promotes the slot, and `dce` then removes the product.
const PROGRAM: &str = "\
@counter = global i32 0
@table = constant [1 x ptr] [ptr @_ZN2ns5twiceEi]

define i32 @_ZN2ns5twiceEi(i32 %x) {
  %slot = alloca i32, align 4
  store i32 %x, ptr %slot, align 4
  %1 = load i32, ptr %slot, align 4
  %2 = mul i32 %x, 3
  %3 = add i32 %1, %1
  %4 = xor i32 %3, 1
  ret i32 %4
}

define i32 @main() {
  %seen = load i32, ptr getelementptr (i8, ptr @counter, i64 1), align 1
  %result = call i32 @_ZN2ns5twiceEi(i32 %seen)
  ret i32 %result
}
";

/// A folder that holds [`PROGRAM`] as `in.ll`, where commands run.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("in.ll", PROGRAM);
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        self.with_arguments(Command::new(env!("CARGO_BIN_EXE_ecsir")), line)
    }

    /// Like [`Sandbox::command`], in a shell that first runs `setup`.
    #[cfg(target_os = "linux")]
    fn command_after(&self, setup: &str, line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{setup}; exec \"$@\""), "sh", env!("CARGO_BIN_EXE_ecsir")]);
        self.with_arguments(shell, line)
    }

    fn with_arguments(&self, mut command: Command, line: &str) -> Command {
        command.args(line.split(' ')).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str, stdin: &[u8]) -> Output {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin).unwrap();
        child.wait_with_output().unwrap()
    }

    /// Standard output and standard error of a command that must end with `status`.
    #[track_caller]
    fn expect(&self, status: i32, line: &str) -> (String, String) {
        let output = self.run(line, b"");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "ecsir {line}\n{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        self.expect(0, line).0
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.succeed(&format!("{line} --json"))).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
