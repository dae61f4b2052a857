//! Whole modules as stages.

use ecsir_engine::outside::Series;
use ecsir_engine::{Stage, diff, text, verify};

use crate::changes;

const MODULE: &str = r#"
%struct.pair.1 = type { i32, i64 }
%0 = type { ptr }

@0 = private constant [2 x i8] c"a\00"
@1 = private constant [2 x i8] c"b\00"
@count = global i32 7
@labels = constant ptr blockaddress(@first, %done)

define i32 @first(ptr %p, i32 %n) #0 !dbg !3 {
start:
  %slot = alloca %0, align 8
  %field = getelementptr %struct.pair.1, ptr %p, i32 0, i32 0, !dbg !5
  br label %again

again:
  %index = phi i32 [ 0, %start ], [ %next, %again ]
  %one = load i32, ptr %field, align 4, !dbg !5, !mine !9
  %two = load i32, ptr %field, align 4, !dbg !6
  %next = add i32 %index, %one, !dbg !6
  %more = icmp slt i32 %next, %n
  br i1 %more, label %again, label %done, !llvm.loop !7

done:
  call void @second(ptr @0) #1, !dbg !6
  ret i32 %two
}

define void @second(ptr %text) {
  store ptr @1, ptr %text, align 8
  ret void
}

attributes #0 = { nounwind }
attributes #1 = { cold }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "first", file: !1, line: 1, type: !11, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DILexicalBlock(scope: !3, file: !1, line: 2)
!5 = !DILocation(line: 3, scope: !4)
!6 = !DILocation(line: 4, scope: !3)
!7 = distinct !{!7, !8}
!8 = !{!"llvm.loop.mustprogress"}
!9 = !{!"a cycle", !10}
!10 = !{!9}
!11 = !DISubroutineType(types: !{})
"#;

/// Each stage must be valid, and be the very module that it was made from.
fn stages(texts: &[&str]) -> Vec<Stage> {
    let mut series = Series::default();
    texts.iter().for_each(|source| series.push("version", text::read(source.as_bytes()).unwrap()));
    let stages = series.finish();
    for (stage, source) in stages.iter().zip(texts) {
        assert_eq!(
            text::write::to_string(&stage.module),
            text::write::to_string(&text::read(source.as_bytes()).unwrap())
        );
        assert_eq!(verify::module(&stage.module), []);
    }
    stages
}

fn changed_nodes(stages: &[Stage]) -> usize {
    let (before, after) = (&stages[0].module, &stages[1].module);
    diff::metadata(before, after, after.order.get(), true).len()
}

#[test]
fn names_numbers_and_order_are_no_change() {
    let swap = |text: &str, one: &str, other: &str| text.replace(one, "\0").replace(other, one).replace('\0', other);
    let mut copy = MODULE.replace("pair.1", "pair.27").replace("%0", "%3").replace("done", "finish");
    for (one, other) in
        [("%one", "%two"), ("#0", "#1"), ("!3", "!7"), ("!4", "!9"), ("ptr @0", "ptr @1"), ("\"a\\", "\"b\\")]
    {
        copy = swap(&copy, one, other);
    }
    let (start, end) = (copy.find("define void").unwrap(), copy.find("attributes").unwrap());
    let second: String = copy.drain(start..end).collect();
    copy.insert_str(copy.find("define i32").unwrap(), &second);
    for other in [MODULE, &copy] {
        let stages = stages(&[MODULE, other, MODULE]);
        assert!(stages[1].is_inferred() && !stages[0].is_inferred());
        assert_eq!((changes(&stages, 1), changes(&stages, 2), changed_nodes(&stages)), (vec![], vec![], 0));
    }
}

#[test]
fn one_edit_shows_as_just_that() {
    let edits: [(&str, &str, &[&str], usize); 12] = [
        ("%index, %one", "%index, %two", &["@first changed add"], 0),
        ("add i32", "add nsw i32", &["@first changed add"], 0),
        ("add i32", "sub i32", &["@first changed sub"], 0),
        ("{ cold }", "{ hot }", &["@first changed call"], 0),
        ("{ nounwind }", "{ nounwind nofree }", &["@first changed"], 0),
        ("i32 7", "i32 8", &["@count changed"], 0),
        ("c\"b", "c\"z", &["@ changed"], 0),
        ("i32, i64", "i32, i16", &["@first changed getelementptr"], 0),
        ("  ret void", "  fence seq_cst\n  ret void", &["@second added fence"], 0),
        ("%one, !dbg !6", "%one, !dbg !5", &["@first changed add"], 0),
        ("line: 2)", "line: 2, column: 9)", &[], 1),
        ("mustprogress", "unroll.disable", &[], 1),
    ];
    for (old, new, expected, nodes) in edits {
        assert!(MODULE.contains(old));
        let stages = stages(&[MODULE, &MODULE.replace(old, new)]);
        assert_eq!(changes(&stages, 1), expected, "{new}");
        assert_eq!(changed_nodes(&stages), nodes, "{new}");
    }
}

#[test]
fn a_global_that_comes_back_is_the_same_global() {
    let stages = stages(&[MODULE, "@other = global i8 0", MODULE]);
    assert!(changes(&stages, 1).contains(&"@first removed".into()));
    assert_eq!(stages[0].module.find_global(b"first"), stages[2].module.find_global(b"first"));
}

/// Unoptimised code without names is the hardest to match, because nearly every line looks like many others.
#[test]
fn any_one_edit_of_repetitive_code_is_found() {
    const SLOTS: usize = 4;
    let mut random = fastrand::Rng::with_seed(8);
    let module = |steps: &[[usize; 3]]| {
        let mut text = String::from("define void @f() {\n");
        (1..=SLOTS).for_each(|slot| text += &format!("%{slot} = alloca i32\n"));
        for (&[from, amount, to], n) in steps.iter().zip((SLOTS + 1..).step_by(2)) {
            let sum = n + 1;
            text += &format!(
                "%{n} = load i32, ptr %{from}\n%{sum} = add i32 %{n}, {amount}\nstore i32 %{sum}, ptr %{to}\n"
            );
        }
        text + "ret void\n}"
    };
    for _ in 0..200 {
        let mut steps: Vec<_> =
            (0..30).map(|_| [1..=SLOTS, 1..=2, 1..=SLOTS].map(|range| random.usize(range))).collect();
        let (before, step, part) = (module(&steps), random.usize(..steps.len()), random.usize(..4));
        let expected = match ["load", "add", "store"].get(part) {
            Some(opcode) => {
                steps[step][part] = steps[step][part] % SLOTS + 1;
                vec![format!("@f changed {opcode}")]
            }
            None => {
                steps.remove(step);
                ["add", "load", "store"].map(|opcode| format!("@f removed {opcode}")).into()
            }
        };
        let mut found = changes(&stages(&[&before, &module(&steps)]), 1);
        found.sort();
        assert_eq!(found, expected, "step {step} of\n{before}");
    }
}
