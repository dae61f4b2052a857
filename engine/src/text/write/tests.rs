use super::{Class, Printer, to_string};
use crate::text::read;
use crate::*;

const SOURCE: &str = r#"%pair = type { i32, i32 }

@0 = global ptr blockaddress(@f, %2)

define i32 @f(i32 noundef %x, ptr byval(%pair) %0) cold {
  switch i32 %x, label %2 [
    i32 1, label %2
  ], !note !0

2:                                                ; preds = %1, %1
  %3 = load i32, ptr @0, align 4
  ret i32 %3
}

!0 = !{!1, !"text"}
!1 = !{}
"#;

#[test]
fn parts_print_alone() {
    let module = read(SOURCE.as_bytes()).unwrap();
    let f = module.find_global(b"f").unwrap();
    let (view, func) = module.body(f).unwrap();
    let load = view.block(view.func(func).last_block).first;
    let mut printer = Printer::new(&module);
    assert_eq!(printer.inst(view, load).take_text(), "%3 = load i32, ptr @0, align 4");
    assert_eq!(printer.typed_operand(view, load.into()).take_text(), "i32 %3");
    assert_eq!(printer.node(NodeId::new(0)).take_text(), r#"!0 = !{!1, !"text"}"#);
    assert_eq!(printer.global(module.order.get()[0]).take_text(), "@0 = global ptr blockaddress(@f, %2)\n");
    let function = printer.global(f).take_text();
    assert!(function.lines().count() == 9 && SOURCE.contains(&function), "{function}");
}

#[test]
fn chunks_that_share_some_columns_are_told_apart() {
    let module = read(SOURCE.as_bytes()).unwrap();
    let (view, func) = module.body(module.find_global(b"f").unwrap()).unwrap();
    let load = view.block(view.func(func).last_block).first;
    let names = vec![Name(view.name_of(view.args(func).next().unwrap().into())); view.columns.names.len()];
    let other = View { columns: Columns { names: &names, ..view.columns }, ..view };
    let mut printer = Printer::new(&module);
    assert_eq!(printer.typed_operand(view, load.into()).take_text(), "i32 %3");
    assert_eq!(printer.typed_operand(other, load.into()).take_text(), "i32 %x");
}

#[test]
fn a_listing_knows_its_rows_and_tokens() {
    let module = read(SOURCE.as_bytes()).unwrap();
    let f = module.find_global(b"f").unwrap();
    let listing = Printer::with_spans(&module).global(f).take_listing();
    assert_eq!(listing.text, Printer::new(&module).global(f).take_text());

    let [switch, load, ret] = [0, 1, 2].map(|row| Value::from(InstId::new(row)));
    let rows = [f.into(), switch, switch, switch, Value::NONE, BlockId::new(1).into(), load, ret, f.into()];
    assert!(listing.lines.iter().map(|line| line.row).eq(rows));

    let line = &listing.lines[6];
    let tokens = listing.tokens_of(line).iter();
    let tokens: Vec<_> =
        tokens.map(|token| (&listing.text_of(line)[token.span.clone()], token.class, token.value)).collect();
    let plain = |text: &'static str, class: Class| (text, class, Value::NONE);
    let expected = [
        ("%3", Class::Local, load),
        plain("load", Class::Keyword),
        plain("i32", Class::Type),
        plain("ptr", Class::Type),
        ("@0", Class::Global, module.order.get()[0].into()),
        plain("align", Class::Keyword),
        plain("4", Class::Number),
    ];
    assert_eq!(tokens, expected);
}

#[test]
fn long_chains_and_wide_switches_round_trip() {
    const COUNT: usize = 50_000;
    let each = |line: fn(usize) -> String| (1..COUNT).map(line).collect::<String>();
    let source = format!(
        "\ndefine void @f(i32 %x) {{\n  switch i32 %x, label %end [\n{}  ]\n{}\nend:\n  ret void\n}}\n\n!chain = !{{!0}}\n\n{}!{} = !{{}}\n",
        each(|case| format!("    i32 {case}, label %{case}\n")),
        each(|block| format!("\n{block}:\n  br label %end\n")),
        each(|node| format!("!{} = !{{!{node}}}\n", node - 1)),
        COUNT - 1,
    );
    let printed = to_string(&read(source.as_bytes()).unwrap());
    let code = printed.lines().map(|line| line.split(';').next().unwrap().trim_end());
    assert!(code.eq(source.lines()));
}
