//! The statistics, and the way from each row to its code.

use crate::{NAMES, Session, stages};

#[test]
fn a_row_leads_to_its_instructions_and_back() {
    let mut session = Session::demo();
    session.play("#").shows("[section]").shows("function bodies").play("l /sdiv Enter").shows("1 of ").lacks("alloca");
    session.play("Enter").shows("opcode sdiv: 1 instruction in 1 function").play("Enter").is_on("= sdiv");
    session.play("Esc").shows("[opcode]").shows("with sdiv").play("h h").shows("[source file]").shows("demo.c");
    session.play("] h /discounted Enter Enter").shows("inlined from discounted").play("Enter").is_on("icmp sge");
}

#[test]
fn rows_show_what_the_stage_changed() {
    let mut session = Session::demo();
    let row = session.play("# l d").copied();
    assert!(row.ends_with("load") && row.matches(" -").count() == 2, "{row}");
    session.shows("by change").lacks("sdiv").play("[").shows("This stage changed no row");
}

#[test]
fn a_generic_leads_to_its_copies_and_a_function_to_itself() {
    let source = "define void @_Z1fIiEvv() {\n ret void\n}\ndefine void @_Z1fIcEvv() {\n fence acquire\n ret void\n}";
    let mut session = Session::open(stages(source, ""), 0);
    session
        .play("# l l l l Enter")
        .shows("generic f: 2 globals")
        .shows("1 void f<int>()")
        .play("Enter")
        .is_on("_Z1fIcEvv");
    session.play("# h j Enter").lacks("Statistics").is_on("_Z1fIiEvv").play("#").shows("[function]").shows("2/2");
}

#[test]
fn a_row_that_is_gone_leads_to_the_stage_before() {
    let mut session = Session::open(stages("define void @f() {\n %a = alloca i8\n ret void\n}", "mem2reg"), 1);
    session.play("# l d Enter Enter").is_on("%a = alloca");
}

#[test]
fn sections_and_kinds_of_metadata_list_their_members() {
    let mut session = Session::open(stages(NAMES, ""), 0);
    session.play("# /named Enter Enter").shows("2 lines").shows("!llvm.dbg.cu");
    session.play("Esc l l /DILoc Enter Enter").shows("1 node").play("Enter").is_on("DILocation(line: 2");
}
