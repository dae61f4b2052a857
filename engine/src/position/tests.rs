use super::*;
use crate::{Attr, AttrKind, AttrPosition};

const SOURCE: &str = r#"
@"odd/name via" = global i32 0
declare !callback !0 void @broker(i32, ptr, ptr, ...)
declare ptr @pass(ptr returned)

define internal void @worker(ptr %given, i32 %unknown, i64 %extra) {
  ret void
}

define ptr @main(ptr %p) {
  call void (i32, ptr, ptr, ...) @broker(i32 1, ptr @worker, ptr %p, i64 5)
  %same = call ptr @pass(ptr %p)
  %next = getelementptr i8, ptr %same, i64 1
  ret ptr %next
}

!0 = !{!1}
!1 = !{i64 1, i64 2, i64 -1, i1 true}
"#;

fn module() -> Module {
    crate::text::read(SOURCE.as_bytes()).unwrap()
}

fn main_inst(module: &Module, index: usize) -> InView<'_, InstId> {
    let (view, func) = module.body(module.find_global(b"main").unwrap()).unwrap();
    (view, view.insts(view.func(func).entry).nth(index).unwrap())
}

#[test]
fn every_kind_survives_printing_and_parsing() {
    let module = module();
    let (view, call) = main_inst(&module, 1);
    let (broker, next) = (main_inst(&module, 0).1, main_inst(&module, 2).1);
    let site = Position::call_site(&view, call);
    let mut positions =
        [site.siblings(&module), Position::inst(&view, next).function_scope().siblings(&module)].concat();
    positions.extend([
        Position::INVALID,
        Position::value(&view, next.into()),
        Position::value(&view, view.operand(broker, 0)),
        Position::constant(module.find_global(b"odd/name via").unwrap().into()),
        Position::argument(module.find_global(b"pass").unwrap(), 0).with_call_base_context(site),
    ]);
    for kind in PositionKind::ALL {
        assert!(positions.iter().any(|position| position.kind() == *kind), "no {kind} position");
    }
    for position in positions {
        assert_eq!(Position::parse(&position.display(&module.tables).to_string(), &module), Ok(position));
    }
    for bad in ["", "@", "@nobody", "@main/arg1", "@main/call99999999999", "@main/", "@\\é", "@main via @main", "@#99"]
    {
        assert!(Position::parse(bad, &module).is_err(), "{bad}");
    }
}

#[test]
fn a_callback_numbers_its_arguments_apart_from_the_call() {
    let module = module();
    let (view, inst) = main_inst(&module, 0);
    let worker = module.find_global(b"worker").unwrap();
    let site = CallSite::callbacks(&view, inst).next().unwrap();
    assert_eq!(site.callee(&view), Some(worker));
    let [given, unknown, extra] = [0, 1, 2].map(|number| Position::passed_by(&view, &site, number));
    assert_eq!((given.call_site_argument_number(), given.callee_argument_number(&module)), (Some(2), Some(0)));
    assert_eq!(given.associated_function(&module), Some(worker));
    assert_eq!(unknown, Position::INVALID);
    assert_eq!(extra.associated_argument(&module), Some(Position::argument(worker, 2)));
    assert_eq!(extra.associated_type(&module), Some(TypeId::I64));
    let own = Position::call_site_argument(&view, inst, 0);
    assert_eq!(own.associated_function(&module), module.find_global(b"broker"));
}

#[test]
fn a_call_result_is_subsumed_by_the_callee_and_what_it_hands_back() {
    let module = module();
    let (view, call) = main_inst(&module, 1);
    let site = Position::call_site(&view, call).display(&module.tables).to_string();
    let subsuming = Position::value(&view, call.into()).subsuming(&module);
    let texts: Vec<String> =
        subsuming.iter().map(|position| position.display(&module.tables).to_string().replace(&site, "call")).collect();
    assert_eq!(texts, ["call/return", "@pass/return", "@pass", "call/arg0", "@main/arg0", "@pass/arg0", "call"]);
}

#[test]
fn setting_attributes_leaves_earlier_copies_alone() {
    let before = module();
    let (view, call) = main_inst(&before, 1);
    let passed = Position::call_site_argument(&view, call, 0);
    for position in [passed, Position::value(&view, passed.associated_value(&before).unwrap())] {
        let mut after = before.clone();
        let list = position.attr_list(&after).unwrap();
        let list = after.tables.edit_attrs(list, AttrPosition::Param(0), |set| set.push(Attr::flag(AttrKind::NonNull)));
        assert!(position.set_attr_list(&mut after, list));
        assert!(position.attrs(&after).has(AttrKind::NonNull) && !position.attrs(&before).has(AttrKind::NonNull));
    }
    assert_eq!(passed.attr_list_anchor(&before), Some(call.into()));
    assert!(!Position::inst(&view, call).set_attr_list(&mut before.clone(), AttrListId::NONE));
}

#[test]
fn a_context_tells_positions_apart_until_it_is_stripped() {
    let module = module();
    let (view, call) = main_inst(&module, 1);
    let (site, plain) = (Position::call_site(&view, call), Position::returned(module.find_global(b"pass").unwrap()));
    let seen = plain.with_call_base_context(site);
    assert_ne!(seen, plain);
    assert_eq!((seen.function_scope().call_base_context(), seen.strip_call_base_context()), (Some(site), plain));
}
