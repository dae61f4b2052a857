//! `ecsir bench`. These check what is reported, never how long it took.

use serde_json::Value;

use super::{PROGRAM, Sandbox, assert_has};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn pass_fields(report: &Value, field: &str) -> Value {
    report["passes"].as_array().unwrap().iter().map(|pass| pass[field].clone()).collect()
}

#[test]
fn each_step_is_reported_with_the_size_of_the_module_that_it_was_given() {
    let report = Sandbox::new().json("bench in.ll -passes=function(mem2reg,dce) --runs 3 --threads 1");
    assert_eq!(pass_fields(&report, "name"), serde_json::json!(["mem2reg", "dce"]));
    assert_eq!(pass_fields(&report, "instructions"), serde_json::json!([10, 7]));
    assert_eq!([&report["runs"], &report["threads"], &report["write"]["instructions"]], [3, 1, 6]);
    let others = ["read", "verify", "verify_result", "write", "process"].map(|name| &report[name]);
    for step in report["passes"].as_array().unwrap().iter().chain(others) {
        let [least, median, most] = ["min_seconds", "seconds", "max_seconds"].map(|field| number(&step[field]));
        assert!(0.0 < least && least <= median && median <= most, "{step}");
        assert!((number(&step["instructions_per_second"]) * median - number(&step["instructions"])).abs() < 1e-6);
        assert!(!cfg!(target_os = "linux") || number(&step["peak_bytes"]) > 1e5, "{step}");
    }
}

#[test]
fn any_format_is_measured_and_written_in_kind_even_from_a_pipe() {
    let sandbox = Sandbox::new();
    for (name, format) in [("in.bc", "bitcode"), ("in.ecsir", "snapshot")] {
        sandbox.succeed(&format!("opt in.ll -o {name}"));
        assert_eq!(sandbox.json(&format!("bench {name} --runs 1"))["emit"], format);
    }
    let piped = sandbox.run("bench - --runs 2 --json -disable-verify --emit bitcode", PROGRAM.as_bytes());
    let report: Value = serde_json::from_slice(&piped.stdout).unwrap();
    assert!(report["instructions"] == 10 && report["verify"].is_null() && piped.stderr.is_empty(), "{report}");
}

#[test]
fn a_baseline_is_paired_by_name_and_its_differences_are_told() {
    let sandbox = Sandbox::new();
    sandbox.succeed("bench in.ll -passes=dce,dce --runs 1 --threads 1 --save old.json");
    let mut old: Value = serde_json::from_slice(&sandbox.read("old.json")).unwrap();
    old["passes"][0]["seconds"] = 100.0.into();
    old["passes"][1]["seconds"] = 200.0.into();
    sandbox.write("old.json", old.to_string());

    let again = "bench in.ll -passes=mem2reg,dce,dce --runs 1 --threads 2 --baseline old.json";
    let baselines = pass_fields(&sandbox.json(again), "baseline");
    assert!(baselines[0].is_null() && baselines[1]["seconds"] == 100.0 && baselines[2]["seconds"] == 200.0);
    let table = sandbox.succeed(again);
    assert_has(&table, "200 s");
    assert_has(&table, "the baseline ran with --threads 1");
}

#[test]
fn bad_input_a_bad_baseline_and_a_missing_peer_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.ll", "define void @f() {\n  ret i32 0\n}\n");
    assert_eq!(sandbox.expect(1, "bench bad.ll"), sandbox.expect(1, "opt bad.ll -S"));
    assert_has(&sandbox.expect(1, "bench in.ll --baseline in.ll").1, "not a run of `ecsir bench`");
    assert_has(&sandbox.expect(1, "bench in.ll --against ./absent").1, "cannot run ./absent");
    let unpaired = "bench in.ll -passes=dce --against opt-22 --against-passes dce,dce";
    assert_has(&sandbox.expect(2, unpaired).1, "one pass for each");
}

#[test]
#[cfg(unix)]
fn an_interrupted_run_leaves_no_scratch_folder() {
    let (sandbox, temporary) = (Sandbox::new(), tempfile::tempdir().unwrap());
    let folders = || std::fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().path());
    let mut child = sandbox.command("bench -").env("TMPDIR", temporary.path()).spawn().unwrap();
    // It waits for the end of its input, which it is copying there.
    let _input = child.stdin.take();
    while !folders().any(|folder| folder.join("input").exists()) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    assert!(std::process::Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
    assert!(!child.wait().unwrap().success() && folders().count() == 0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_is_measured_beside_each_step_that_it_has() {
    let sandbox = Sandbox::new();
    sandbox.succeed("opt in.ll -o in.ecsir");
    for file in ["in.ll", "in.ecsir"] {
        let flags = "-strip-debug -passes=mem2reg,inline -inline-threshold=9 --against opt-22 --runs 1";
        let report = sandbox.json(&format!("bench {file} {flags}"));
        let theirs = pass_fields(&report, "against");
        assert!(theirs[0].is_null() && theirs[1].is_object() && theirs[2].is_object(), "{theirs}");
        let (ours, theirs) = (&report["process"], &report["process"]["against"]);
        assert!((number(&theirs["speed"]) * number(&ours["seconds"]) - number(&theirs["seconds"])).abs() < 1e-9);
        assert!(number(&theirs["memory"]) > 0.0 && report["against"]["version"].as_str().unwrap().starts_with("22."));
    }
}
