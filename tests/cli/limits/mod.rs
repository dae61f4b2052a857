//! Input past the limits of `docs/limits.md` is refused, and small input that claims much costs little.
//!
//! Every run is under a cap on memory and processor time, which it would pass many times over if it failed.

mod bitcode;
mod shared_parts;
mod snapshot;
mod text;

use crate::Sandbox;

/// The larger stacks are for an unoptimised build.
const CAPS: &str = "ulimit -d 524288; ulimit -t 30; ulimit -c 0; export RUST_MIN_STACK=33554432";

impl Sandbox {
    /// The exit status and standard error of a run under the caps, which must end by itself and without a panic.
    #[track_caller]
    fn capped(&self, line: &str) -> (i32, String) {
        let output = self.command_after(CAPS, &format!("{line} --threads 2")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        let status = output.status.code().filter(|&code| code <= 1);
        (status.unwrap_or_else(|| panic!("ecsir {line:.200}: {}\n{said:.2000}", output.status)), said)
    }

    #[track_caller]
    fn assert_refused(&self, name: &str, contents: impl AsRef<[u8]>, cause: &str) {
        self.write(name, contents);
        let (status, said) = self.capped(&format!("opt {name} -S"));
        assert!(
            status == 1 && said.starts_with(name) && said.contains(cause),
            "{name}: no `{cause}` in:\n{said:.2000}"
        );
    }
}
