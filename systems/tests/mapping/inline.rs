use ecsir_engine::{Notes, Origin};
use ecsir_systems::inline::{self, Decision, Mode, Reason};
use ecsir_systems::mapping::{Item, Mapping};
use ecsir_systems::pipeline::{Pipeline, Progress};

use super::*;

fn run(source: &str, mode: Mode) -> (Module, Notes) {
    let pipeline = Pipeline::default().then("inline", inline::pass(mode));
    let stage = pipeline.stages(&read(source), &Progress::default()).unwrap().remove(0);
    (stage.module, stage.notes)
}

/// The text from the definition of `@caller` on.
fn inlined(source: &str) -> String {
    let text = printed(&run(source, Mode::DEFAULT_COST).0);
    text[text.rfind(" @caller(").unwrap()..].to_owned()
}

fn refusal(source: &str) -> Option<Reason> {
    let (module, notes) = run(source, Mode::DEFAULT_COST);
    printed(&module);
    Decision::of(&notes, global(&module, "caller")).next().unwrap().refusal
}

const PICK: &str = "
define internal i32 @pick(i32 %which, i32 %x) {
  switch i32 %which, label %other [ i32 1, label %join\n i32 2, label %join ]
other:
  %twice = mul i32 %x, 2
  ret i32 %twice
join:
  %same = phi i32 [ %x, %0 ], [ %x, %0 ]
  ret i32 %same
}";

#[test]
fn returns_meet_in_a_phi_and_constants_prune() {
    let call = |which: &str| {
        format!("{PICK}\ndefine i32 @caller(i32 %n) {{\n %r = call i32 @pick(i32 {which}, i32 %n)\n ret i32 %r\n}}")
    };
    check(
        &inlined(&call("%n")),
        &["switch", "%r = phi i32 [ %twice, %other ], [ %same, %join ]", "ret i32 %r"],
        &["@pick"],
    );
    check(&inlined(&call("2")), &["phi i32 [ %n, %0 ]\n"], &["switch", "mul"]);
}

#[test]
fn always_inline_takes_only_what_is_marked_and_deletes_what_is_spent() {
    let source = "define internal void @inner() alwaysinline {\n fence seq_cst\n ret void\n}
        define internal void @outer() alwaysinline {\n call void @inner()\n ret void\n}
        define void @plain() {\n ret void\n}
        define void @caller() optnone noinline {\n call void @outer()\n call void @plain()\n ret void\n}";
    check(&printed(&run(source, Mode::Always).0), &["@caller", "fence", "call void @plain"], &["@inner", "@outer"]);
}

#[test]
fn exceptions_of_an_invoked_body_reach_the_callers_handler() {
    let text = inlined(
        "declare void @throws()\ndeclare i32 @personality(...)\n@type = external global i8
         define internal void @callee() personality ptr @personality {
           call void @throws()
           invoke void @throws() to label %done unwind label %clean
         clean:
           %inner = landingpad { ptr, i32 } cleanup
           resume { ptr, i32 } %inner
         done:
           ret void
         }
         define i32 @caller() personality ptr @personality {
           invoke void @callee() to label %fine unwind label %pad
         fine:
           ret i32 0
         pad:
           %code = phi i32 [ 7, %0 ]
           %outer = landingpad { ptr, i32 } catch ptr @type
           ret i32 %code
         }",
    );
    let expected = [
        "unwind label %pad",
        "unwind label %clean",
        "cleanup",
        "catch ptr @type",
        "br label %pad.body",
        "pad.body:",
        "[ 7, %clean ]",
    ];
    check(&text, &expected, &["resume", "call void"]);
}

#[test]
fn slots_move_to_the_entry_and_live_only_while_the_callee_runs() {
    let text = inlined(
        "declare void @use(ptr)
         define internal void @callee(ptr byval(i64) align 16 %copy, i32 %n) alwaysinline {
           %fixed = alloca i32
           %sized = alloca i8, i32 %n
           tail call void @use(ptr %copy)
           ret void
         }
         define void @caller(ptr %p, i32 %n) {
           br label %loop
         loop:
           tail call void @callee(ptr byval(i64) align 16 %p, i32 %n)
           br label %loop
         }",
    );
    let expected = [
        "%fixed = alloca",
        "%copy = alloca i64, align 16",
        "loop:",
        "memcpy",
        "stacksave",
        "start.p0(ptr %fixed)",
        "%sized = alloca",
        "@use(ptr %copy)",
        "stackrestore",
        "end.p0(ptr %fixed)",
        "end.p0(ptr %copy)",
    ];
    check(&text, &expected, &["tail call"]);
}

#[test]
fn musttail_survives_only_under_musttail() {
    let source = |kind: &str| {
        format!(
            "declare i8 @next()\ndefine internal i8 @callee() {{\n %r = musttail call i8 @next()\n ret i8 %r\n}}
             define i8 @caller() {{\n %s = {kind} call i8 @callee()\n ret i8 %s\n}}"
        )
    };
    check(&inlined(&source("musttail")), &["%r = musttail call i8 @next()\n  ret i8 %r"], &[]);
    check(&inlined(&source("")), &["%r = call i8 @next()"], &["tail"]);
}

#[test]
fn noalias_parameters_become_scopes_that_each_copy_has_to_itself() {
    let text = inlined(
        "define internal void @callee(ptr noalias %to, ptr %from) {\n %v = load i8, ptr %from\n store i8 %v, ptr %to\n ret void\n}
         define void @caller(ptr %a, ptr %b) {
           call void @callee(ptr %a, ptr %b)
           call void @callee(ptr %b, ptr %a)
           ret void
         }",
    );
    let first = ["decl(metadata !0)", "ptr %b, align 1, !noalias !0", "ptr %a, align 1, !alias.scope !0"];
    check(&text, &[&first[..], &["decl(metadata !3)", "!noalias !3", "!alias.scope !3"]].concat(), &[]);
}

#[test]
fn an_escaped_noalias_parameter_may_alias_what_is_loaded() {
    let text = inlined(
        "define internal void @callee(ptr noalias %p, ptr %cell) {
           store ptr %p, ptr %cell
           %again = load ptr, ptr %cell
           store i8 0, ptr %again
           ret void
         }
         define void @caller(ptr %a, ptr %b) {\n call void @callee(ptr %a, ptr %b)\n ret void\n}",
    );
    check(&text, &["store i8 0, ptr %again, align 1\n"], &[]);
}

#[test]
fn deoptimization_state_nests_and_the_collector_is_inherited() {
    let text = inlined(
        "declare i8 @llvm.experimental.deoptimize.i8(...)
         define internal i8 @callee() gc \"statepoint-example\" {
           %r = call i8 (...) @llvm.experimental.deoptimize.i8() [ \"deopt\"(i32 2) ]
           ret i8 %r
         }
         define i32 @caller() {\n call i8 @callee() [ \"deopt\"(i32 1) ]\n ret i32 0\n}",
    );
    check(&text, &["gc \"statepoint-example\"", "deoptimize.i32() [ \"deopt\"(i32 1, i32 2) ]\n  ret i32 %r"], &[]);
}

#[test]
fn locations_say_where_they_were_inlined() {
    let source = WITH_DEBUG_INFO.replace("i32 @outer(i32 1)", "i32 @outer(i32 ptrtoint (ptr @spare to i32))");
    let text = printed(&run(&source, Mode::DEFAULT_COST).0);
    check(&text, &["define i32 @other", "#dbg_value", "%y = add", "distinct !DILocation(line: 9"], &["call i32"]);
    assert_eq!(text.matches("inlinedAt").count(), 4);
}

#[test]
fn a_call_that_stays_has_its_reason() {
    let many = " call void @external()\n".repeat(20);
    let cases = [
        ("void @callee() noinline", "", "", Reason::NoInline),
        ("weak void @callee()", "", "", Reason::Interposable),
        ("void @callee()", "call void @callee()", "", Reason::Recursive),
        ("void @callee()", "call void @external() returns_twice", "", Reason::ReturnsTwice),
        ("void @callee() gc \"one\"", "", "gc \"other\"", Reason::Collector),
        ("void @callee() personality ptr @external", "", "personality ptr @caller", Reason::Personality),
        ("void @callee() sanitize_address", "", "", Reason::Attributes),
        ("void @callee() \"target-features\"=\"+avx\"", "", "\"target-features\"=\"+sse\"", Reason::Target),
        ("void @callee()", "", "noinline optnone", Reason::OptNone),
        ("void @callee(i8 %unpassed)", "", "", Reason::Signature),
        ("void @callee()", &many, "", Reason::TooCostly),
    ];
    for (callee, body, caller, reason) in cases {
        let source = format!(
            "declare void @external()\ndefine {callee} {{\n{body}\n ret void\n}}
             define void @caller() {caller} {{\n call void @callee()\n ret void\n}}"
        );
        assert_eq!(refusal(&source), Some(reason), "for\n{source}");
    }
}

#[test]
fn a_body_with_another_type_of_exception_stays_a_call() {
    let function = |name: &str, callee: &str, ty: &str| {
        format!(
            "define void @{name}() personality ptr @external {{
               invoke void @{callee}() to label %done unwind label %pad
             pad:
               %exception = landingpad {ty} cleanup
               br label %done
             done:
               ret void
             }}\n"
        )
    };
    let source = function("callee", "external", "{ ptr, i32 }") + &function("caller", "callee", "token");
    assert_eq!(refusal(&(source + "declare void @external()")), Some(Reason::Personality));
}

#[test]
fn the_caller_takes_on_the_callees_demands() {
    let source = "define void @callee() sspstrong noimplicitfloat {\n ret void\n}
        define void @caller() ssp mustprogress \"no-nans-fp-math\"=\"true\" {\n call void @callee()\n ret void\n}";
    check(&inlined(source), &["{ noimplicitfloat sspstrong }"], &["mustprogress", "no-nans"]);
}

#[test]
fn cycles_of_forced_calls_end() {
    let function = |name: char, callee: char| {
        format!(
            "define void @{name}() alwaysinline {{\n call void @{callee}()\n call void @{callee}()\n ret void\n}}\n"
        )
    };
    let (module, notes) = run(&[function('a', 'b'), function('b', 'c'), function('c', 'a')].concat(), Mode::Always);
    printed(&module);
    assert!(notes.iter().filter_map(Decision::decode).any(|decision| decision.refusal == Some(Reason::Recursive)));
}

#[test]
fn free_instructions_do_not_double_at_every_level() {
    let level = |number: usize| {
        let call = format!("call void @f{}()", number - 1);
        format!("define void @f{number}() {{\n %slot = alloca i8\n {call}\n {call}\n ret void\n}}\n")
    };
    let source = "define void @f0() {\n ret void\n}\n".to_owned() + &(1..30).map(level).collect::<String>();
    assert!(run(&source, Mode::DEFAULT_COST).0.inst_count() < 50_000);
}

#[test]
fn a_mapping_leads_from_source_to_copy_and_back() {
    let source = format!("{PICK}\ndefine i32 @caller(i32 %n) {{\n %r = call i32 @pick(i32 0, i32 %n)\n ret i32 %r\n}}");
    let named = |module: &Module, function: &str, name: &str| -> Origin {
        let (view, func) = module.body(global(module, function)).unwrap();
        let local = view.locals(func).find(|&local| module.tables.str(view.name_of(local)) == name.as_bytes());
        view.origin_of(local.unwrap()).unwrap()
    };
    let (before, (after, notes)) = (read(&source), run(&source, Mode::DEFAULT_COST));
    let mapping = Mapping::into_global(&notes, global(&after, "caller")).next().unwrap();
    let (twice, copy) = (named(&before, "pick", "twice"), named(&after, "caller", "twice"));
    assert_eq!((mapping.source, mapping.call), (global(&before, "pick"), Some(named(&before, "caller", "r"))));
    assert_eq!((mapping.copy_of(twice), mapping.source_of(copy)), (Some(Item::Value(copy)), Some(twice)));
    assert_eq!(mapping.copy_of(named(&before, "pick", "same")), None);
}

#[test]
fn the_result_is_the_same_for_any_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(3);
    let function = |number: usize| {
        let [first, second] = [(); 2].map(|()| random.usize(..=number / 8));
        format!(
            "define i32 @f{number}(i32 %x) {{\n %slot = alloca i32\n %c = icmp eq i32 %x, {number}\n br i1 %c, label %yes, label %no
             yes:\n %a = call i32 @f{first}(i32 {second})\n ret i32 %a\nno:\n %b = call i32 @f{second}(i32 %x)\n ret i32 %b\n}}\n"
        )
    };
    let source: String = (0..400).map(function).collect();
    let with = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| printed(&run(&source, Mode::DEFAULT_COST).0))
    };
    assert!(with(1) == with(4));
}

#[test]
fn a_byval_copy_ends_a_tail_call_but_not_a_musttail_one() {
    let source = |kind: &str| {
        format!(
            "declare void @next(ptr byval(i64))
             define internal void @callee(ptr byval(i64) %copy) {{
               store i64 1, ptr %copy
               {kind} call void @next(ptr byval(i64) %copy)
               ret void
             }}
             define void @caller(ptr byval(i64) %p) {{\n musttail call void @callee(ptr byval(i64) %p)\n ret void\n}}"
        )
    };
    check(
        &inlined(&source("musttail")),
        &["memcpy", "musttail call void @next(ptr byval(i64) %copy)\n  ret void"],
        &[],
    );
    check(&inlined(&source("tail")), &["memcpy", "call void @next", "lifetime.end"], &["tail"]);
}

#[test]
fn a_variadic_thunk_hands_on_the_rest_of_the_arguments() {
    let thunk = "declare void @next(i8, ...)
        define internal void @thunk(i8 %x, ...) {\n musttail call void (i8, ...) @next(i8 7, ...)\n ret void\n}\n";
    let call = "call void (i8, ...) @thunk(i8 1, i16 signext 2, ptr byval(i64) %p)";
    let text = inlined(&format!("{thunk}define void @caller(ptr %p) {{\n {call}\n ret void\n}}"));
    check(&text, &["memcpy", "  call void (i8, ...) @next(i8 7, i16 signext 2, ptr byval(i64) %1)"], &["@thunk"]);

    let call = "musttail call void (i8, ...) @thunk(i8 %y, ...)";
    let text = inlined(&format!("{thunk}define void @caller(i8 %y, ...) {{\n {call}\n ret void\n}}"));
    check(&text, &["musttail call void (i8, ...) @next(i8 7, ...)"], &["@thunk"]);
}

/// A callee with a cleanup and a handler, which `call` calls from a cleanup that ends by unwinding to `exit`.
fn with_funclets(personality: &str, call: &str, exit: &str) -> String {
    format!(
        "declare void @throws(i8)\ndeclare i32 @{personality}(...)
         define internal void @callee() alwaysinline personality ptr @{personality} {{
           invoke void @throws(i8 0) to label %again unwind label %clean
         again:
           invoke void @throws(i8 1) to label %done unwind label %dispatch
         clean:
           %inner = cleanuppad within none []
           call void @throws(i8 2) [ \"funclet\"(token %inner) ]
           cleanupret from %inner unwind to caller
         dispatch:
           %switch = catchswitch within none [label %handler] unwind to caller
         handler:
           %caught = catchpad within %switch []
           invoke void @throws(i8 3) [ \"funclet\"(token %caught) ] to label %handled unwind label %nested
         nested:
           %confined = cleanuppad within %caught []
           call void @throws(i8 4) [ \"funclet\"(token %confined) ]
           cleanupret from %confined unwind label %sibling
         sibling:
           %last = cleanuppad within %caught []
           unreachable
         handled:
           catchret from %caught to label %done
         done:
           ret void
         }}
         define void @caller() personality ptr @{personality} {{
           invoke void @throws(i8 5) to label %fine unwind label %pad
         pad:
           %outer = cleanuppad within none []
           {call}
         after:
           cleanupret from %outer unwind {exit}
         final:
           %why = phi i8 {}
           %outermost = cleanuppad within none []
           cleanupret from %outermost unwind to caller
         fine:
           ret void
         }}",
        [(call.starts_with("invoke"), "[ 1, %pad ]"), (exit != "to caller", "[ 2, %after ]")]
            .into_iter()
            .filter_map(|(is_edge, incoming)| is_edge.then_some(incoming))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

#[test]
fn funclets_nest_and_unwind_where_the_call_did() {
    let call = "call void @callee() [ \"funclet\"(token %outer) ]\n br label %after";
    let invoke = "invoke void @callee() [ \"funclet\"(token %outer) ] to label %after unwind label %final";
    let expected = [
        "@throws(i8 0) [ \"funclet\"(token %outer) ]",
        "%inner = cleanuppad within %outer",
        "invoke void @throws(i8 2) [ \"funclet\"(token %inner) ]",
        "cleanupret from %inner unwind label %final",
        "catchswitch within %outer [label %handler] unwind label %final",
        "call void @throws(i8 4)",
    ];
    check(&inlined(&with_funclets("ProcessCLRException", invoke, "label %final")), &expected, &["@callee"]);
    let text = inlined(&with_funclets("ProcessCLRException", call, "to caller"));
    check(&text, &["within %outer", "cleanupret from %inner unwind to caller"], &["@callee"]);
    let text = inlined(&with_funclets("ProcessCLRException", call, "label %final"));
    check(&text, &["(token %inner) ]\n  unreachable"], &["@callee"]);
    for personality in ["__CxxFrameHandler3", "__C_specific_handler"] {
        assert_eq!(refusal(&with_funclets(personality, call, "to caller")), Some(Reason::Funclets));
    }
}

#[test]
fn what_a_call_promises_of_its_result_passes_on_where_it_is_sure_to_hold() {
    let result = |outer: &str, inner: &str, between: &str| {
        inlined(&format!(
            "declare ptr @make()\ndeclare void @may_exit()
             define internal ptr @callee() {{\n %p = call {inner} ptr @make()\n {between}\n ret ptr %p\n}}
             define ptr @caller() {{\n %r = call {outer} ptr @callee()\n ret ptr %r\n}}"
        ))
    };
    let cases = [
        ("nonnull dereferenceable(8)", "align 4", "", "call nonnull align 4 dereferenceable(8) ptr"),
        ("align 4", "align 16", "", "call align 16 ptr"),
        ("noundef nonnull", "", "%null = icmp eq ptr %p, null", "call noundef nonnull ptr"),
        ("nonnull", "", "%null = icmp eq ptr %p, null", "call ptr"),
        ("nonnull", "noundef", "", "call noundef ptr"),
        ("noundef nonnull", "", "call void @may_exit()", "call ptr"),
        ("noalias", "", "store ptr null, ptr @make", "call ptr"),
    ];
    for (outer, inner, between, expected) in cases {
        check(&result(outer, inner, between), &[&format!("{expected} @make()")], &[]);
    }
}

#[test]
fn what_a_call_promises_of_its_arguments_passes_on_unless_they_are_copied() {
    let text = inlined(
        "declare void @use(ptr, ptr, ptr, i8)
         define internal void @callee(ptr %p, ptr byval(i8) %copy, i8 %n) {
           store i8 0, ptr %copy
           call void @use(ptr %p, ptr byval(i8) %p, ptr %copy, i8 %n)
           ret void
         }
         define void @caller(ptr %a, i8 %b) {
           call void @callee(ptr noalias nonnull readonly align 8 %a, ptr readonly byval(i8) %a, i8 range(i8 0, 4) %b)
           ret void
         }",
    );
    let call = "@use(ptr nonnull readonly align 8 %a, ptr byval(i8) %a, ptr %copy, i8 range(i8 0, 4) %b)";
    check(&text, &["scope.decl", "ptr %copy, align 1, !noalias", call], &[]);
}

#[test]
fn a_function_goes_with_its_last_use_and_not_before() {
    let source = "define internal void @kept() noinline {\n ret void\n}
        define internal void @pruned() noinline {\n ret void\n}
        define internal ptr @callee(i1 %flag) {
          br i1 %flag, label %yes, label %no
        yes:\n call void @pruned()\n ret ptr null
        no:\n ret ptr @kept
        }
        define ptr @caller() {\n %r = call ptr @callee(i1 false)\n ret ptr %r\n}";
    check(&printed(&run(source, Mode::DEFAULT_COST).0), &["void @kept()", "ret ptr @kept"], &["@pruned", "@callee"]);
}

#[test]
fn a_function_that_data_is_associated_with_keeps_its_body() {
    let source = "@counter = global i32 0, !associated !0
        define internal void @callee() {\n ret void\n}
        define void @caller() {\n call void @callee()\n ret void\n}
        !0 = !{ptr @callee}";
    check(&printed(&run(source, Mode::DEFAULT_COST).0), &["define internal void @callee()"], &["call void"]);
}

#[test]
fn the_calls_convergence_token_stands_for_the_callees_entry() {
    let source = |body: &str| {
        format!(
            "declare void @barrier() convergent
             define internal void @callee() convergent {{\n{body}\n ret void\n}}
             define void @caller() {{
               %outer = call token @llvm.experimental.convergence.anchor()
               call void @callee() [ \"convergencectrl\"(token %outer) ]
               ret void
             }}"
        )
    };
    let controlled = "%entry = call token @llvm.experimental.convergence.entry()
        call void @barrier() [ \"convergencectrl\"(token %entry) ]";
    check(&inlined(&source(controlled)), &["@barrier() [ \"convergencectrl\"(token %outer) ]"], &["%entry"]);
    assert_eq!(refusal(&source("call void @barrier()")), Some(Reason::Convergence));
}
