//! Signals, a full disk and inputs that change: the old output stays whole, and nothing is left beside it.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command};
use std::time::SystemTime;

use crate::{Sandbox, assert_has};

/// A sandbox with `big.ll`, which is large enough to be mapped and to fill a pipe, and an old `out.ll`.
fn prepared() -> Sandbox {
    let sandbox = Sandbox::new();
    let function =
        |number: u32| format!("define i32 @f{number}(i32 %x) {{\n  %y = add i32 %x, {number}\n  ret i32 %y\n}}\n");
    sandbox.write("big.ll", (0..10_000).map(function).collect::<String>());
    sandbox.write("out.ll", "old");
    sandbox
}

/// A sandbox with the module in each format too, and the names of the three.
fn in_all_formats() -> (Sandbox, [&'static str; 3]) {
    let sandbox = prepared();
    sandbox.succeed("opt big.ll -o big.bc");
    sandbox.succeed("opt big.ll -o big.ecsir");
    (sandbox, ["big.ll", "big.bc", "big.ecsir"])
}

#[track_caller]
fn assert_nothing_lost(sandbox: &Sandbox) {
    assert_eq!(sandbox.text("out.ll"), "old");
    let names = fs::read_dir(sandbox.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(names.filter(|name| name.starts_with('.')).collect::<Vec<_>>(), [""; 0]);
}

fn signal(child: &Child, signal: i32) {
    // SAFETY: `kill` takes no pointers, and the child has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as _, signal) }, 0);
}

/// A run that has read its input and waits, for as long as nobody reads its standard error, to write `out.ll`.
fn paused(mut command: Command) -> Child {
    let mut child = command.spawn().unwrap();
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

const PAUSING: &str = "-passes=dce -print-after-all -o out.ll";

/// A run that is stopped while its new output is open and holds something.
fn stopped_while_writing(sandbox: &Sandbox) -> Child {
    let folder = sandbox.path("").canonicalize().unwrap();
    let is_draft = |descriptor: &Path| {
        let is_new = |file: &Path| file.starts_with(&folder) && file.extension().is_none();
        fs::read_link(descriptor).is_ok_and(|file| is_new(&file))
            && fs::metadata(descriptor).is_ok_and(|file| file.len() > 0)
    };
    for _ in 0..100 {
        let mut child = sandbox.command("opt big.ll -o out.ll").spawn().unwrap();
        let descriptors = format!("/proc/{}/fd", child.id());
        let is_writing =
            || fs::read_dir(&descriptors).into_iter().flatten().flatten().any(|open| is_draft(&open.path()));
        while child.try_wait().unwrap().is_none() {
            if is_writing() {
                signal(&child, libc::SIGSTOP);
                // SAFETY: all zeros are a valid `siginfo_t`, which the call fills in. The child is not reaped.
                unsafe {
                    libc::waitid(
                        libc::P_PID,
                        child.id(),
                        &mut std::mem::zeroed(),
                        libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT,
                    )
                };
                let is_named = fs::read_dir(&folder).unwrap().count() > 3;
                if is_writing() && !is_named && sandbox.text("out.ll") == "old" {
                    return child;
                }
                signal(&child, libc::SIGCONT);
                child.wait().unwrap();
            }
        }
        sandbox.write("out.ll", "old");
    }
    panic!("no run was caught writing")
}

#[test]
fn a_kill_in_the_middle_of_writing_loses_nothing() {
    let sandbox = prepared();
    let mut child = stopped_while_writing(&sandbox);
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGKILL));
    assert_nothing_lost(&sandbox);
}

#[test]
fn a_signal_ends_a_run_as_that_signal_unless_it_is_ignored() {
    let sandbox = prepared();
    for ending in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let mut command = sandbox.command(&format!("opt big.ll {PAUSING}"));
        // SAFETY: the one call is safe after a fork. It undoes `nohup` and the like around the test itself.
        unsafe { command.pre_exec(move || Ok(_ = libc::signal(ending, libc::SIG_DFL))) };
        let mut child = paused(command);
        signal(&child, ending);
        assert_eq!(child.wait().unwrap().signal(), Some(ending));
        assert_nothing_lost(&sandbox);
    }
    let child = paused(sandbox.command_after("trap '' HUP", &format!("opt big.ll {PAUSING}")));
    signal(&child, libc::SIGHUP);
    assert!(child.wait_with_output().unwrap().status.success());
}

#[test]
fn running_out_of_room_loses_nothing() {
    let sandbox = prepared();
    for out in ["out.ll", "out.bc", "out.ecsir"] {
        sandbox.write(out, "old");
        let output = sandbox.command_after("ulimit -f 64", &format!("opt big.ll -o {out}")).output().unwrap();
        assert_eq!((output.status.code(), sandbox.text(out)), (Some(1), "old".into()));
        assert_has(&String::from_utf8_lossy(&output.stderr), &format!("cannot write {out}: File too large"));
        assert_nothing_lost(&sandbox);
    }
    for line in ["opt in.ll -S", "opt in.ll", "snapshot in.ll -o -", "show ir in.ll", "in.ll"] {
        let output = sandbox.command(line).stdout(File::create("/dev/full").unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}");
        assert_has(&String::from_utf8_lossy(&output.stderr), "No space left");
    }
}

/// Ways to change a file in place. The file is made old first, since a clock may not tick between two writes.
const CHANGES: [fn(&File); 3] = [
    |file| file.set_len(0).unwrap(),
    |file| file.set_len(file.metadata().unwrap().len() / 2).unwrap(),
    |file| file.write_all_at(b"7", file.metadata().unwrap().len() / 2).unwrap(),
];

fn aged_copy(sandbox: &Sandbox, name: &str) -> (String, File) {
    let copy = format!("copy-{name}");
    sandbox.write(&copy, sandbox.read(name));
    let file = File::options().write(true).open(sandbox.path(&copy)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    (copy, file)
}

#[test]
fn a_file_that_changes_once_it_is_open_is_refused() {
    let (sandbox, names) = in_all_formats();
    for (name, change) in names[..2].iter().flat_map(|name| CHANGES.map(|change| (name, change))) {
        let (copy, file) = aged_copy(&sandbox, name);
        let input = ecsir::Input::open(sandbox.path(&copy)).unwrap();
        change(&file);
        assert_has(&input.stage(0).err().unwrap().to_string(), &format!("{copy} changed while it was in use"));
    }
}

#[test]
fn a_snapshot_that_changes_in_use_fails_the_run() {
    let (sandbox, [.., snapshot]) = in_all_formats();
    for change in CHANGES {
        let (copy, file) = aged_copy(&sandbox, snapshot);
        let child = paused(sandbox.command(&format!("opt {copy} {PAUSING}")));
        change(&file);
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1));
        assert!(said.ends_with(&format!("error: {copy} changed while it was in use\n")) && !said.contains("panicked"));
        assert_nothing_lost(&sandbox);
    }
}

#[test]
fn an_input_that_vanishes_or_is_replaced_is_still_read_whole() {
    let (sandbox, names) = in_all_formats();
    let expected = sandbox.succeed("opt big.ll -S");
    for name in names {
        let input = ecsir::Input::open(sandbox.path(name)).unwrap();
        let child = paused(sandbox.command(&format!("opt {name} {PAUSING}")));
        fs::remove_file(sandbox.path(name)).unwrap();
        sandbox.write(name, "something else");
        assert!(child.wait_with_output().unwrap().status.success());
        assert!(sandbox.text("out.ll") == expected);
        assert!(ecsir::engine::text::write::to_string(&input.stage(0).unwrap().module) == expected);
    }
}
