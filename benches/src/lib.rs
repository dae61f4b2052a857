//! The generated module that the criterion benchmarks run on, so that they need nothing but Rust.

/// How many functions make a chain. One long chain would have the inliner copy each body into all the later ones.
const CHAIN: usize = 4;

/// Text like that of an unoptimised debug build: `functions` loops over stack slots, in short chains of calls.
///
/// It also has an `alwaysinline` function, a dead one, a library function and a poll, so that every pass has work.
///
/// With `managed`, the functions have a garbage collector and their pointers are references into its heap.
pub fn generated_module(functions: usize, managed: bool) -> String {
    let (pointer, gc) = if managed { ("ptr addrspace(1)", r#" gc "statepoint-example""#) } else { ("ptr", "") };
    let (bodies, nodes): (String, String) = (1..=functions).map(|number| function(number, pointer, gc)).unzip();
    format!(
        r#"%struct.item = type {{ i64, {pointer} }}

declare i64 @sum0({pointer}, i64)
declare i64 @labs(i64)
declare void @collect()

define void @gc.safepoint_poll() {{
  call void @collect()
  ret void
}}

define internal i64 @next(i64 %index) alwaysinline {{
  %next = add nsw i64 %index, 1
  ret i64 %next
}}

define internal i64 @dead(i64 %x) {{
  %size = call i64 @labs(i64 %x)
  ret i64 %size
}}
{bodies}
define i64 @main({pointer} %items){gc} {{
  %total = call i64 @sum{functions}({pointer} %items, i64 8)
  ret i64 %total
}}

!llvm.dbg.cu = !{{!0}}
!llvm.module.flags = !{{!2}}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "sums.c", directory: "/src")
!2 = !{{i32 2, !"Debug Info Version", i32 3}}
!3 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!4 = !DISubroutineType(types: !5)
!5 = !{{!3}}
{nodes}"#
    )
}

/// A function's body and its metadata.
fn function(number: usize, pointer: &str, gc: &str) -> (String, String) {
    let [scope, total, index, opening, test, step] = std::array::from_fn(|offset| 6 * number + offset);
    let (callee, line) = (if number % CHAIN == 1 { 0 } else { number - 1 }, 10 * number);
    let linkage = if number.is_multiple_of(CHAIN) { "" } else { "internal " };
    let body = format!(
        "
define {linkage}i64 @sum{number}({pointer} %items, i64 %count){gc} !dbg !{scope} {{
entry:
  %total = alloca i64, align 8
  %index = alloca i64, align 8
    #dbg_declare(ptr %total, !{total}, !DIExpression(), !{opening})
  store i64 {number}, ptr %total, align 8, !dbg !{opening}
    #dbg_declare(ptr %index, !{index}, !DIExpression(), !{opening})
  store i64 0, ptr %index, align 8, !dbg !{opening}
  br label %test, !dbg !{opening}

test:
  %0 = load i64, ptr %index, align 8, !dbg !{test}
  %1 = icmp slt i64 %0, %count, !dbg !{test}
  br i1 %1, label %step, label %done, !dbg !{test}

step:
  %2 = getelementptr inbounds %struct.item, {pointer} %items, i64 %0, i32 1, !dbg !{step}
  %3 = load {pointer}, {pointer} %2, align 8, !dbg !{step}
  %4 = call i64 @sum{callee}({pointer} %3, i64 %0), !dbg !{step}
  %5 = load i64, ptr %total, align 8, !dbg !{step}
  %6 = add nsw i64 %5, %4, !dbg !{step}
  %unused = mul i64 %6, %6, !dbg !{step}
  store i64 %6, ptr %total, align 8, !dbg !{step}
  %7 = call i64 @next(i64 %0), !dbg !{test}
  store i64 %7, ptr %index, align 8, !dbg !{test}
  br label %test, !dbg !{test}

done:
  %8 = load i64, ptr %total, align 8, !dbg !{opening}
  ret i64 %8, !dbg !{opening}
}}
"
    );
    let nodes = format!(
        r#"!{scope} = distinct !DISubprogram(name: "sum{number}", scope: !1, file: !1, line: {line}, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!{total} = !DILocalVariable(name: "total", scope: !{scope}, file: !1, line: {line}, type: !3)
!{index} = !DILocalVariable(name: "index", scope: !{scope}, file: !1, line: {line}, type: !3)
!{opening} = !DILocation(line: {line}, column: 1, scope: !{scope})
!{test} = !DILocation(line: {line}, column: 20, scope: !{scope})
!{step} = !DILocation(line: {line}, column: 40, scope: !{scope})
"#
    );
    (body, nodes)
}
