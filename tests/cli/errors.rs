//! Diagnostics and exit statuses.

use crate::{Sandbox, assert_has};

#[test]
fn a_syntax_error_has_its_place_and_a_caret() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.ll", "define void @f() {\r\n  rte void ; \x1b[2J\r\n}\r\n");
    let (_, error) = sandbox.expect(1, "opt bad.ll -S");
    assert!(error.starts_with("bad.ll:2:3: error: "), "{error}");
    assert_has(&error, "2 |   rte void ; \\1B[2J\n  |   ^^^\n");
}

#[test]
fn a_verifier_fault_is_located_and_every_file_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.ll", "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n");
    let (_, error) = sandbox.expect(1, "verify missing.ll in.ll bad.ll");
    assert_has(&error, "cannot read missing.ll");
    assert_has(&error, "bad.ll:2:3: error: ");
    sandbox.expect(1, "opt bad.ll -S");
    assert_has(&sandbox.succeed("opt bad.ll -S -disable-verify"), "%a = add i32 %b, 1");
}

#[test]
fn bad_usage_is_status_two() {
    let sandbox = Sandbox::new();
    for line in ["opt in.ll -no-such-flag", "opt in.ll --threads 0", "snapshot in.ll", "show ir in.ll --stage 7"] {
        sandbox.expect(2, line);
    }
    assert_has(&sandbox.expect(2, "opt in.ll -S -passes=mem2rge").1, "mem2reg");
}
