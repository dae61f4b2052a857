//! Logs as stages.

use ecsir_engine::outside::{Log, read_log, starts_as_log};
use ecsir_engine::{Stage, text, verify};

use crate::{changes, function};

const START: &str = r#"; ModuleID = 'a.c'
%struct.cell = type { i32, i16 }

@0 = global i32 0

; Function Attrs: nounwind
define i32 @sum(ptr %0, i32 %1) #0 {
  %3 = getelementptr %struct.cell, ptr %0, i32 0, i32 1
  %4 = mul i32 %1, 1
  br label %5

5:
  %6 = phi i32 [ 0, %2 ], [ %9, %5 ]
  %7 = load i32, ptr @0, align 4, !mine !0
  %8 = add i32 %4, %7
  %9 = add i32 %6, %8
  %10 = icmp slt i32 %9, %1
  br i1 %10, label %5, label %11

11:
  br label %12

12:
  call void @report(ptr %3) #1
  ret i32 %9
}

declare void @report(ptr)

attributes #0 = { nounwind "kept"="yes" }
attributes #1 = { cold }

!0 = !{!"first"}
"#;

/// `START` without its product, as LLVM prints the function alone.
const SUM: &str = "; Function Attrs: nofree nounwind
define i32 @sum(ptr %0, i32 %1) #7 {
  %3 = getelementptr %struct.cell, ptr %0, i32 0, i32 1
  br label %4

4:                                                ; preds = %4, %2
  %5 = phi i32 [ 0, %2 ], [ %8, %4 ]
  %6 = load i32, ptr @0, align 4, !mine !31
  %7 = add i32 %1, %6
  %8 = add i32 %5, %7
  %9 = icmp slt i32 %8, %1
  br i1 %9, label %4, label %10

10:
  br label %11

11:
  call void @report(ptr %3) #9
  ret i32 %8
}
";

/// The loop of `START` with its load and a sum hoisted.
const LOOP: &str = "
; Preheader:
  %3 = getelementptr %struct.cell, ptr %0, i32 0, i32 1
  %4 = mul i32 %1, 1
  %5 = load i32, ptr @0, align 4, !mine !4
  %6 = add i32 %4, %5
  br label %7

; Loop:
7:                                                ; preds = %7, %2
  %8 = phi i32 [ 0, %2 ], [ %9, %7 ]
  %9 = add i32 %8, %6
  %10 = icmp slt i32 %9, %1
  br i1 %10, label %7, label %11

; Exit blocks
11:
  br label %12

11:
  br label %12
";

fn read(log: &str) -> Log {
    assert!(starts_as_log(log.as_bytes()));
    read_log(log.as_bytes(), None).unwrap()
}

fn stages(log: &str) -> Vec<Stage> {
    let log = read(log);
    assert_eq!(log.skipped, []);
    log.stages
}

fn names(stages: &[Stage]) -> Vec<&str> {
    stages.iter().map(|stage| stage.name.as_str()).collect()
}

fn after(pass: &str, dump: &str) -> String {
    format!("*** IR Dump At Start ***\n{START}*** IR Dump After {pass} ***\n{dump}")
}

#[test]
fn a_function_is_read_against_the_module_so_far() {
    let stages = stages(&after("InstCombinePass on sum", SUM));
    assert_eq!(names(&stages), ["input", "InstCombinePass"]);
    assert_eq!(changes(&stages, 1), ["@sum changed", "@sum removed mul", "@sum changed add"]);
    let expected = START
        .replace("  %4 = mul i32 %1, 1\n", "")
        .replace("i32 %4,", "i32 %1,")
        .replace("{ nounwind", "{ nofree nounwind");
    assert_eq!(
        text::write::to_string(&stages[1].module),
        text::write::to_string(&text::read(expected.as_bytes()).unwrap())
    );
    assert_eq!(verify::module(&stages[1].module), []);
}

#[test]
fn what_changes_nothing_is_no_stage() {
    let log = [
        "a.c:1:1: warning: unused\n    1 | int x;\n      |     ^\n",
        &after("A on sum", SUM),
        "*** IR Dump After B on sum omitted because no change ***\n*** IR Pass PassManager<Function> on sum ignored ***\n",
        "; *** IR Dump After C on (sum) ***\n",
        &SUM.replace("!31", "!32").replace("#9", "#2"),
        "warning: between two dumps\n; *** IR Dump After D on sum ***\n",
        &SUM.replace("%7", "%named").replace("10:\n", "remark: within one\n10:\n"),
        "# *** IR Dump After Machine Sinking (machine-sink) ***:\n# Machine code for function sum:\nbb.0:\n  RET 0\n",
        "*** IR Dump After Greedy (greedy) on sum ***\n# Machine code for function sum:\nbb.0:\n  RET 0\n",
    ]
    .concat();
    for log in [log.clone(), format!("\u{feff}{}", log.replace('\n', "\r\n"))] {
        assert_eq!(names(&stages(&log)), ["input", "A"]);
    }
}

#[test]
fn what_the_log_does_not_show_has_a_stand_in_until_it_does() {
    let call = "  call void @new(ptr @table) #4, !other !77\n  ret i32";
    let whole = START.replace("  ret i32", call).replace("@0 = g", "@table = constant i8 1\n@0 = g")
        + "declare void @new(ptr) nounwind\nattributes #4 = { hot }\n!77 = !{i8 1}\n";
    let alone = &whole[whole.find("; Function").unwrap()..whole.find("declare").unwrap()];
    let stages = stages(&(after("A on sum", alone) + "*** IR Dump After B on [module] ***\n" + &whole));
    assert_eq!(changes(&stages, 1), ["@sum added call", "@new added", "@table added"]);
    assert_eq!(names(&stages), ["input", "A"]);
    assert!(function(&stages[1], "sum").contains("(ptr @table) hot"));
    let early = self::stages(&after("A on sum", alone));
    assert!(function(&early[1], "sum").contains("(ptr @table) \"ecsir.unseen\""));
}

#[test]
fn a_loop_takes_the_place_of_its_earlier_self() {
    let log = after("LICMPass on loop %<unnamed loop> in function sum", LOOP);
    let stages = stages(&format!("{log}*** IR Dump After Later on loop %<unnamed loop> in function sum ***\n{LOOP}"));
    assert_eq!(names(&stages), ["input", "LICMPass"]);
    assert!(changes(&stages, 1).iter().all(|change| change.contains("moved")), "{:?}", changes(&stages, 1));
    assert_eq!(verify::module(&stages[1].module), []);
    assert!(function(&stages[1], "sum").contains("%6 = add i32 %4, %5\n  br label %7"));
    assert_eq!(stages[1].caveats().count(), 1);
}

#[test]
fn locations_come_from_comments_and_variables_from_their_numbers() {
    let log = r#"*** IR Dump At Start ***
define i32 @f(i32 %x) !dbg !3 {
  ret i32 %x, !dbg !8
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !6)
!4 = !DISubroutineType(types: !5)
!5 = !{null}
!6 = !{!7}
!7 = !DILocalVariable(name: "doubled", scope: !3, line: 2)
!8 = !DILocation(line: 3, column: 1, scope: !3)
*** IR Dump After A on f ***
define i32 @f(i32 %x) !dbg !3 {
  %y = shl i32 %x, 1, !dbg !8 ; a.c:2:5
    #dbg_value(i32 %y, !7, !DIExpression(), !9)
  ret i32 %y, !dbg !10 ; a.c:3:1
}
"#;
    let stages = stages(log);
    assert_eq!(verify::module(&stages[1].module), []);
    assert_eq!(changes(&stages, 1), ["@f added shl", "@f added #dbg_value", "@f changed ret"]);
    let whole = text::write::to_string(&stages[1].module);
    assert!(whole.contains("line: 2, column: 5") && !whole.contains("name: \"ecsir.unseen\""), "{whole}");
}

#[test]
fn a_log_without_a_module_opens_with_or_without_the_original() {
    let log = format!(
        "; *** IR Dump After A on sum ***\n{SUM}; *** IR Dump After B on sum ***\n{}",
        SUM.replace("slt", "ult")
    );
    let alone = stages(&log);
    assert_eq!((names(&alone), changes(&alone, 1)), (vec!["A", "B"], vec!["@sum changed icmp".into()]));
    let helped = read_log(log.as_bytes(), Some(text::read(START.as_bytes()).unwrap())).unwrap().stages;
    assert_eq!(names(&helped), ["input", "A", "B"]);
    assert_eq!(verify::module(&helped[2].module), []);
}

#[test]
fn no_pass_adds_what_a_log_without_a_module_shows_for_the_first_time() {
    let dump = |pass: &str, name: &str, callee: &str| {
        let body = format!("define void @{name}() {{\n  call void @{callee}()\n  ret void\n}}\n");
        format!("; *** IR Dump After {pass} on {name} ***\n{body}")
    };
    let log = [dump("A", "f", "g"), dump("B", "f", "x"), dump("A", "g", "y"), dump("C", "g", "x"), dump("A", "h", "f")];
    let log = log.concat() + "*** IR Deleted After D on g ***\n";
    let alone = stages(&log);
    assert_eq!(names(&alone), ["A", "B", "C", "D"]);
    let all_changes = |step: usize| ecsir_engine::diff::module(&alone[step - 1].module, &alone[step].module).len();
    assert_eq!([1, 2, 3].map(all_changes), [1, 1, 1]);
    assert_eq!(changes(&alone, 2), ["@g changed call"]);
    assert!(function(&alone[0], "g").contains("@y()") && function(&alone[0], "h").contains("@f()"));

    let whole = stages(&format!("{log}*** IR Dump After E on [module] ***\n{START}"));
    assert_eq!(text::write::to_string(&whole[2].module), text::write::to_string(&alone[2].module));
    assert!(whole[4].caveats().any(|note| note.starts_with(b"the log's first whole module")));

    // Once a dump has had every function, another one is new.
    let filtered = stages(&(dump("A", "f", "x").replace("on f", "on [module]") + &dump("Split", "g", "y")));
    assert_eq!(names(&filtered), ["A", "Split"]);
}

#[test]
fn work_on_a_function_that_the_dump_lacks_is_not_blamed_on_the_next_pass() {
    let notes =
        |stage: &Stage| stage.caveats().map(|note| String::from_utf8_lossy(note).into_owned()).collect::<Vec<_>>();
    let promoted = stages(&after("SROAPass on sum", &SUM.replace("@report(ptr %3)", "@report(i32 %8)")));
    assert_eq!(notes(&promoted[1]), ["may include work of a pass on @report that the log did not show"]);

    let part = "*** IR Dump After Later on part ***\ndefine void @part(ptr %0) {\n  ret void\n}\n";
    let split = stages(&(after("Split on (sum)", &SUM.replace("@report", "@part")) + part));
    assert!(notes(&split[1]).is_empty());
    assert_eq!(notes(&split[2]), ["may include work of Split that the log did not show"]);
}

#[test]
fn a_dump_that_cannot_be_read_is_reported_and_its_work_is_not_blamed_on_the_next() {
    let log = after("A on sum", &SUM.replace("phi", "fie")) + "*** IR Dump After B on sum ***\n" + SUM;
    let Log { stages, skipped, .. } = read(&log);
    let line = log.lines().position(|line| line.contains("fie")).unwrap() + 1;
    assert_eq!(skipped.iter().map(|dump| (dump.pass.as_str(), dump.line)).collect::<Vec<_>>(), [("A", line)]);
    assert_eq!(stages[1].caveats().collect::<Vec<_>>(), [b"may include work of A that the log did not show"]);
}

#[test]
fn a_log_that_is_cut_anywhere_never_shows_a_change_that_did_not_happen() {
    let start = after("A on [module]", "").len();
    for log in [after("A on [module]", START), after("A on sum    ", &SUM.replace("i32 %1, %6", "i32 %1, %6 "))] {
        let whole = stages(&log);
        for end in start..log.len() {
            let Log { stages, skipped, .. } = read(&log[..end]);
            assert!(
                stages.len() == 1
                    || (skipped.is_empty() && whole.len() == 2 && changes(&stages, 1) == changes(&whole, 1)),
                "{}",
                &log[start..end]
            );
        }
    }
}

#[test]
fn a_module_under_its_banner_is_no_log() {
    assert!(!starts_as_log(format!("; *** IR Dump After A on [module] ***\n{START}").as_bytes()));
    assert!(!starts_as_log(format!("{START}; *** IR Dump After A on f ***\n").as_bytes()));
}
