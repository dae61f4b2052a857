//! Moving, finding, searching and the mouse.

use std::sync::Arc;

use crossterm::event::{MouseButton, MouseEventKind};
use ecsir_engine::Chunk;
use ecsir_engine::store::{Damage, Lazy, Source};
use ecsir_tui::{Effect, Loaded, demo};

use crate::{FAULTY, NAMES, Session, stages};

#[test]
fn following_and_going_back() {
    let mut session = Session::demo();
    session.play("/@add_order Enter Enter").is_on("define internal ptr addrspace(1) @add_order");
    session.play("H").is_on("call ptr addrspace(1) @add_order").play("L").is_on("define");
    session.play("H l Enter").is_on("%book.addr.0 = phi").play("$ gd").is_on("for.inc:");
    session.play("j gm").is_on("!DILocation(line: 38").play("l Enter").is_on("!DILexicalBlock");
    session.play("f total Enter 3G").is_on("br label").play("G").is_on("}").play("gg 2}").is_on("for.cond:");
}

#[test]
fn uses_and_callers_are_lists_to_jump_through() {
    let mut session = Session::demo();
    session
        .play("/%count Enter u")
        .shows("3 users of %count")
        .play("Enter")
        .is_on("@read_number")
        .play("x")
        .is_on("load");
    session
        .play("f discounted Enter gc")
        .shows("2 lines in 2 globals")
        .play("j Enter")
        .is_on("@discounted")
        .shows("─ checkout");
}

#[test]
fn searches_wrap_count_and_filter() {
    let mut session = Session::demo();
    session.play("/phi Enter").shows("1 of 2 matching").play("n").shows("2 of 2").play("n").shows("1 of 2");
    session.play("/ret Esc").is_on("phi").play("/nowhere").shows("0 matching").play("Enter n").shows("No match here");
    session.play("&void Enter").lacks("= phi").shows("@audit").play("Esc").shows("= phi");
    session.play("g/ sdiv Enter").shows("1 line in 1 global").play("Enter").is_on("sdiv").shows("─ discounted");
}

#[test]
fn debug_info_is_hidden_until_asked_for() {
    let mut session = Session::demo();
    session.play("/@audit Enter").lacks("dbg").shows("demo.c:42  audit(price);");
    session.play("D").shows("#dbg_value").is_on("@audit").is_on("!dbg");
}

#[test]
fn the_finder_demangles_and_sorts() {
    let mut session = Session::open(stages(NAMES, ""), 0);
    session.shows("@‹core::ptr::drop_in_place›").play("R").shows("@_ZN4core3ptr");
    session.play("f ordcan").shows("shop::Order::cancel(int)").lacks("drop_in_place");
    Session::demo()
        .play("f Tab Enter")
        .is_on("@checkout")
        .play("9] f Tab Tab Tab")
        .shows("relocations")
        .play("Enter")
        .is_on("@checkout");
}

#[test]
fn a_faulty_module_opens_on_its_faults() {
    let mut session = Session::open(stages(FAULTY, ""), 0);
    session.shows("faults in input").play("Enter").is_on("%a = add").shows("!  3");
    session.play("e e G Enter").is_on("ret i32 0").play(":mem2reg Enter").shows("passes do not run");
}

#[test]
fn the_mouse_selects_follows_and_drags() {
    let (mut session, press) = (Session::demo(), MouseEventKind::Down(MouseButton::Left));
    let (callee, below) = (session.locate("@add_order"), session.locate("@audit"));
    session.mouse(press, callee).is_on("call ptr addrspace(1) @add_order");
    assert_eq!(session.mouse(MouseEventKind::Drag(MouseButton::Left), below).copied().lines().count(), 3);
    session.mouse(press, callee).mouse(press, callee).is_on("define internal");
    let stage = session.locate("input");
    session
        .mouse(press, stage)
        .shows("alloca")
        .resize(100, 12)
        .mouse(MouseEventKind::ScrollDown, (50, 5))
        .lacks("define");
}

#[test]
fn help_runs_what_it_finds() {
    Session::demo().play("? dominators Enter").shows("Control flow").play("g").shows("gc callers");
}

#[test]
fn an_unreadable_input_ends_the_explorer() {
    let mut session = Session::loading(|| Err("no such luck".into()));
    assert_eq!(session.explorer.take_effects(), [Effect::Fail("no such luck".into())]);
}

#[test]
fn a_damaged_part_is_reported_and_the_rest_still_reads() {
    struct Rotten;
    impl Source<Chunk> for Rotten {
        fn load(&self, _: u32) -> Result<Chunk, Damage> {
            Err(Damage("chunk 0 is damaged".into()))
        }
    }
    let mut stages = stages(demo::IR, "mem2reg");
    stages[0].module.chunks[0] = Lazy::deferred(Arc::new(Rotten), 0);
    let mut session = Session::loading(|| Ok(Loaded { stages, current: 1, inputs: Vec::new(), is_trusted: true }));
    session.play("[").shows("chunk 0 is damaged").play("j j").is_on("alloca").play("f total Enter").is_on("@total");
}
