//! `ecsir snapshot`, and snapshots as input.

use crate::{Sandbox, assert_has};

#[test]
fn every_stage_is_kept_and_found_by_pass_or_number() {
    let sandbox = Sandbox::new();
    sandbox.succeed("snapshot in.ll -passes=mem2reg,dce -o all.ecsir");
    sandbox.succeed("verify all.ecsir");
    for (stage, passes) in [(" --stage 0", ""), (" --stage mem2reg", " -passes=mem2reg"), ("", " -passes=mem2reg,dce")]
    {
        assert_eq!(
            sandbox.succeed(&format!("opt all.ecsir -S{stage}")),
            sandbox.succeed(&format!("opt in.ll -S{passes}"))
        );
    }
    assert_has(&sandbox.expect(2, "opt all.ecsir -S --stage gvn").1, "0 input, 1 mem2reg, 2 dce");
}

#[test]
fn saving_over_the_open_snapshot_adds_stages() {
    let sandbox = Sandbox::new();
    sandbox.succeed("snapshot in.ll -passes=mem2reg,dce -o at-once.ecsir");
    sandbox.succeed("snapshot in.ll -passes=mem2reg -o grown.ecsir");
    sandbox.succeed("snapshot grown.ecsir -passes=dce -o grown.ecsir");
    assert_eq!(sandbox.succeed("show changes grown.ecsir"), sandbox.succeed("show changes at-once.ecsir"));
}

#[test]
fn the_bytes_are_the_same_for_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let function = |n| {
        format!(
            "define i32 @f{n}(i1 %c) {{\n%s{n} = alloca i32\nstore i32 {n}, ptr %s{n}\n%v = load i32, ptr %s{n}\nret i32 %v\n}}\n"
        )
    };
    sandbox.write("many.ll", (0..12_000).map(function).collect::<String>());
    let [one, two, many] = [1, 2, 16]
        .map(|threads| sandbox.run(&format!("snapshot many.ll -passes=mem2reg -o - --threads {threads}"), b"").stdout);
    assert!(one == two && one == many);
    assert!(sandbox.run("verify -", &one).status.success());
}

#[test]
fn a_bad_file_is_refused_for_what_it_is() {
    let sandbox = Sandbox::new();
    sandbox.succeed("snapshot in.ll -o good.ecsir");
    let good = sandbox.read("good.ecsir");
    let mut flipped = good.clone();
    flipped[good.windows(7).position(|window| window == b"counter").unwrap()] ^= 1;
    let cases: [(&[u8], _); 4] = [
        (&good[..100], "truncated"),
        (b"", "truncated"),
        (&flipped, "damaged"),
        (b"PK\x03\x04", "not an ecsir snapshot"),
    ];
    for (bytes, verdict) in cases {
        sandbox.write("bad.ecsir", bytes);
        for line in ["verify bad.ecsir", "opt bad.ecsir -S", "show ir bad.ecsir --func main"] {
            let (output, error) = sandbox.expect(1, line);
            assert_has(&error, verdict);
            assert_eq!(output, "");
        }
    }
}

#[test]
fn an_old_declaration_that_is_dropped_leaves_nothing_dangling() {
    let sandbox = Sandbox::new();
    sandbox.write("old.ll", "declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #7\n");
    sandbox.succeed("snapshot old.ll -o old.ecsir");
    assert_eq!(sandbox.succeed("opt old.ecsir -S"), sandbox.succeed("opt old.ll -S"));
}
