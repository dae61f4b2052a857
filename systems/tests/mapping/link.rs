use ecsir_engine::world::Journal;
use ecsir_systems::link::{LinkError, Linker, Options};

use super::*;

/// Links the inputs, which are called `0.ll`, `1.ll` and so on; the last has these options.
fn link(inputs: &[&str], last: Options) -> Result<String, LinkError> {
    let mut linker = Linker::default();
    for (number, input) in inputs.iter().enumerate() {
        let options = if number + 1 == inputs.len() { last } else { Options::default() };
        linker.add(&format!("{number}.ll"), &read(input), options, &mut Journal::new(false))?;
    }
    Ok(printed(&linker.finish()?))
}

pub fn linked(inputs: &[&str]) -> String {
    link(inputs, Options::default()).unwrap()
}

fn refusal(inputs: &[&str]) -> String {
    link(inputs, Options::default()).unwrap_err().to_string()
}

#[test]
fn the_stronger_linkage_prevails() {
    let cases = [
        ("weak global i8 1", "global i8 2", "= global i8 2"),
        ("global i8 1", "weak global i8 2", "= global i8 1"),
        ("weak global i8 1", "weak global i8 2", "weak global i8 1"),
        ("linkonce global i8 1", "weak global i8 2", "weak global i8 2"),
        ("available_externally global i8 1", "linkonce global i8 2", "linkonce global i8 2"),
        ("common global i8 0, align 8", "common global i32 0, align 4", "common global i32 0, align 8"),
        ("external hidden global i8", "unnamed_addr global i8 2", "= hidden global i8 2"),
    ];
    for (first, second, expected) in cases {
        check(&linked(&[&format!("@v = {first}\n@use = global ptr @v"), &format!("@v = {second}")]), &[expected], &[]);
    }
}

#[test]
fn a_conflict_names_the_symbol_and_both_files() {
    let message = refusal(&["@v = external global i8", "@v = global i8 1", "", "@v = global i8 2"]);
    assert_eq!(message, "the symbol `v` is defined twice: see 1.ll and 3.ll");
}

#[test]
fn locals_give_up_their_names_and_come_only_if_used() {
    let text = linked(&[
        "@v = internal global i8 1\n@a = global ptr @v\n@unused = internal global i8 0",
        "@v = global i8 2",
        "@v = internal global i8 3\n@b = global ptr @v",
    ]);
    check(
        &text,
        &["@v.1 = internal global i8 1", "@a = global ptr @v.1", "@v = global i8 2", "@b = global ptr @v.2"],
        &["unused"],
    );
}

#[test]
fn a_definition_in_another_address_space_is_cast_for_earlier_users() {
    let text = linked(&["@v = external global i8\n@a = global ptr @v", "@v = addrspace(1) global i8 1"]);
    check(&text, &["@a = global ptr addrspacecast (ptr addrspace(1) @v to ptr)"], &[]);
}

#[test]
fn comdats_are_chosen_whole() {
    let group = |selection: &str, ty: &str, extra: &str| {
        format!("$c = comdat {selection}\n@c = global {ty} 1, comdat\n@{extra} = global i8 0, comdat($c)")
    };
    check(
        &linked(&[&group("any", "i8", "first"), &group("any", "i32", "second")]),
        &["@first", "global i8 1"],
        &["@second"],
    );
    check(
        &linked(&[&group("largest", "i8", "first"), &group("largest", "i32", "second")]),
        &["i32 1", "@second"],
        &["@first"],
    );
    check(
        &refusal(&[&group("samesize", "i8", "a"), &group("samesize", "i32", "b")]),
        &["comdat `c`", "0.ll and 1.ll"],
        &[],
    );
}

#[test]
fn an_alias_keeps_the_definition_that_lost() {
    let text = linked(&["@v = global i8 1", "@v = weak global i8 2\n@a = alias i8, ptr @v\n@use = global ptr @v"]);
    check(&text, &["@v.1 = internal global i8 2", "@use = global ptr @v\n", "@a = alias i8, ptr @v.1"], &[]);
}

#[test]
fn constructors_are_appended_unless_their_symbol_lost() {
    let input = |priority: u32| {
        format!(
            "@key = weak global i8 0\ndeclare void @init()
             @llvm.global_ctors = appending global [2 x {{ i32, ptr, ptr }}] [
               {{ i32, ptr, ptr }} {{ i32 {priority}, ptr @init, ptr null }},
               {{ i32, ptr, ptr }} {{ i32 {priority}0, ptr @init, ptr @key }}]"
        )
    };
    check(&linked(&[&input(1), &input(2)]), &["[3 x", "i32 1,", "i32 10,", "i32 2,"], &["i32 20,"]);
    let message = refusal(&["@l = appending global [1 x i8] [i8 1]", "@l = appending global [1 x i16] [i16 1]"]);
    check(&message, &["`l`", "element type"], &[]);
}

#[test]
fn structs_keep_their_names_and_merge_only_with_equal_or_missing_bodies() {
    let text = linked(&[
        "%Same = type { i8 }\n%Clash = type { i8 }\n%Late = type opaque
         @a = global { %Same, %Clash } zeroinitializer\n@late = external global %Late\n@use = global ptr @late",
        "%Same = type { i8 }\n%Clash = type { i16 }\n%Late = type { i32 }\n%Twin = type { i8 }
         @b = global { %Same, %Clash, %Late, %Twin } zeroinitializer",
    ]);
    check(
        &text,
        &["%Late = type { i32 }", "%Clash.1 = type { i16 }", "{ %Same, %Clash.1, %Late, %Twin }"],
        &["opaque"],
    );
}

#[test]
fn functions_come_in_the_order_reached_and_variables_in_their_inputs() {
    let text = linked(&["@early = internal global i8 0\n@table = global [2 x ptr] [ptr @second, ptr @early]
        define void @first() {\n ret void\n}\ndefine void @second() {\n ret void\n}"]);
    check(&text, &["@early =", "@table =", "define void @second", "define void @first"], &[]);
}

#[test]
fn an_empty_string_in_metadata_is_not_null() {
    check(&linked(&["!named = !{!0}\n!0 = !{!\"\", null}"]), &["!{!\"\", null}"], &[]);
}

#[test]
fn module_flags_merge_as_they_say() {
    let flag = |behaviour: u32, value: &str| {
        format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 {behaviour}, !\"k\", {value}}}")
    };
    check(&linked(&[&flag(7, "i32 1"), &flag(7, "i32 2")]), &["i32 7, !\"k\", i32 2"], &[]);
    check(&linked(&[&flag(8, "i32 1"), &flag(8, "i32 2")]), &["i32 8, !\"k\", i32 1"], &[]);
    check(&linked(&[&flag(1, "i32 1"), &flag(4, "i32 2")]), &["i32 4, !\"k\", i32 2"], &[]);
    check(&linked(&[&flag(6, "!{i8 1, i8 2}"), &flag(6, "!{i8 2, i8 3}")]), &["!{i8 1, i8 2, i8 3}"], &[]);
    assert_eq!(
        refusal(&[&flag(1, "i32 1"), &flag(1, "i32 2")]),
        "the module flag `k` has two values: see 0.ll and 1.ll"
    );
}

#[test]
fn debug_types_with_one_identifier_become_the_first_definition() {
    let input = |fields: &str| {
        format!(
            "!types = !{{!0}}\n!0 = distinct !{{!1}}
             !1 = !DICompositeType(tag: DW_TAG_structure_type, {fields}, identifier: \"_ZTS1S\")"
        )
    };
    let text = linked(&[&input("flags: DIFlagFwdDecl"), &input("size: 8"), &input("size: 16")]);
    check(&text, &["size: 8"], &["FwdDecl", "size: 16"]);
}

#[test]
fn options_narrow_hide_or_override() {
    let program = "@wanted = external global ptr\n@main = global ptr @wanted\n@held = global i8 1";
    let library = "@wanted = global ptr @helper\n@helper = global i8 0\n@extra = global i8 0\n@held = global i8 2";
    let text = link(&[program, library], Options { only_needed: true, internalize: true, overrides: false }).unwrap();
    check(&text, &["@wanted = internal global", "@helper = internal global", "@held = global i8 1"], &["@extra"]);
    let text = link(&[program, library], Options { overrides: true, ..Options::default() }).unwrap();
    check(&text, &["@extra", "@held = global i8 2"], &[]);
}

#[test]
fn an_intrinsic_follows_the_struct_type_that_its_name_spells() {
    let input = |function: &str, field: &str| {
        format!(
            "%S = type {{ {field} }}
             declare %S @llvm.ssa.copy.s_Ss(%S)
             declare {{ i1, [2 x %S] }} @llvm.target.op.a2s_Ss.i8(i8)
             define %S @{function}(%S %x) {{
               call {{ i1, [2 x %S] }} @llvm.target.op.a2s_Ss.i8(i8 0)
               %y = call %S @llvm.ssa.copy.s_Ss(%S %x)
               ret %S %y
             }}"
        )
    };
    let text = linked(&[&input("a", "i8"), &input("b", "i16"), &input("c", "i16")]);
    let renamed = ["@llvm.target.op.a2s_S.1s.i8(i8 0)", "call %S.1 @llvm.ssa.copy.s_S.1s(%S.1 %x)"];
    check(&text, &[&["call %S @llvm.ssa.copy.s_Ss(", "@b"][..], &renamed, &["@c"], &renamed].concat(), &[]);
    assert_eq!(text.matches("declare").count(), 4);
}

/// `@f`, which jumps through `@table`.
fn with_labels(table: &str, properties: &str, comdat: &str) -> String {
    format!(
        "@{table} = global ptr blockaddress(@f, %{table})
         define {properties} void @f() {comdat} {{
           %to = load ptr, ptr @{table}
           indirectbr ptr %to, [label %{table}]
         {table}:
           ret void
         }}\n"
    )
}

#[test]
fn a_block_address_never_passes_to_another_body() {
    let (lost, kept) = ("@old = global ptr inttoptr (i32 1 to ptr)", "@new = global ptr blockaddress(@f, %new)");
    let (weak, strong) = (with_labels("old", "weak", "") + "@user = global ptr @f", with_labels("new", "", ""));
    check(&linked(&[&weak, &strong]), &[lost, "@user = global ptr @f", kept], &[]);
    check(&linked(&[&strong, &weak]), &[kept, lost], &[]);
    check(&linked(&[&weak, "@f = global i8 0"]), &[lost, "@f = global"], &[]);

    let group = |ty: &str| format!("$c = comdat largest\n@c = global {ty} 0, comdat\n");
    check(&linked(&[&(group("i8") + &with_labels("old", "", "comdat($c)")), &group("i16")]), &[lost], &["define"]);
}

#[test]
fn the_copy_that_an_alias_keeps_has_the_block_addresses() {
    let aliased = with_labels("old", "weak", "") + "@a = alias void (), ptr @f";
    let text = linked(&[&with_labels("new", "", ""), &aliased]);
    check(&text, &["blockaddress(@f, %new)", "blockaddress(@f.1, %old)", "alias void (), ptr @f.1"], &["@f.2"]);
}
