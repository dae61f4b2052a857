//! Stages, diffs, running passes and saving.

use ecsir_tui::demo;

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
