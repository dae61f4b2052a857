//! What `-o` does to whatever is already there.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Command;

use crate::{Sandbox, assert_has};

#[test]
fn the_input_can_be_the_output_and_keeps_its_permissions() {
    let sandbox = Sandbox::new();
    let expected = sandbox.succeed("opt in.ll -passes=mem2reg -S");
    fs::set_permissions(sandbox.path("in.ll"), Permissions::from_mode(0o640)).unwrap();
    sandbox.succeed("opt in.ll -passes=mem2reg -o in.ll");
    assert_eq!(sandbox.text("in.ll"), expected);
    assert_eq!(fs::metadata(sandbox.path("in.ll")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn a_symbolic_link_is_followed_even_if_it_dangles() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("inner")).unwrap();
    symlink("../target.ll", sandbox.path("inner/link.ll")).unwrap();
    for passes in ["dce", "mem2reg"] {
        sandbox.succeed(&format!("opt in.ll -passes={passes} -o inner/link.ll"));
        assert!(sandbox.path("inner/link.ll").is_symlink());
        assert_eq!(sandbox.text("target.ll").contains("alloca"), passes == "dce");
    }
}

#[test]
fn a_pipe_or_descriptor_is_written_and_not_replaced() {
    let sandbox = Sandbox::new();
    let expected = sandbox.succeed("opt in.ll -S");
    assert!(Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
    let mut writer = sandbox.command("opt in.ll -S -o pipe").spawn().unwrap();
    assert_eq!(sandbox.text("pipe"), expected);
    assert!(writer.wait().unwrap().success());
    assert!(fs::metadata(sandbox.path("pipe")).unwrap().file_type().is_fifo());

    let log = File::create(sandbox.path("log")).unwrap();
    let mut reader = File::open(sandbox.path("log")).unwrap();
    assert!(sandbox.command("opt in.ll -S -o /dev/fd/1").stdout(log).status().unwrap().success());
    assert_eq!(std::io::read_to_string(&mut reader).unwrap(), expected);
}

#[test]
fn a_failed_run_leaves_the_old_output_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("out.ll", "old");
    sandbox.write("bad.ll", "define");
    sandbox.expect(1, "opt bad.ll -o out.ll");
    assert_eq!(sandbox.text("out.ll"), "old");
    assert_has(&sandbox.expect(1, "opt in.ll -o nowhere/out.ll").1, "cannot write nowhere/out.ll");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write("big.ll", (0..20_000).map(|number| format!("@g{number} = global i32 0\n")).collect::<String>());
    for line in ["opt big.ll -S", "show ir big.ll --json", "snapshot big.ll -o -"] {
        let mut child = sandbox.command(line).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}
