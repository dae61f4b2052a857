//! `ecsir show positions`.

use serde_json::json;

use crate::{Sandbox, assert_has};

const SOURCE: &str = "declare void @log()
define void @clear(ptr %p) {
  store i32 0, ptr %p, align 4
  ret void
}
define void @reset(ptr noundef %state) {
  call void @clear(ptr %state)
  call void @log()
  ret void
}
";

#[test]
fn facts_come_with_their_reasons_and_failures_with_their_blockers() {
    let sandbox = Sandbox::new();
    sandbox.write("reset.ll", SOURCE);
    let text = sandbox.succeed("show positions reset.ll --func reset --calls");
    assert_has(&text, "declared noundef");
    assert_has(&text, "`store i32 0, ptr %p, align 4` in @clear must execute");
    assert_has(&text, "blocked  nounwind\n      `call void @log()` in @reset");
    assert_has(&text, "call-site argument @reset/call");

    sandbox.succeed("snapshot reset.ll -passes=attributor -o reset.ecsir");
    assert_eq!(sandbox.succeed("show positions reset.ecsir --func reset --calls"), text);
    let entry = &sandbox.json("show positions reset.ll --position @reset/arg0")["functions"][0]["positions"][0];
    assert_eq!((&entry["kind"], &entry["declared"]), (&json!("argument"), &json!(["noundef"])));
    assert_has(&sandbox.expect(1, "show positions reset.ll --position @reset/arg1").1, "is not a position");
}
