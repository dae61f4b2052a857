//! The attributor and `inferattrs`.
//!
//! Each `.ll` file here states what must be deduced in `; has POSITION attribute | attribute` lines, and what would be
//! false in `; lacks POSITION keyword keyword` lines.

mod random;

use std::fmt::Write;

use ecsir_engine::position::Position;
use ecsir_engine::text::write::{Printer, to_string};
use ecsir_engine::{AttrKind, Module, Stage, text, verify};
use ecsir_systems::attributor::{Link, Options, Reason, explain, explain_position};
use ecsir_systems::pipeline::{Pipeline, Progress};

fn transformed(source: &str, passes: &str) -> Module {
    let mut module = text::read(source.as_bytes()).unwrap();
    assert!(verify::module(&module).is_empty(), "bad input: {:?}", verify::module(&module));
    Pipeline::parse(passes).unwrap().run(&mut module).unwrap();
    assert!(verify::module(&module).is_empty(), "bad output: {:?}", verify::module(&module));
    module
}

fn attributes(module: &Module, position: &str) -> Vec<String> {
    let attrs = Position::parse(position, module).unwrap().attrs(module);
    attrs.0.iter().map(|attr| Printer::new(module).attr(attr).take_text()).collect()
}

fn check(source: &str) {
    let passes = source.lines().find_map(|line| line.strip_prefix("; passes: ")).unwrap_or("attributor");
    let module = transformed(source, passes);
    let (mut checked, mut wrong) = (0, Vec::new());
    for line in source.lines() {
        let [";", verb @ ("has" | "lacks"), position, expected] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            continue;
        };
        let found = attributes(&module, position);
        let holds = match verb {
            "has" => expected.split(" | ").all(|wanted| found.iter().any(|attr| attr == wanted)),
            _ => !expected.split(' ').any(|keyword| found.iter().any(|attr| attr.starts_with(keyword))),
        };
        checked += 1;
        wrong.extend((!holds).then(|| format!("{line}\n    found: {}", found.join(" "))));
    }
    assert!(checked > 0 && wrong.is_empty(), "\n{}", wrong.join("\n"));
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!(stringify!($name), ".ll")));
        }
    )*};
}

files! {
    functions arguments values callbacks library
    replaceable_definitions recursion_on_a_loaded_pointer gep_without_inbounds noundef_and_poison
    call_site_poison external_callback escape_through_a_slot access_after_a_call optimistic_guesses moving_collector
    optnone_and_naked freed_memory null_is_valid aliasing hidden_effects
}

#[test]
fn each_kind_can_be_switched_off() {
    let source = [include_str!("functions.ll"), include_str!("arguments.ll"), include_str!("values.ll")].concat();
    let count = |module: &Module, kind: AttrKind| {
        let positions = module.functions().flat_map(|(id, _)| Position::function(id).siblings(module));
        positions.filter(|position| position.attrs(module).has(kind)).count()
    };
    let (before, all) = (text::read(source.as_bytes()).unwrap(), transformed(&source, "attributor"));
    for kind in Options::attributes() {
        assert!(count(&all, kind) > count(&before, kind), "no {kind} is deduced");
        let without = transformed(&source, &format!("attributor<no-deduce-{kind}>"));
        assert_eq!(count(&without, kind), count(&before, kind), "{kind} is still deduced");
    }
}

#[test]
fn bodies_are_left_alone() {
    let before = text::read(include_bytes!("values.ll")).unwrap();
    let mut after = before.clone();
    Pipeline::parse("attributor").unwrap().run(&mut after).unwrap();
    assert!(before.chunks.iter().zip(&after.chunks).all(|(old, new)| old.get().shares(new.get())));
}

/// `@f0` to `@f{length}`, each passing its pointer to the next. The last one runs `tail`.
fn chain(length: usize, tail: &str) -> String {
    let mut source = "@g = global [64 x i8] zeroinitializer, align 8\n\
        define ptr @main() {\n  %r = call ptr @f0(ptr @g)\n  ret ptr %r\n}\n"
        .to_owned();
    for number in 0..length {
        let next = number + 1;
        writeln!(
            source,
            "define internal ptr @f{number}(ptr %p) {{\n  %r = call ptr @f{next}(ptr %p)\n  ret ptr %r\n}}"
        )
        .unwrap();
    }
    source + &format!("define internal ptr @f{length}(ptr %p) {{\n{tail}\n}}\n")
}

#[test]
fn facts_travel_the_length_of_a_chain_on_any_number_of_threads() {
    let source = chain(6_000, "  %v = load i8, ptr %p\n  ret ptr %p");
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| transformed(&source, "attributor"))
    });
    assert!(to_string(&one) == to_string(&three));
    for position in ["@f0/arg0", "@f6000/arg0"] {
        let found = attributes(&one, position).join(" ");
        assert!(found.contains("readonly returned align 8") && found.contains("dereferenceable(64)"), "{found}");
    }
}

#[test]
fn a_write_reaches_all_of_a_long_cycle() {
    let tail =
        "  store i8 0, ptr %p\n  %q = getelementptr i8, ptr %p, i64 1\n  %r = call ptr @f0(ptr %q)\n  ret ptr %r";
    let module = transformed(&chain(2_000, tail), "attributor");
    let found = attributes(&module, "@f1/arg0").join(" ");
    assert!(found.contains("writeonly") && found.contains("dereferenceable(1)") && !found.contains("align"), "{found}");
    assert!(!attributes(&module, "@f1").iter().any(|attr| attr == "willreturn" || attr == "norecurse"));
}

const EXPLAINED: &str = "
declare void @unknown()
define void @leaf(ptr %p) {
  store i32 0, ptr %p
  ret void
}
define void @middle(ptr align 2 %p) {
  call void @leaf(ptr %p)
  call void @unknown()
  ret void
}
define void @top(ptr %p) {
  call void @middle(ptr %p)
  ret void
}
";

fn explained() -> Stage {
    let module = text::read(EXPLAINED.as_bytes()).unwrap();
    Pipeline::parse("attributor").unwrap().stages(&module, &Progress::default()).unwrap().pop().unwrap()
}

fn outline(stage: &Stage, chain: &[Link]) -> Vec<(Reason, String)> {
    let on = |link: &Link| link.step.on.map(|(position, _)| position.display(&stage.module.tables).to_string());
    chain.iter().map(|link| (link.step.reason, on(link).unwrap_or_default())).collect()
}

#[test]
fn a_fact_is_traced_to_the_access_that_it_rests_on() {
    let stage = explained();
    let explanation = explain_position(&stage, Position::parse("@top/arg0", &stage.module).unwrap());
    let nonnull = explanation.deduced.iter().find(|deduced| deduced.attr.is(AttrKind::NonNull)).unwrap();
    let steps = ["@middle/arg0", "@leaf/arg0", ""].map(|on| (Reason::Required, on.to_owned()));
    assert_eq!(outline(&stage, &nonnull.chain), steps);
    let (view, store) = nonnull.chain[2].step.inst.unwrap().anchor_inst(&stage.module).unwrap();
    assert_eq!(view.opcode(store).name(), "store");

    let middle = explain_position(&stage, Position::parse("@middle/arg0", &stage.module).unwrap());
    assert_eq!(
        middle.declared.iter().map(|attr| (attr.kind(), attr.int())).collect::<Vec<_>>(),
        [(AttrKind::Align, 2)]
    );
}

#[test]
fn a_failure_is_traced_to_the_callee_that_blocks_it() {
    let stage = explained();
    let (view, call) = Position::parse("@top", &stage.module).unwrap().context_inst(&stage.module).unwrap();
    let of_call = explain(&stage, Position::call_site(&view, call));
    assert_eq!(of_call.len(), 2);
    let nounwind = of_call[0].blocked.iter().find(|blocked| blocked.kind == AttrKind::NoUnwind).unwrap();
    assert_eq!(outline(&stage, &nounwind.chain), [(Reason::Calls, "@unknown".into()), (Reason::NoBody, String::new())]);
}
