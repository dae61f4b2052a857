use ecsir_engine::mapper::ValueMap;
use ecsir_systems::extract::{Options, extract};

use super::*;

const CALLS: &str = "
@text = private constant [2 x i8] c\"a\\00\"
@label = global ptr blockaddress(@leaf, %end)
@other.name = alias ptr (), ptr @leaf
define internal ptr @leaf() {\n br label %end\nend:\n ret ptr @text\n}
define linkonce_odr ptr @middle() {\n %r = call ptr @leaf()\n ret ptr %r\n}
define ptr @top() {\n %r = call ptr @middle()\n ret ptr %r\n}
";

fn extracted(source: &str, name: &str, options: Options) -> String {
    let module = read(source);
    printed(&extract(&module, &[global(&module, name)], options, &mut ValueMap::default()).unwrap())
}

#[test]
fn what_a_function_uses_is_declared_and_the_rest_is_left_behind() {
    let text = extracted(CALLS, "middle", Options::default());
    check(&text, &["declare hidden ptr @leaf()", "define weak_odr ptr @middle()"], &["@top", "@text", "@label"]);
}

#[test]
fn recursion_takes_callees_and_constants_can_keep_their_contents() {
    let text = extracted(CALLS, "top", Options { recursive: true, keep_const_init: true, delete: false });
    check(
        &text,
        &["@text = hidden constant [2 x i8] c", "define hidden ptr @leaf()", "define weak_odr ptr @middle"],
        &[],
    );
}

#[test]
fn an_alias_brings_its_target() {
    check(
        &extracted(CALLS, "other.name", Options::default()),
        &["@other.name = alias", "define hidden ptr @leaf"],
        &[],
    );
}

#[test]
fn a_chain_of_aliases_is_defined_whole_or_not_at_all() {
    let source = format!("{CALLS}@third.name = alias ptr (), ptr @other.name");
    check(&extracted(&source, "third.name", Options::default()), &["@other.name = alias", "@third.name = alias"], &[]);
    check(&extracted(&source, "other.name", Options { delete: true, ..Options::default() }), &["@leaf"], &["= alias"]);
}

#[test]
fn deleting_leaves_nothing_that_needs_the_body() {
    let text = extracted(CALLS, "leaf", Options { delete: true, ..Options::default() });
    check(&text, &["@label = global ptr inttoptr (i32 1 to ptr)", "declare hidden ptr @leaf()", "@top"], &["= alias"]);
}

#[test]
fn debug_info_comes_only_for_what_is_taken() {
    check(&extracted(WITH_DEBUG_INFO, "other", Options::default()), &["!llvm.dbg.cu"], &["\"outer\"", "\"counter\""]);
    check(&extracted(WITH_DEBUG_INFO, "counter", Options::default()), &["globals: !"], &["\"spare\"", "DISubprogram"]);
}
