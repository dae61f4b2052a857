//! Long chains and many faults.

use ecsir_engine::{Site, verify};

use super::read;

const LONG: usize = 50_000;

/// A function with one instruction in each of many nested scopes, the outermost of which is in `outermost`.
fn nested_scopes(outermost: usize) -> String {
    let insts: String =
        (0..LONG).map(|depth| format!("  fence seq_cst, !dbg !DILocation(scope: !{})\n", LONG + 3 - depth)).collect();
    let scopes: String =
        (5..LONG + 4).map(|own| format!("!{own} = distinct !DILexicalBlock(scope: !{})\n", own - 1)).collect();
    format!(
        r#"define void @f() !dbg !3 {{
{insts}  ret void
}}
!llvm.dbg.cu = !{{!1}}
!llvm.module.flags = !{{!0}}
!0 = !{{i32 2, !"Debug Info Version", i32 3}}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !1)
!4 = distinct !DILexicalBlock(scope: !{outermost})
{scopes}"#
    )
}

#[test]
fn a_chain_of_scopes_is_walked_once_even_if_it_is_a_circle() {
    assert_eq!(verify::module(&read(&nested_scopes(3))), []);
    let faults = verify::module(&read(&nested_scopes(LONG / 2)));
    assert_eq!(faults.len(), verify::MAX_FAULTS);
    assert!(faults.iter().all(|fault| fault.is_debug_info && fault.message.contains("never lead to a DISubprogram")));
}

#[test]
fn the_first_faults_come_in_file_order_for_any_thread_count() {
    let function = |number: usize| {
        format!(
            "define void @f{number}() {{\n  ret {}\n}}\n",
            if number.is_multiple_of(200) { "i1 true" } else { "void" }
        )
    };
    let module = read(&(0..LONG).map(function).collect::<String>());
    let expected =
        (0..verify::MAX_FAULTS).map(|fault| module.find_global(format!("f{}", 200 * fault).as_bytes()).unwrap());
    for threads in [1, 7] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let faults = pool.install(|| verify::module(&module));
        assert_eq!(faults.len(), verify::MAX_FAULTS);
        assert!(
            faults
                .iter()
                .zip(expected.clone())
                .all(|(fault, id)| matches!(fault.site, Site::Local(own, _) if own == id))
        );
    }
}
