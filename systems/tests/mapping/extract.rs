use ecsir_engine::mapper::ValueMap;
use ecsir_systems::extract::{Options, extract};

use super::*;

const CALLS: &str = "
@text = private constant [2 x i8] c\"a\\00\"
@other.name = alias ptr (), ptr @leaf
define internal ptr @leaf() {\n ret ptr @text\n}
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
    check(&text, &["declare hidden ptr @leaf()", "define weak_odr ptr @middle()"], &["@top", "@text", "@other.name"]);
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
    let rest = extracted(&source, "other.name", Options { delete: true, ..Options::default() });
    check(&rest, &["declare hidden ptr @leaf()", "@top"], &["= alias"]);
}

const TIED: &str = "
$group = comdat any
@0 = private constant i8 7
@__unnamed_0 = global ptr @0
@member = linkonce_odr global ptr @0, comdat($group)
@labels = internal constant [1 x ptr] [ptr getelementptr (i8, ptr blockaddress(@jumper, %end), i64 0)]
@inside = alias i8, ptr getelementptr (i8, ptr @member, i64 1)
@chosen = ifunc void (), ptr @resolver
define linkonce_odr void @group() comdat {\n call void @chosen()\n ret void\n}
define internal ptr @resolver() {\n ret ptr @jumper\n}
define void @jumper() {\n %to = load ptr, ptr @labels\n indirectbr ptr %to, [label %end]\nend:\n ret void\n}
define ptr @labeller() {\n ret ptr blockaddress(@jumper, %end)\n}
define void @framed() {\n %slot = alloca i8\n call void (...) @llvm.localescape(ptr %slot)\n ret void\n}
define ptr @filter(ptr %frame) {\n %p = call ptr @llvm.localrecover(ptr @framed, ptr %frame, i32 0)\n ret ptr %p\n}
";

#[test]
fn the_two_halves_link_back_together_whatever_is_chosen() {
    let module = read(TIED);
    let definitions = |module: &Module| module.globals().filter(|(_, global)| !global.is_declaration()).count();
    for (id, _) in module.globals() {
        let halves = [false, true].map(|delete| {
            printed(
                &extract(&module, &[id], Options { delete, ..Options::default() }, &mut ValueMap::default()).unwrap(),
            )
        });
        assert_eq!(halves.iter().map(|half| definitions(&read(half))).sum::<usize>(), definitions(&module));
        let whole = link::linked(&[&halves[0], &halves[1]]);
        assert_eq!(definitions(&read(&whole)), definitions(&module), "in\n{whole}");
        check(&whole, &[], &["inttoptr", "external"]);
    }
}

#[test]
fn a_constructor_stays_with_the_global_that_it_is_for() {
    let entries =
        "[{ i32, ptr, ptr } { i32 1, ptr @fill, ptr @table }, { i32, ptr, ptr } { i32 1, ptr @late, ptr null }]";
    for list in ["llvm.global_ctors", "llvm.global_dtors"] {
        let source = format!(
            "@table = linkonce_odr global i32 0
             @{list} = appending global [2 x {{ i32, ptr, ptr }}] {entries}
             define internal void @fill() {{\n ret void\n}}
             define internal void @late() {{\n ret void\n}}"
        );
        for chosen in ["table", list, "fill"] {
            let [part, rest] =
                [false, true].map(|delete| extracted(&source, chosen, Options { delete, ..Options::default() }));
            check(&link::linked(&[&part, &rest]), &[entries], &[]);
            check(&link::linked(&[&rest, &part]), &[entries], &[]);
        }
    }
}

#[test]
fn only_what_is_tied_comes_along() {
    let text = extracted(TIED, "group", Options::default());
    check(&text, &["@member = weak_odr", "@inside = alias", "declare void @chosen()"], &["@resolver", "@jumper"]);
}

#[test]
fn debug_info_comes_only_for_what_is_taken() {
    check(&extracted(WITH_DEBUG_INFO, "other", Options::default()), &["!llvm.dbg.cu"], &["\"outer\"", "\"counter\""]);
    check(&extracted(WITH_DEBUG_INFO, "counter", Options::default()), &["globals: !"], &["\"spare\"", "DISubprogram"]);
}
