//! Cloning, linking, extracting and inlining, through the library.

mod clone;
mod extract;
mod inline;
mod link;

use ecsir_engine::{GlobalId, Module, text, verify};

fn read(source: &str) -> Module {
    let module = text::read(source.as_bytes()).unwrap();
    assert_eq!(verify::module(&module).first().map(|fault| &fault.message), None);
    module
}

/// The text of a module, which must be valid both as it is and as that text.
fn printed(module: &Module) -> String {
    let text = text::write::to_string(module);
    assert_eq!(verify::module(module).first().map(|fault| &fault.message), None, "in\n{text}");
    read(&text);
    text
}

fn global(module: &Module, name: &str) -> GlobalId {
    module.find_global(name.as_bytes()).unwrap()
}

/// Checks that `text` has each of `present` in this order, and none of `absent`.
#[track_caller]
fn check(text: &str, present: &[&str], absent: &[&str]) {
    let mut rest = text;
    for wanted in present {
        let at = rest.find(wanted).unwrap_or_else(|| panic!("`{wanted}` is missing or out of order in\n{text}"));
        rest = &rest[at + wanted.len()..];
    }
    for unwanted in absent {
        assert!(!text.contains(unwanted), "`{unwanted}` is in\n{text}");
    }
}

/// `@outer` with `@inner` already inlined, and `@other`, all with debug info.
const WITH_DEBUG_INFO: &str = r#"
@counter = global i32 0, !dbg !20
@spare = global i32 0, !dbg !22

define i32 @outer(i32 %x) !dbg !4 {
    #dbg_value(i32 %x, !6, !DIExpression(), !7)
    #dbg_value(i32 %x, !9, !DIExpression(), !10)
  %y = add i32 %x, 1, !dbg !10
  ret i32 %y, !dbg !7
}

define i32 @other() !dbg !13 {
  %r = call i32 @outer(i32 1), !dbg !14
  ret i32 %r, !dbg !14
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!20, !22})
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "outer", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!6})
!5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "S", size: 32)
!6 = !DILocalVariable(name: "x", scope: !4, type: !5)
!7 = !DILocation(line: 1, scope: !4)
!8 = distinct !DISubprogram(name: "inner", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!9 = !DILocalVariable(name: "z", scope: !12, type: !5)
!10 = !DILocation(line: 2, scope: !12, inlinedAt: !11)
!11 = distinct !DILocation(line: 3, scope: !4)
!12 = distinct !DILexicalBlock(scope: !8, file: !1)
!13 = distinct !DISubprogram(name: "other", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!14 = !DILocation(line: 9, scope: !13)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "counter", scope: !0, type: !5)
!22 = !DIGlobalVariableExpression(var: !23, expr: !DIExpression())
!23 = distinct !DIGlobalVariable(name: "spare", scope: !0, type: !5)
"#;
