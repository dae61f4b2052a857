//! Compiling a module with LLVM and running it on the runtime of `examples/collector`.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const COLLECTOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/collector/collector.cpp");

/// The same runtime for a module without statepoints, whose objects cannot move.
const STILL_HEAP: &str = r#"
extern "C" {
void *calloc(unsigned long, unsigned long);
int printf(const char *, ...);
void program();
void *allocate(unsigned pointers, unsigned numbers) { return calloc(pointers + numbers, 8); }
void safepoint() {}
void collect_and_throw(long code) { throw code; }
void print(long number) { printf("%ld\n", number); }
}
int main() { program(); }
"#;

pub struct Toolchain(TempDir);

impl Toolchain {
    pub fn new() -> Self {
        let this = Self(TempDir::new().unwrap());
        fs::write(this.0.path().join("still.cpp"), STILL_HEAP).unwrap();
        this.tool("clang++-22", &["-O1", "-c", COLLECTOR, "still.cpp"]);
        this
    }

    /// What the program prints, if it ends well. LLVM first runs `passes`, if any, and compiles it at `level`.
    pub fn run(&self, module: &str, passes: Option<&str>, level: &str) -> Option<String> {
        fs::write(self.0.path().join("program.ll"), module).unwrap();
        if let Some(passes) = passes {
            self.tool("opt-22", &["-passes", passes, "program.ll", "-o", "program.ll"]);
        }
        self.tool("llc-22", &[level, "-filetype=obj", "program.ll", "-o", "program.o"]);
        let moves = module.contains("@llvm.experimental.gc.statepoint");
        if moves {
            self.tool("objcopy", &["--globalize-symbol=__LLVM_StackMaps", "program.o"]);
        }
        let runtime = if moves { "collector.o" } else { "still.o" };
        self.tool("clang++-22", &["-no-pie", "-fuse-ld=lld", runtime, "program.o", "-o", "program"]);
        let done = Command::new("timeout").args(["20", "./program"]).current_dir(&self.0).output().unwrap();
        let printed = String::from_utf8_lossy(&done.stdout);
        done.status.success().then(|| printed.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    fn tool(&self, name: &str, args: &[&str]) {
        let done = Command::new(name).args(args).current_dir(&self.0).output().unwrap();
        assert!(done.status.success(), "{name}: {}", String::from_utf8_lossy(&done.stderr));
    }
}
