//! Limits in text.

use ecsir::engine::limits::MAX_NESTING;
use ecsir::systems::registry::PASSES;

use crate::Sandbox;

/// `first`, then a hundred lines of `next`, in which `NEW` is the line's number and `OLD` the one before.
fn chain(first: &str, next: &str) -> String {
    let line = |number: u32| next.replace("NEW", &number.to_string()).replace("OLD", &(number - 1).to_string()) + "\n";
    format!("{first}\n{}", (1..=100).map(line).collect::<String>())
}

fn nest(open: &str, middle: &str, close: &str, depth: u32) -> String {
    [open.repeat(depth as usize), middle.into(), close.repeat(depth as usize)].concat()
}

fn function(body: &str) -> String {
    format!("define void @f(ptr %p, i1 %c) {{\n{body}\nret void\n}}\n")
}

fn nested(depth: u32) -> [String; 5] {
    [
        format!("@g = external global {}", nest("[1 x ", "i8", "]", depth)),
        format!("@g = external global {}", nest("{", "i8", "}", depth)),
        format!("@g = global ptr {}", nest("getelementptr (i8, ptr ", "@g", ", i64 1)", depth)),
        format!("!a = !{{!0}}\n!0 = {}", nest("!{", "", "}", depth)),
        (1..depth).map(|at| format!("%t{at} = type {{ %t{} }}\n", at - 1)).collect::<String>() + "%t0 = type { i8 }",
    ]
}

#[test]
fn text_past_a_limit_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    for text in [MAX_NESTING + 2, 20_000].into_iter().flat_map(nested) {
        sandbox.assert_refused("deep.ll", text, "more than 512 levels deep");
    }
    let huge_splat = "<4000000000 x i32> splat (i32 1)";
    let lanes = |lane: &str| format!("<50000 x ptr> splat (ptr {lane})");
    let cases = [
        ("@g = external global i8388609".into(), "8388608"),
        ("@g = external addrspace(16777216) global i8".into(), "16777215"),
        ("@g = external global <4294967296 x i8>".into(), "4294967295"),
        ("@g = external global [18446744073709551616 x i8]".into(), "18446744073709551615"),
        ("@g = external global i8, align 8589934592".into(), "align"),
        ("@g = global [4000000000 x i8] c\"a\"".into(), "has 1 bytes"),
        ("@g = global [4000000000 x i64] [i64 1]".into(), "has 1 members"),
        (format!("@g = global i64 {}", "9".repeat(3_000_000)), "an integer"),
        ("!134217728 = !{}".into(), "134217727"),
        ("!a = !{!134217727}".into(), "!134217727"),
        ("@268435455 = global i8 0".into(), "cannot name a global"),
        ("declare void @f() #268435456".into(), "268435455"),
        (function("%4294967296 = add i8 1, 1"), "4294967296"),
        (function("add i8 %4000000000, 1"), "4000000000"),
        (function("extractvalue [4000000000 x i8] poison, 268435456"), "268435455"),
        ("@g = global <4000000000 x ptr> splat (ptr @g)".into(), "parts"),
        (function(&format!("shufflevector <2 x i8> poison, <2 x i8> poison, {huge_splat}")), "parts"),
        (format!("@g = global {}", lanes(&format!("extractelement ({}, i32 0)", lanes("@g")))), "parts"),
        (chain("%t0 = type i8", "%tNEW = type [1 x { %tOLD, %tOLD }]") + "@g = external global %t100", "parts"),
        (chain("%t0 = type i8", "%tNEW = type target(\"t\", %tOLD, %tOLD)") + "declare %t100 @f()", "parts"),
    ];
    for (number, (text, cause)) in cases.into_iter().enumerate() {
        sandbox.assert_refused(&format!("{number}.ll"), text, cause);
    }
}

/// Small modules that stand for huge things.
fn vast() -> Vec<String> {
    let with_type = |ty: &str| {
        format!(
            "@g = global {ty} zeroinitializer
             declare void @use(ptr)
             define internal {ty} @pass({ty} %x, ptr %copy) alwaysinline gc \"statepoint-example\" {{
               %slot = alloca {ty}
               store {ty} %x, ptr %slot
               call void @use(ptr %copy)
               %y = load {ty}, ptr %slot
               %z = freeze {ty} %y
               ret {ty} %z
             }}
             define void @f(ptr %p) gc \"statepoint-example\" {{
               %slot = alloca {ty}
               %x = load {ty}, ptr %p
               store {ty} %x, ptr %slot
               call void @use(ptr %slot)
               %y = call {ty} @pass({ty} %x, ptr %p)
               store {ty} %y, ptr %p
               ret void
             }}"
        )
    };
    let doubled = |leaf: &str| chain(&format!("%t0 = type {{ {leaf} }}"), "%tNEW = type { %tOLD, %tOLD }");
    let mut texts = vec![
        "@268435454 = global i8 0\n%268435454 = type { i8 }\n!a = !{!134217727}\n!134217727 = !{}".into(),
        "declare void @f() #268435455\nattributes #268435455 = { nounwind }".into(),
        function("%4000000000 = add i8 1, 1\nbr label %4000000001\n4000000001:"),
        function("%x = add i8388608 -1, -2\n%y = lshr i8388608 %x, 8388607\nstore i8388608 %y, ptr %p"),
        function("%x = alloca i64, i64 -1\ncall void @llvm.memset.p0.i64(ptr %x, i8 0, i64 -1, i1 false)"),
        chain("!0 = !{}", "!NEW = !{!OLD, !OLD}") + &function("br label %on, !llvm.loop !100\non:") + "!a = !{!100}",
        chain("!0 = !{!\"byte\", !{!\"root\"}, i64 0}", "!NEW = !{!\"t\", !OLD, i64 0, !OLD, i64 0}")
            + &function("load i8, ptr %p, !tbaa !{!100, !0, i64 0}"),
        function(&(chain("%v0 = load i64, ptr %p", "%vNEW = add i64 %vOLD, %vOLD") + "store i64 %v100, ptr %p")),
        function(&(chain("%v0 = alloca i8", "%vNEW = select i1 %c, ptr %vOLD, ptr %vOLD") + "store i8 0, ptr %v100")),
        chain("@a0 = global i8 0", "@aNEW = alias i8, getelementptr (i8, ptr @aOLD, i64 ptrtoint (ptr @aOLD to i64))"),
    ];
    for leaf in ["i8", "ptr addrspace(1)", "{}"] {
        texts.push(doubled(leaf) + &with_type("%t100"));
        texts.push(doubled(leaf) + &with_type("%t28").replace("ptr %copy)", "ptr byval(%t28) %copy)"));
        texts.push(with_type(&format!("[400000000 x {leaf}]")));
        texts.push(with_type(&format!("[18446744073709551615 x [18446744073709551615 x {leaf}]]")));
    }
    texts.push(doubled("{}") + &with_type("{ %t100, [400000000 x {}], ptr addrspace(1) }"));
    texts.extend(["<400000000 x ptr addrspace(1)>", "<4294967295 x i1>", "i8388608"].map(with_type));
    texts
}

#[test]
fn text_within_the_limits_costs_little_whatever_it_stands_for() {
    let sandbox = Sandbox::new();
    for (number, text) in nested(MAX_NESTING - 1).into_iter().chain(vast()).enumerate() {
        let name = format!("{number}.ll");
        sandbox.write(&name, text + "\ndefine void @gc.safepoint_poll() { ret void }");
        for line in [format!("opt {name} -o a.bc"), "opt a.bc -o a.ecsir".into(), "opt a.ecsir -S".into()] {
            assert_eq!(sandbox.capped(&line), (0, String::new()), "{name}");
        }
        // A pass may refuse what it cannot follow.
        for pass in PASSES {
            sandbox.capped(&format!("snapshot {name} -passes={} -o a.ecsir", pass.name));
        }
        sandbox.capped(&format!("link {name} in.ll -S"));
    }
}
