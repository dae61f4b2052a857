//! `ecsir link`, `ecsir extract` and `ecsir show mappings`.

use super::*;

const CALLER: &str = "\
%Pair = type { i32, i32 }
@pair = global %Pair zeroinitializer, !note !0
declare i32 @main()
define i32 @start() {
  %status = call i32 @main()
  ret i32 %status
}
!0 = !{!\"kept\"}
";

#[test]
fn a_conflict_is_bad_input_and_an_override_settles_it() {
    let sandbox = Sandbox::new();
    sandbox.write("other.ll", "define i32 @main() {\n ret i32 7\n}");
    assert_has(&sandbox.expect(1, "link in.ll other.ll -S").1, "`main` is defined twice: see in.ll and other.ll");
    assert_has(&sandbox.succeed("link in.ll --override other.ll -S"), "ret i32 7");
}

#[test]
fn the_two_halves_of_an_extraction_link_back_together() {
    let sandbox = Sandbox::new();
    sandbox.succeed("snapshot in.ll -o in.ecsir");
    sandbox.succeed("extract in.ecsir --func ns::twice -o part.ll");
    sandbox.succeed("extract in.ll --rfunc twice --delete -o rest.ll");
    assert_eq!([sandbox.text("part.ll"), sandbox.text("rest.ll")].map(|text| text.matches("define").count()), [1, 1]);
    assert!(!sandbox.text("part.ll").contains("@counter"));
    assert_eq!(sandbox.succeed("link rest.ll part.ll -S").matches("define").count(), 2);
}

#[test]
fn extracting_what_is_not_there_says_so() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.expect(1, "extract in.ll --func mian -S").1, "did you mean `main`?");
    assert_has(&sandbox.expect(1, "extract in.ll --func counter -S").1, "`counter` is no function");
    assert_has(&sandbox.expect(1, "extract in.ll --rglob ^x -S").1, "no variable matches");
    sandbox.expect(2, "extract in.ll -S");
}

#[test]
fn an_inlined_body_is_traced_from_either_function() {
    let sandbox = Sandbox::new();
    for function in ["main", "ns::twice"] {
        let text = sandbox.succeed(&format!("show mappings in.ll -passes=mem2reg,inline --func {function}"));
        assert_has(&text, "@_ZN2ns5twiceEi inlined into @main at %result");
        assert_has(&text, "-> %seen");
    }
    let stage = &sandbox.json("show mappings in.ll -passes=inline")["stages"][0];
    assert_eq!(
        (&stage["calls"][0]["inlined"], &stage["copies"][0]["pairs"][0]["source"]["text"]),
        (&true.into(), &"%x".into())
    );
}

#[test]
fn a_linked_snapshot_says_where_symbols_types_and_metadata_are_from() {
    let sandbox = Sandbox::new();
    sandbox.write("caller.ll", CALLER);
    sandbox.succeed("link in.ll caller.ll -o all.ecsir");
    let text = sandbox.succeed("show mappings all.ecsir");
    for part in ["@main of in.ll linked as @main", "@start of caller.ll", "type     %Pair", "metadata !0"] {
        assert_has(&text, part);
    }
    assert_has(&sandbox.succeed("show mappings all.ecsir --func start"), "-> %status");
}

#[test]
fn every_command_that_suggests_stripping_debug_info_can_do_it() {
    let sandbox = Sandbox::new();
    let flags = "!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}";
    sandbox.write("bad.ll", format!("define void @f() !dbg !1 {{\n ret void\n}}\n{flags}\n!1 = !{{}}"));
    for command in ["verify bad.ll", "link in.ll bad.ll -S", "extract bad.ll --func f -S"] {
        assert_has(&sandbox.expect(1, command).1, "-strip-debug");
        assert!(!sandbox.succeed(&format!("{command} -strip-debug")).contains("!dbg"));
    }
}
