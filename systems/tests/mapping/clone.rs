use ecsir_engine::mapper::ValueMap;
use ecsir_engine::world::Journal;
use ecsir_systems::clone::{self, CloneError};
use ecsir_systems::globaldce::remove_dead_globals;
use ecsir_systems::mapping::{How, Mapping, record_clone};

use super::*;

fn cloned(source: &str, name: &str) -> String {
    let mut module = read(source);
    let original = global(&module, name);
    clone::function(&mut module, original, b"copy", &mut ValueMap::default()).unwrap();
    printed(&module)
}

#[test]
fn a_clone_has_its_own_scopes_and_shares_types_and_inlined_callees() {
    let text = cloned(WITH_DEBUG_INFO, "outer");
    let twice = ["name: \"outer\"", "name: \"x\"", "distinct !DILocation(line: 3", "inlinedAt"];
    let once = ["DICompileUnit", "name: \"S\"", "name: \"inner\"", "name: \"z\"", "DILexicalBlock"];
    assert_eq!(
        (twice.map(|part| text.matches(part).count()), once.map(|part| text.matches(part).count())),
        ([2; 4], [1; 5])
    );
}

#[test]
fn a_clone_jumps_to_its_own_blocks_and_has_its_own_loops_but_calls_the_original() {
    let text = cloned(
        "define void @f() {
           indirectbr ptr blockaddress(@f, %again), [label %again]
         again:
           call void @f(), !kept !1
           br label %again, !llvm.loop !0
         }
         !0 = distinct !{!0}
         !1 = distinct !{}",
        "f",
    );
    check(
        &text,
        &["define void @copy()", "blockaddress(@copy, %again)", "call void @f(), !kept !0", "!llvm.loop !2"],
        &[],
    );
}

#[test]
fn a_clone_needs_a_body_and_a_free_name_and_can_be_traced() {
    let mut module = read("declare void @d()\ndefine void @f() {\n ret void\n}");
    let ([declared, defined], map) = (["d", "f"].map(|name| global(&module, name)), &mut ValueMap::default());
    assert_eq!(clone::function(&mut module, declared, b"x", map), Err(CloneError::NoBody));
    assert_eq!(clone::function(&mut module, defined, b"d", map), Err(CloneError::NameTaken));
    let (copy, mut journal) = (clone::function(&mut module, defined, b"x", map).unwrap(), Journal::new(true));
    record_clone(&mut journal, &module.tables, defined, copy, map);
    let traced: Vec<_> =
        Mapping::from_global(&journal.notes(), defined).map(|found| (found.how, found.receiver)).collect();
    assert_eq!(traced, [(How::Cloned, copy)]);
}

#[test]
fn a_cloned_module_prints_the_same_unless_definitions_are_left_out() {
    let module = read(WITH_DEBUG_INFO);
    let copy = |defines: &dyn Fn(GlobalId) -> bool| {
        printed(&clone::module(&module, defines, &mut ValueMap::default()).unwrap())
    };
    assert_eq!(copy(&|_| true), printed(&module));
    check(&copy(&|id| id != global(&module, "outer")), &["declare i32 @outer(i32)", "define i32 @other()"], &[]);
}

#[test]
fn dead_globals_go_with_their_cycles_and_comdats_stay_whole() {
    let mut module = read(
        "$group = comdat any
         @kept = global ptr @member
         @member = linkonce_odr global i8 0, comdat($group)
         @sibling = linkonce_odr global i8 0, comdat($group)
         @dead.data = internal global ptr @dead.code
         declare void @dead.declared()
         define internal ptr @dead.code() {\n call void @dead.declared()\n ret ptr @dead.data\n}
         !named = !{!0}
         !0 = !{ptr getelementptr (i8, ptr @dead.data, i64 1), ptr @kept}",
    );
    assert_eq!(remove_dead_globals(&mut module).len(), 3);
    check(&printed(&module), &["@sibling", "!{null, ptr @kept}"], &["dead"]);
}
