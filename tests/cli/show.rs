//! `ecsir show`.

use serde_json::json;

use crate::{Sandbox, assert_has};

#[test]
fn a_function_is_found_by_symbol_or_demangled_name_in_any_format() {
    let sandbox = Sandbox::new();
    sandbox.succeed("snapshot in.ll -o in.ecsir");
    let expected = sandbox.succeed("show ir in.ll --func _ZN2ns5twiceEi");
    assert!(expected.starts_with("; ns::twice(int)\ndefine i32 @_ZN2ns5twiceEi(") && !expected.contains("@main"));
    for name in ["@_ZN2ns5twiceEi", "ns::twice", "ns::twice(int)"] {
        assert_eq!(sandbox.succeed(&format!("show ir in.ecsir --func {name}")), expected);
    }
    assert_has(&sandbox.expect(1, "show ir in.ecsir --func mian").1, "did you mean `main`?");
    assert_has(&sandbox.expect(1, "show ir in.ll --func twice").1, "did you mean `ns::twice(int)`?");
}

#[test]
fn a_stage_can_be_picked_among_those_that_passes_add() {
    let sandbox = Sandbox::new();
    let at = |stage: &str| sandbox.succeed(&format!("show ir in.ll -passes=mem2reg,dce --stage {stage}"));
    assert_eq!(at("0"), sandbox.succeed("opt in.ll -S"));
    assert_eq!(at("mem2reg"), sandbox.succeed("opt in.ll -S -passes=mem2reg"));
    let main = &sandbox.json("show ir in.ll --func main")["globals"][0];
    assert_eq!(main["blocks"][0]["instructions"][2], json!({"origin": 3, "opcode": "ret", "text": "ret i32 %result"}));
}

#[test]
fn uses_are_found_in_bodies_initializers_and_constants() {
    let sandbox = Sandbox::new();
    sandbox.succeed("snapshot in.ll -o in.ecsir");
    for query in ["", " --func counter", " --func ns::twice"] {
        assert_eq!(
            sandbox.json(&format!("show uses in.ecsir{query}")),
            sandbox.json(&format!("show uses in.ll{query}"))
        );
    }
    assert_has(
        &sandbox.succeed("show uses in.ecsir --func counter"),
        "@counter has 1 user\n  @main\n    operand 0 in %0: %seen = load",
    );
    let twice = sandbox.succeed("show uses in.ecsir --func ns::twice");
    for part in [
        "has 2 users",
        "\n  @table\n",
        "  %2 = mul i32 %x, 3  ; 0 uses\n",
        "    operand 1 in %0: %3 = add i32 %1, %1\n",
    ] {
        assert_has(&twice, part);
    }
    let values = &sandbox.json("show uses in.ll --func ns::twice --value x")["globals"][0]["values"];
    assert_eq!((values.as_array().unwrap().len(), values[0]["uses"].as_array().unwrap().len()), (1, 2));
}

#[test]
fn changes_follow_origins_and_not_numbers() {
    let sandbox = Sandbox::new();
    let expected = "\
=== stage 1: mem2reg
@_ZN2ns5twiceEi (ns::twice(int)): 3 removed, 1 changed
-  %slot = alloca i32, align 4
-  store i32 %x, ptr %slot, align 4
-  %1 = load i32, ptr %slot, align 4
 ...
-  %3 = add i32 %1, %1
+  %2 = add i32 %x, %x

=== stage 2: dce
@_ZN2ns5twiceEi (ns::twice(int)): 1 removed
-  %1 = mul i32 %x, 3

";
    assert_eq!(sandbox.succeed("show changes in.ll -passes=mem2reg,dce -U 0"), expected);
    sandbox.succeed("snapshot in.ll -passes=mem2reg,dce -o all.ecsir");
    assert_eq!(sandbox.succeed("show changes all.ecsir -U 0 --func ns::twice"), expected);
    assert_eq!(sandbox.succeed("show changes all.ecsir --func main"), "no changes\n");
    let stages = &sandbox.json("show changes all.ecsir --stage dce")["stages"];
    assert_eq!((stages.as_array().unwrap().len(), &stages[0]["globals"][0]["removed"]), (1, &json!(1)));
}

#[test]
fn stats_count_each_stage_and_say_what_changed() {
    let sandbox = Sandbox::new();
    let stats = sandbox.json("show stats in.ll -passes=mem2reg");
    assert_eq!([&stats["stages"][0]["instructions"], &stats["stages"][1]["instructions"]], [10, 7]);
    assert_eq!(stats["text_bytes"], sandbox.succeed("opt in.ll -S -passes=mem2reg").len());
    let opcodes = stats["tables"][1]["rows"].as_array().unwrap();
    assert!(opcodes.contains(&json!({"name": "alloca", "count": 0, "bytes": 0, "change": -1, "bytes_change": -30})));
    assert_has(&sandbox.succeed("show stats in.ll --top 1"), "7  ns::twice(int)\n        ... and 1 more\n");
}

#[test]
fn a_row_of_the_stats_leads_to_its_code() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox.succeed("show stats in.ll --by opcode --row mul"),
        "(ns::twice(int))\n           %2 = mul i32 %x, 3\n",
    );
    assert_has(&sandbox.succeed("show stats in.ll --by function --row twice(int)"), "7  @_ZN2ns5twiceEi");
    assert_has(&sandbox.expect(1, "show stats in.ll --by function --row twice").1, "did you mean `ns::twice(int)`?");
    assert_eq!(sandbox.json("show stats in.ll --by opcode")["tables"].as_array().unwrap().len(), 1);
}

#[test]
fn a_source_line_is_followed_into_its_callers() {
    let sandbox = Sandbox::new();
    let source = r#"
        define internal i32 @next(i32 %x) !dbg !2 {
          %dead = mul i32 %x, 3, !dbg !4
          %sum = add i32 %x, 1, !dbg !4
          ret i32 %sum, !dbg !5
        }
        define i32 @main(i32 %n) !dbg !3 {
          %got = call i32 @next(i32 %n), !dbg !6
          ret i32 %got, !dbg !6
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!7}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: "src/a.c", directory: "/home")
        !2 = distinct !DISubprogram(name: "next", file: !1, unit: !0, spFlags: DISPFlagDefinition)
        !3 = distinct !DISubprogram(name: "main", file: !1, unit: !0, spFlags: DISPFlagDefinition)
        !4 = !DILocation(line: 2, scope: !2)
        !5 = !DILocation(line: 3, scope: !2)
        !6 = !DILocation(line: 7, scope: !3)
        !7 = !{i32 2, !"Debug Info Version", i32 3}"#;
    sandbox.write("lines.ll", source);
    let outline = |flags: &str| {
        let text = sandbox.succeed(&format!("show history lines.ll -passes=dce,inline,globaldce {flags}"));
        let heads = text.lines().map(|line| line.split(" = ").last().unwrap().split(" i32").next().unwrap().to_owned());
        let marks = text.lines().map(|line| &line[..1]);
        marks.zip(heads).map(|(mark, head)| format!("{mark}{}", head.trim_start_matches('='))).collect::<Vec<_>>()
    };
    let all = outline("--line a.c:2");
    assert_eq!(all[..5], ["= stage 0: input in @next", " mul", " add", "= stage 1: dce in @next", "-mul"]);
    assert!(all.windows(2).any(|pair| pair == ["= stage 2: inline in @main", "+add"]), "{all:?}");
    assert!(all.windows(2).any(|pair| pair[0].ends_with("in @next") && pair[1] == "-add"), "{all:?}");
    assert_eq!(outline("--line 2 --func main"), ["= stage 2: inline in @main", "+add"]);
    assert_has(&sandbox.expect(1, "show history lines.ll --line b.c:2").1, "no instruction is at line 2 of b.c");
}

#[test]
fn a_value_has_a_history() {
    let expected = "\
=== stage 0: input in @_ZN2ns5twiceEi (ns::twice(int))
   %3 = add i32 %1, %1
=== stage 1: mem2reg in @_ZN2ns5twiceEi (ns::twice(int))
-  %3 = add i32 %1, %1
+  %2 = add i32 %x, %x
";
    assert_eq!(Sandbox::new().succeed("show history in.ll -passes=mem2reg,dce --func ns::twice --value %1"), expected);
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.ll", "define void @\"a\\1B[2J\\0A\\FF\"() {\n  %\"\\1B\" = alloca i8\n  ret void\n}\n");
    for topic in ["ir", "uses", "changes", "stats"] {
        let line = format!("show {topic} odd.ll -passes=mem2reg");
        let text = sandbox.succeed(&line) + &sandbox.json(&line).to_string();
        assert!(text.contains("a\\1B[2J\\0A\\FF") && !text.contains('\x1b'), "{text}");
    }
}
