//! `ecsir opt`.

use crate::{PROGRAM, Sandbox, assert_has};

#[test]
fn flags_take_one_dash_or_two_and_a_dash_is_standard_input() {
    let sandbox = Sandbox::new();
    let expected = sandbox.succeed("opt in.ll -passes=mem2reg -S");
    assert!(!expected.contains("alloca"));
    assert_eq!(sandbox.succeed("--threads 3 opt --passes mem2reg --S in.ll -o -"), expected);
    let piped = sandbox.run("opt - -passes=function(mem2reg) -S -threads=1", PROGRAM.as_bytes());
    assert!(String::from_utf8(piped.stdout).unwrap().ends_with(&expected[expected.find("@counter").unwrap()..]));
}

#[test]
fn the_name_of_the_output_picks_its_format() {
    let sandbox = Sandbox::new();
    sandbox.succeed("opt in.ll -o out.bc");
    sandbox.succeed("opt out.bc -o out.ecsir");
    assert!(sandbox.read("out.bc").starts_with(b"BC\xc0\xde"));
    sandbox.succeed("opt out.ecsir -o out.ll");
    assert!(sandbox.read("out.ecsir").starts_with(b"\x89ECSIR"));
    assert_eq!(sandbox.text("out.ll"), sandbox.succeed("opt in.ll -S"));
}

#[test]
fn reports_go_to_standard_error() {
    let line = "opt in.ll -passes=mem2reg,dce -disable-output -stats -time-passes -print-after=dce";
    let (output, reports) = Sandbox::new().expect(0, line);
    assert_eq!(output, "");
    assert_has(&reports, "1 mem2reg");
    assert_has(&reports, "seconds");
    assert_has(&reports, "; *** IR after dce ***");
    assert!(!reports.contains("IR after mem2reg") && !reports.contains("mul i32"), "{reports}");
}

#[test]
fn invalid_debug_info_can_be_stripped() {
    let sandbox = Sandbox::new();
    let flags = "!llvm.module.flags = !{!1}\n!1 = !{i32 2, !\"Debug Info Version\", i32 3}\n";
    sandbox.write("bad.ll", format!("define void @f() !dbg !0 {{\n  ret void\n}}\n!0 = !{{}}\n{flags}"));
    assert_has(&sandbox.expect(1, "opt bad.ll -S").1, "-strip-debug");
    assert!(!sandbox.succeed("opt bad.ll -S -strip-debug").contains("!dbg"));
}
