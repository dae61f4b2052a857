//! The verifier, on modules that each differ from a valid one by a single change.
//!
//! In the `.cases` files, `===` starts a module that is valid. Each `-- OLD => NEW => WORDS` line under it says that
//! with the first OLD replaced by NEW, the first fault's message contains WORDS.

mod damaged;
mod scale;

use std::io::Write;
use std::process::{Command, Stdio};

use ecsir_engine::{Intrinsic, Module, Type, TypeId, text, verify};

const FAMILIES: [&str; 4] = [
    include_str!("instructions.cases"),
    include_str!("calls.cases"),
    include_str!("globals.cases"),
    include_str!("metadata.cases"),
];

fn read(source: &str) -> Module {
    text::read(source.as_bytes()).unwrap_or_else(|error| panic!("{}\n{source}", error.message))
}

/// Each module, with the words of its fault or `None` if it is valid.
fn cases() -> Vec<(String, Option<&'static str>)> {
    let mut cases = Vec::new();
    for group in FAMILIES.into_iter().flat_map(|family| family.split("===").skip(1)) {
        let mut parts = group.split_once('\n').expect("a title").1.split("\n-- ");
        let valid = parts.next().expect("a module");
        cases.push((valid.to_owned(), None));
        for change in parts {
            let [old, new, words] = change.split("=>").map(str::trim).collect::<Vec<_>>()[..] else {
                panic!("malformed: {change}")
            };
            assert!(valid.contains(old), "nothing to replace: {change}");
            cases.push((valid.replacen(old, new, 1), Some(words)));
        }
    }
    cases
}

#[test]
fn each_change_breaks_its_rule() {
    let mut wrong = Vec::new();
    for (source, words) in cases() {
        let message = match text::read(source.as_bytes()) {
            Ok(module) => verify::module(&module).first().map(|fault| fault.message.clone()),
            Err(error) => Some(format!("unreadable: {}", error.message)),
        };
        if !message
            .as_ref()
            .zip(words)
            .map_or(message.is_none() && words.is_none(), |(message, words)| message.contains(words))
        {
            wrong.push(format!("expected {words:?}, found {message:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// What `opt` prints for a module, or `None` if it refuses the module or its debug info.
fn llvm(source: &str) -> Option<String> {
    let mut command = Command::new("opt-22");
    let mut opt =
        command.arg("-S").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    opt.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = opt.wait_with_output().unwrap();
    (output.status.success() && output.stderr.is_empty()).then(|| String::from_utf8(output.stdout).unwrap())
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_gives_the_same_verdicts() {
    let mut cases = cases();
    cases.retain(|(source, words)| llvm(source).is_some() != words.is_none());
    assert!(cases.is_empty(), "{:#?}", cases.iter().map(|(source, words)| words.unwrap_or(source)).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_declares_every_intrinsic_as_the_table_does() {
    let (mut module, mut order) = (Module::default(), Vec::new());
    let tables = &mut module.tables;
    let scalars = [TypeId::I32, TypeId::FLOAT, TypeId::PTR];
    let types =
        [scalars, scalars.map(|elem| tables.intern_type(Type::Vector { elem, len: 840, scalable: false }))].concat();
    for &intrinsic in Intrinsic::ALL {
        let count = intrinsic.overload_count() as u32;
        let choice =
            |number: usize| (0..count).map(|digit| types[number / types.len().pow(digit) % types.len()]).collect();
        let fits = |overloads: &Vec<TypeId>| {
            let fn_ty = intrinsic.fn_type(tables, overloads);
            let is_base = intrinsic == Intrinsic::GcGetPointerBase;
            intrinsic.overloads(tables, fn_ty).is_ok() && (!is_base || overloads[0] == overloads[1])
        };
        let overloads = (0..types.len().pow(count)).map(choice).find(fits).expect("some types fit");
        // LLVM drops the declarations that debug records have replaced.
        if !intrinsic.name().starts_with("llvm.dbg.") {
            order.push(tables.declare_intrinsic(intrinsic, &overloads));
        }
    }
    tables.seal();
    module.order = ecsir_engine::store::Column::from(&order[..]).into();
    let ours = text::write::to_string(&module);
    let theirs = llvm(&ours).expect("LLVM accepts the declarations");
    let is_stated = |line: &&str| line.starts_with("declare") || line.starts_with("attributes");
    let differing: Vec<&str> = ours.lines().filter(is_stated).filter(|line| !theirs.contains(line)).collect();
    assert!(differing.is_empty(), "{differing:#?}");
}
