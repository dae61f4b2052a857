//! Each lens answers its question on the demo, within a few keys.

use ecsir_engine::Stage;
use ecsir_engine::world::Journal;
use ecsir_systems::link::{Linker, Options};
use ecsir_tui::{Loaded, demo};

use crate::{Session, stages};

#[test]
fn why_a_pointer_is_live_at_a_safepoint() {
    let mut session = Session::demo();
    session.resize(160, 40).play("v x").shows("Safepoint @read_number").shows("%book.addr.0 base →").shows("used at");
    session.play("Tab j j Enter").is_on("store ptr addrspace(1) %book.addr.0");
    session
        .play("/@audit Enter")
        .shows("Safepoint @audit")
        .shows("is rematerialised from %call")
        .shows("the base of %price");
}

#[test]
fn why_a_function_is_not_nounwind() {
    let mut session = Session::demo();
    session.resize(160, 50).play("p").shows("✗ nounwind").shows("call @read_number").shows("no body here");
    session.play("f total Enter").shows("✓ nounwind").play("$").shows("argument 0 %order");
}

#[test]
fn where_an_inlined_instruction_came_from() {
    let mut session = Session::demo();
    session.resize(160, 40).play("] /sdiv Enter m").shows("inlined from @discounted").shows("source discounted");
    session.play("o").shows("─ discounted").is_on("%div = sdiv").shows("inlined into @total").shows("copy checkout");
    session.play("o").shows("source discounted").is_on("%div = sdiv");
    session.play("f checkout Enter /@total Enter").shows("not inlined, since the call or the callee is noinline");
}

#[test]
fn why_a_slot_was_not_promoted() {
    let mut session = Session::demo();
    session.resize(160, 40).play("m x").shows("%count was not promoted").play("Tab Enter").is_on("@read_number");
    session.play("/phi Enter").shows("Stands for the slot").play("Tab Enter").is_on("alloca").shows("was promoted");
}

#[test]
fn an_unnamed_slot_goes_by_its_number_in_view() {
    let source = "declare void @g(ptr)\ndefine void @f() {\n %1 = alloca i8\n %2 = alloca i8\n call void @g(ptr %2)\n ret void\n}";
    Session::open(stages(source, "mem2reg"), 1)
        .play("m x")
        .shows("%1 was not promoted")
        .play("[")
        .shows("%2 was not promoted");
}

#[test]
fn a_pointer_leads_to_its_relocations() {
    Session::demo().resize(160, 40).play("/%book.addr.0 Enter m").shows("after safepoints").shows("gc.relocate");
}

#[test]
fn a_lens_offers_the_pass_that_it_needs() {
    let mut session = Session::open(stages(demo::IR, ""), 0);
    session.play("m x").shows("Run mem2reg").play("Tab Enter p").shows("Run attributor").play("Tab Enter").shows("✗");
}

#[test]
fn a_linked_function_shows_beside_its_input() {
    let source = stages("define i8 @f(i8 %x) {\n %y = mul i8 %x, 3\n ret i8 %y\n}", "").remove(0);
    let (mut linker, mut journal) = (Linker::default(), Journal::new(true));
    linker.add("f.ll", &source.module, Options::default(), &mut journal).unwrap();
    let stages = vec![Stage { notes: journal.notes(), ..Stage::input(linker.finish().unwrap()) }];
    let inputs = vec![Stage { name: "f.ll".into(), ..source }];
    let mut session = Session::loading(|| Ok(Loaded { stages, current: 0, inputs, is_trusted: false }));
    session.play("/mul Enter m").shows("linked from @f of f.ll").shows("─ source f").play("o").shows("another input");
}

#[test]
fn the_inspector_explains_attributes() {
    Session::demo()
        .play("f total Enter i")
        .shows("noinline ")
        .shows("Linkage   external")
        .play("j j j j")
        .shows("2 users");
}

#[test]
fn positions_follow_a_call_through_inlining() {
    let source = "declare void @leaf(ptr)
        define void @middle(ptr %p) {
          call void @leaf(ptr %p)
          ret void
        }
        define void @top(ptr %q) {
          call void @middle(ptr nonnull %q)
          ret void
        }";
    let mut session = Session::open(stages(source, "inline,attributor"), 0);
    session.resize(160, 60).play("f top Enter /call Enter p").shows("inline inlined this call");
    session.shows("Call of @middle").shows("declared nonnull").shows("Function @middle in attributor");
    let mut session = Session::open(stages(source, "attributor,inline"), 2);
    session.resize(160, 60).play("f top Enter /call Enter p").shows("a copy of one in @middle");
    session.shows("Call of @leaf in attributor").shows("no body here");
}

#[test]
fn a_job_finds_the_live_values_of_a_large_function() {
    let body: String = (1..2000).map(|n| format!("%v{n} = add i32 %v{}, %v0\n", n - 1)).collect();
    let mut session = Session::open(stages(&format!("define i32 @f(i32 %v0) {{\n{body}ret i32 %v1999\n}}"), ""), 0);
    session.explorer.play("9j v");
    session.draw();
    session.shows("Finding the live values").settle().shows("2 values live after this line").shows("peak 2");
}
