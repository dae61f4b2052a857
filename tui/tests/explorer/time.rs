//! Stages, diffs, running passes and saving.

use ecsir_engine::{Stage, outside, text};
use ecsir_tui::{Effect, demo};

use crate::{Session, stages};

#[test]
fn the_cursor_stays_on_its_instruction() {
    let mut session = Session::demo();
    session
        .play("/@audit Enter [")
        .is_on("@audit")
        .play("] ] ]")
        .is_on("@audit")
        .play("]")
        .is_on("statepoint")
        .is_on("@audit");
    session.play("9[ /load Enter");
    let load = session.copied();
    session.play("]").shows("That line is gone").play("] [ [").is_on(&load);
}

#[test]
fn changes_are_stepped_through() {
    let mut session = Session::demo();
    session.play(".").shows("against input").is_on("%book.addr = alloca").play(",").is_on("load");
    session.play(">").shows("─ add_order").is_on("alloca").play("<").shows("─ checkout");
    session.play("d d s").shows("Changed by mem2reg").shows("add_order");
}

#[test]
fn a_history_names_the_passes() {
    let mut session = Session::demo();
    session.play("/phi Enter t").shows("mem2reg made it").play("[ /load Enter 0").shows("mem2reg removed it");
    session.play("] /@discounted Enter 0").shows("inline removed it");
}

#[test]
fn passes_complete_run_and_replace_later_stages() {
    let mut session = Session::open(stages(demo::IR, ""), 0);
    session.play(": mem2 Tab").shows("› mem2reg").play(",globaldce Enter").shows("= phi").shows("globaldce");
    session.play(": nonsense Enter").shows("unknown pass").play("Esc 9[ :").shows("replaces 2 later stages");
    session.play("attrib Enter").shows("attributor").lacks("mem2reg");
}

#[test]
fn saving_asks_before_it_replaces() {
    let mut session = Session::demo();
    session
        .play("w Enter")
        .shows("Wrote demo.mem2reg.ll")
        .play("w Ctrl-u Cargo.toml Enter")
        .shows("That file exists")
        .play("Esc");
    assert_eq!(session.saved.lock().unwrap()[..], [("demo.mem2reg.ll".into(), 5, 1)]);
}

#[test]
fn dot_keeps_names_as_text() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("flow-{}.dot", std::process::id()));
    let source = "define void @\"a\\22b\"() {\n\"x\\5C\":\n br label %y\ny:\n br label %y\n}";
    let mut session = Session::open(stages(source, ""), 0);
    session.play("W Ctrl-u").explorer.handle(crossterm::event::Event::Paste(path.display().to_string()));
    session.play("Enter").shows("Wrote");
    let dot = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    for part in [r#"label="a\"b";"#, r#"b0 [label="\"x\\\\\":\l"#, "b0 -> b1;", "b1 -> b1;"] {
        assert!(dot.contains(part), "{part} is not in {dot}");
    }
}

#[test]
fn saving_can_be_cancelled_and_quitting_waits_for_it() {
    let mut session = Session::demo();
    session.explorer.play("w Ctrl-u endless.ll Enter Esc");
    session.settle().shows("Cancelled; endless.ll is as it was");
    session.explorer.play("w Ctrl-u quick.ll Enter q");
    assert_eq!(session.explorer.take_effects(), []);
    assert_eq!(session.settle().explorer.take_effects(), [Effect::Quit]);
    assert_eq!(session.saved.lock().unwrap().len(), 1);
}

/// The demo's stages, each followed by a hundred that change nothing.
fn long_pipeline() -> Session {
    let idle = |stage: &Stage| vec![Stage { name: "idle".into(), ..Stage::input(stage.module.clone()) }; 100];
    let padded =
        stages(demo::IR, demo::PASSES).into_iter().flat_map(|stage| [vec![stage.clone()], idle(&stage)].concat());
    Session::open(padded.collect(), 0)
}

#[test]
fn stepping_skips_the_stages_that_left_the_function_alone() {
    let mut session = long_pipeline();
    session
        .shows("0/504  0/3 here")
        .play("/@audit Enter )")
        .shows("101/504  1/3 here")
        .shows("mem2reg +")
        .is_on("@audit");
    session.play("2)").shows("404/504").play("] (").shows("404/504").play("9( (").shows("No earlier stage");
    // Before a job has traced the function.
    session.explorer.play("J ) )");
    session.settle().shows(" 2/");
}

#[test]
fn the_list_of_passes_is_searched_and_narrowed() {
    let mut session = long_pipeline();
    session
        .play("P")
        .shows("505 of 505")
        .shows("no change")
        .play("inl")
        .shows("1 of 505")
        .play("Enter")
        .shows("202/504");
    session.play("P Tab").shows("4 of 505").lacks("no change").play("Down Enter").shows("404/504");
    session.play("P Tab 2 Enter").shows(" 2/504").play("H").shows("404/504");
}

#[test]
fn a_history_leaves_out_idle_stages_and_leads_to_the_diff() {
    let mut session = long_pipeline();
    session.play("/load Enter t").shows("0 input has it").shows("101 mem2reg removed it");
    session.play("Tab j j Enter").shows("against idle").is_on("load");
}

#[test]
fn a_source_line_is_followed_through_the_passes_and_into_callers() {
    let mut session = Session::demo();
    session.resize(160, 60).play("f discounted Enter /sdiv Enter T").shows("History of demo.c:").shows("1 mem2reg");
    session.shows("In other functions").shows("2 inline in checkout").play("G Enter").shows("against");
}

#[test]
fn stages_from_outside_show_what_was_inferred() {
    let mut series = outside::Series::default();
    for (name, narrowed, weight) in [("first", false, 1), ("weighed", false, 2), ("narrowed", true, 2)] {
        let test = match narrowed {
            false => "%w = zext i16 %x to i32\n %m = and i32 %w, 4096\n %c = icmp eq i32 %m, 0",
            true => "%n = and i16 %x, 4096\n %c = icmp eq i16 %n, 0",
        };
        let source = format!(
            "define void @main() {{\n ret void\n}}\ndefine i1 @f(i16 %x) {{\n {test}\n ret i1 %c\n}}\n!w = !{{!0}}\n!0 = !{{i32 {weight}}}"
        );
        series.push(name, text::read(source.as_bytes()).unwrap());
    }
    let mut session = Session::open(series.finish(), 2);
    session.play("/4096 Enter t").shows("2 narrowed ").shows("by likeness").lacks("1 weighed");
    session.shows("- %m = and i32 %w, 4096").shows("+ %n = and i16 %x, 4096");
    session.play("[ s").shows("1 metadata node").shows("= !{i32 1}").shows("= !{i32 2}");
}
