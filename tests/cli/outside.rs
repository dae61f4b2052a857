//! Several files, logs and `--llvm`.

use crate::{PROGRAM, Sandbox, assert_has};

const MAIN: &str = "\
*** IR Dump After InstCombinePass on main ***
define i32 @main() {
  %result = call i32 @_ZN2ns5twiceEi(i32 0)
  ret i32 %result
}
";

#[test]
fn several_files_are_stages_unless_they_are_linked() {
    let sandbox = Sandbox::new();
    sandbox.write("later.ll", PROGRAM.replace("xor i32 %3, 1", "xor i32 %3, 2"));
    sandbox.succeed("opt in.ll -o in.bc");
    assert_eq!(sandbox.succeed("show changes in.ll in.bc"), "no changes\n");
    let expected = "=== stage 1: later.ll (matched by likeness)\n@_ZN2ns5twiceEi (ns::twice(int)): 1 changed\n";
    assert_eq!(sandbox.succeed("show changes in.ll later.ll --summary"), expected);
    sandbox.succeed("snapshot in.ll later.ll -o both.ecsir");
    sandbox.succeed("verify both.ecsir");
    assert_eq!(sandbox.succeed("show changes both.ecsir --summary"), expected);
    assert_has(&sandbox.succeed("in.ll later.ll"), "  later.ll ");
    assert_has(&sandbox.expect(1, "--link in.ll later.ll").1, "counter");
}

#[test]
fn a_log_opens_wherever_a_file_does() {
    let sandbox = Sandbox::new();
    let log = format!("*** IR Dump At Start ***\n{PROGRAM}{MAIN}*** IR Dump After GVNPass on main ***\ndefine i32 @ma");
    sandbox.write("cut.log", &log);
    let (changes, warnings) = sandbox.expect(0, "show changes cut.log --func main");
    assert_has(&changes, "=== stage 1: InstCombinePass");
    assert_has(&warnings, &format!("cut.log:{}: warning: the dump of GVNPass is skipped", log.lines().count()));
    assert_eq!(sandbox.run("show changes - --func main", log.as_bytes()).stdout, changes.as_bytes());
    sandbox.succeed("snapshot cut.log -o log.ecsir");
    assert_eq!(sandbox.succeed("show changes log.ecsir --func main"), changes);
    assert_has(&sandbox.succeed("opt cut.log -S"), "(i32 0)");

    sandbox.write("bare.log", MAIN);
    assert_has(&sandbox.expect(0, "show changes bare.log").1, "--original");
    assert_eq!(sandbox.succeed("show changes bare.log --original in.ll --func main"), changes);
    assert_has(&sandbox.expect(1, "show changes in.ll --original in.ll").1, "no log");
    assert_has(&sandbox.expect(1, "show changes in.ll bare.log").1, "one of several files");
    sandbox.write("empty.log", "*** IR Dump After A on f omitted because no change ***\n");
    assert_has(&sandbox.expect(1, "empty.log").1, "holds no IR");
}

#[test]
fn a_snapshot_of_a_log_has_the_changes_of_the_log() {
    let function = |node: u8| format!("define void @f() {{\n  fence acquire, !a !0\n  ret void, !a !{node}\n}}\n");
    let sandbox = Sandbox::new();
    let start = format!("*** IR Dump At Start ***\n; ModuleID = 'a'\n{}!0 = !{{i8 0}}\n!1 = !{{i8 1}}\n", function(1));
    sandbox.write("swap.log", format!("{start}*** IR Dump After A on f ***\n{}", function(0)));
    sandbox.succeed("snapshot swap.log -o swap.ecsir");
    let changes = sandbox.succeed("show changes swap.log -U0");
    assert_has(&changes, "@f: 1 changed");
    assert_eq!(sandbox.succeed("show changes swap.ecsir -U0"), changes);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_loop_is_deleted_by_the_pass_that_deleted_it() {
    let sandbox = Sandbox::new();
    let idle = "define i32 @f(i32 %x) {
        entry: br label %loop
        loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]  %next = add i32 %i, 1  %more = icmp ult i32 %next, 3
            br i1 %more, label %loop, label %done
        done: ret i32 %x }";
    sandbox.write("idle.ll", idle);
    for (pass, name) in [("loop-deletion", "LoopDeletionPass"), ("loop-unroll-full", "LoopFullUnrollPass")] {
        let line = format!("show changes idle.ll --llvm function(loop({pass}),simplifycfg) --opt opt-22 --func f");
        assert_has(&sandbox.succeed(&line), &format!("stage 1: {name}"));
    }
}

#[test]
fn a_missing_opt_is_named() {
    assert_has(&Sandbox::new().expect(1, "show changes in.ll --llvm dce --opt ./no-opt").1, "cannot run ./no-opt");
}

#[test]
#[ignore = "needs LLVM 22"]
fn opt_is_run_and_its_failure_is_told() {
    let sandbox = Sandbox::new();
    let changes = sandbox.succeed("show changes in.ll --llvm default<O2> --opt opt-22 --func ns::twice --summary");
    assert_has(&changes, "SROAPass");
    assert!(!changes.contains("@main"));
    sandbox.succeed("snapshot in.ll --llvm default<O2> --opt opt-22 -o all.ecsir");
    assert_has(&sandbox.succeed("show changes all.ecsir --summary"), "InlinerPass");
    assert_has(&sandbox.expect(1, "in.ll --llvm nonsense --opt opt-22").1, "unknown pass name 'nonsense'");
    let (summary, warning) = sandbox.expect(0, "in.ll --llvm function(sroa),trigger-crash-module --opt opt-22");
    assert_has(&summary, "SROAPass");
    assert_has(&warning, "the stages end where it stopped");
}

/// However LLVM is asked to print, the stages end in the code that it ends in.
#[test]
#[ignore = "needs LLVM 22"]
fn every_kind_of_log_leads_to_what_llvm_made() {
    const SOURCE: &str = "struct cell { int a; short b; };
        int puts(const char *);
        static int square(int x) { return x * x; }
        int sum(struct cell *cells, int n, int *out) {
            int total = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < i; j++) total += square(cells[j].a) + (cells[i].b & 4096 ? *out : 1);
            if (total < 0) puts(\"negative\");
            return total;
        }";
    let sandbox = Sandbox::new();
    sandbox.write("sum.c", SOURCE);
    let run = |line: &str| {
        let (program, arguments) = line.split_once(' ').unwrap();
        let done = std::process::Command::new(program)
            .args(arguments.split(' '))
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        assert!(done.status.success(), "{line}");
        done.stderr
    };
    // Without what a dump only refers to: metadata, and the attributes of calls.
    let code = |file: &str| {
        let text = sandbox.succeed(&format!("show ir {file} --func sum"));
        let lines = text.lines().filter(|line| line.starts_with("  ") && !line.contains("#dbg_"));
        lines
            .map(|line| line.split([')', '!']).next().unwrap().trim_end_matches([',', ' ']).to_owned())
            .collect::<Vec<_>>()
    };
    for debug in ["-g0", "-g"] {
        run(&format!("clang-22 -O2 {debug} -Xclang -disable-llvm-passes -S -emit-llvm sum.c -o sum.ll"));
        run("opt-22 -O2 sum.ll -S -o made.ll");
        for print in ["-print-changed", "-print-changed=quiet", "-print-after-all"] {
            for scope in ["", " -print-module-scope", " -filter-print-funcs=sum", " -print-loop-func-scope"] {
                sandbox.write("sum.log", run(&format!("opt-22 -O2 sum.ll -disable-output {print}{scope}")));
                let (changes, warnings) = sandbox.expect(0, "show changes sum.log --summary");
                assert_has(&changes, "LoopRotatePass");
                assert_eq!((code("sum.log"), warnings), (code("made.ll"), String::new()), "{debug} {print}{scope}");
            }
        }
        sandbox.write("clang.log", run(&format!("clang-22 -O2 {debug} -c sum.c -mllvm -print-after-all")));
        assert_eq!(sandbox.expect(0, "snapshot clang.log -o clang.ecsir").1, "");
        assert_has(&sandbox.succeed("show changes clang.ecsir --summary"), "Loop Strength Reduction");
    }
}
