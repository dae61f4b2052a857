//! `show live` and `show safepoints`.

use serde_json::json;

use super::{Sandbox, assert_has};

const REWRITE: &str = "-passes=rewrite-statepoints-for-gc";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("gc.ll", PROGRAM);
    sandbox
}

#[test]
fn live_values_are_listed_at_blocks_and_instructions() {
    let sandbox = sandbox();
    let blocks = &sandbox.json("show live gc.ll")["functions"][0]["blocks"];
    assert_eq!((&blocks[0]["live_in"], &blocks[1]["live_in"]), (&json!(["%c", "%a", "%b"]), &json!(["%either"])));
    let point = &sandbox.json("show live gc.ll --func f --at entry:2")["functions"][0];
    assert_eq!(point["before"], json!(["%in.a", "%either"]));
    assert_eq!(point["after"][1]["next_use"]["path"], json!(["%next"]));
    assert_has(&sandbox.succeed("show live gc.ll --func f --value %either"), "in %next from its start to `store");
    assert_has(
        &sandbox.expect(1, "show live gc.ll --func f --at nowhere").1,
        "@f has no block or instruction `nowhere`",
    );
}

#[test]
fn a_forecast_a_snapshot_and_rewritten_text_tell_the_same_story() {
    let sandbox = sandbox();
    sandbox.succeed(&format!("snapshot gc.ll {REWRITE} -o gc.ecsir"));
    sandbox.succeed(&format!("opt gc.ll {REWRITE} -S -o out.ll"));
    for file in ["gc.ll", "gc.ecsir", "out.ll"] {
        let report = sandbox.json(&format!("show safepoints {file}"));
        assert_eq!((&report["forecast"], &report["relocations"]), (&json!(file == "gc.ll"), &json!(3)));
        let either = &report["functions"][0]["safepoints"][0]["live"][2];
        assert_eq!((&either["value"], &either["next_use"]["path"]), (&json!("%either"), &json!(["%next"])));
        assert_eq!(report["functions"][0]["not_safepoints"][0]["kind"], "leaf");
    }
    let text = sandbox.succeed("show safepoints gc.ecsir");
    for line in
        ["%a.relocated: the base of %in.a", "rematerialised  %in.a from %a, as %in.a.remat", "dead            %b"]
    {
        assert_has(&text, line);
    }
}

#[test]
fn a_flag_names_other_strategies() {
    let sandbox = sandbox();
    sandbox.write("mine.ll", PROGRAM.replace("statepoint-example", "mine").replace("addrspace(1)", "addrspace(7)"));
    assert_has(&sandbox.succeed("show safepoints mine.ll"), "the strategy \"mine\" is unknown");
    assert_eq!(sandbox.json("show safepoints mine.ll --gc-strategy=mine=7 --gc-strategy=other")["relocations"], 3);
    assert_has(&sandbox.expect(2, &format!("opt mine.ll {REWRITE} -S --gc-strategy=mine=x")).1, "address spaces");
}

const PROGRAM: &str = r#"
declare void @collect()
declare void @use(ptr addrspace(1)) "gc-leaf-function"

define void @f(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  %in.a = getelementptr i8, ptr addrspace(1) %a, i64 8
  %either = select i1 %c, ptr addrspace(1) %in.a, ptr addrspace(1) %b
  call void @collect()
  call void @use(ptr addrspace(1) %in.a)
  br label %next
next:
  store i8 0, ptr addrspace(1) %either
  ret void
}
"#;
