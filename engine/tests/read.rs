//! What the text reader must get right however the text is cut up, ordered or saved.

use ecsir_engine::limits::MAX_NESTING;
use ecsir_engine::text::{self, ReadError};
use ecsir_engine::{Origin, Site};

fn reprint(source: &str) -> Result<String, ReadError> {
    let mut out = Vec::new();
    text::write::module(&text::read(source.as_bytes())?, &mut out).unwrap();
    Ok(String::from_utf8(out).unwrap())
}

/// The line of the first fault, and its message.
fn fault(source: &str) -> (usize, String) {
    let error = reprint(source).unwrap_err();
    (source[..error.offset].matches('\n').count() + 1, error.message)
}

/// The stacks are large because unoptimised frames are.
fn with_threads<T: Send>(threads: usize, run: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(16 << 20).build().unwrap().install(run)
}

/// Six lines a function, and enough of them for several segments.
fn functions(count: usize) -> String {
    let function = |n: usize| {
        let padding = "x".repeat(300);
        let callee = (n + 1) % count;
        format!(
            "; {padding}\ndefine i32 @f{n}(i32 %a) #0 {{\n  %b = call i32 @f{callee}(i32 {n}), !k !{n}\n  ret i32 %b\n}}\n\n"
        )
    };
    let nodes: String = (0..count).map(|n| format!("!{n} = !{{i32 {n}, ptr @f{n}}}\n")).collect();
    (0..count).map(function).collect::<String>() + "attributes #0 = { nounwind }\n" + &nodes
}

#[test]
fn thread_count_line_endings_and_indentation_change_nothing() {
    let source = functions(5000);
    let expected = with_threads(1, || reprint(&source)).unwrap();
    assert!(expected.contains("call i32 @f0(i32 4999), !k !4999"));
    let saved_elsewhere = format!("\u{feff}{}", source.replace("\n  ", "\n\t").replace('\n', "\r\n  "));
    assert!(with_threads(16, || reprint(&source)).unwrap() == expected);
    assert!(with_threads(3, || reprint(&saved_elsewhere)).unwrap() == expected);
}

#[test]
fn the_first_of_several_faults_is_reported() {
    let source =
        functions(5000).replace("@f3001(i32 3000)", "@f3001(i32 %no)").replace("@f4901(i32 4900)", "@f4901(i32 ?)");
    for threads in [1, 2, 16] {
        assert_eq!(
            with_threads(threads, || fault(&source)),
            (3000 * 6 + 3, "'%no' is not defined in this function".into())
        );
    }
    assert_eq!(fault("@a = global ptr @b\n!n = !{!7}\n@a = global i8 0\n").0, 1);
    assert_eq!(fault("!n = !{!7}\n@a = global ptr @b\n"), (1, "'!7' is not defined".into()));
}

#[test]
fn text_inside_a_string_or_comment_is_never_taken_for_a_definition() {
    let decoys = "define void @decoy() {\n!0 = oops\n".repeat(40_000);
    let printed = reprint(&format!("module asm \"{decoys}\"\n/* {decoys} */\n@real = global i8 1\n")).unwrap();
    assert_eq!(printed.matches("module asm").count(), 80_000);
    assert!(printed.ends_with("@real = global i8 1\n"));
}

#[test]
fn types_may_be_defined_late_and_point_to_themselves() {
    let printed =
        reprint("@g = global %a zeroinitializer\n%a = type { %b, %a* }\n%b = type { void (%a)*, [2 x %a]* }\n")
            .unwrap();
    assert!(printed.contains("%a = type { %b, ptr }\n%b = type { ptr, ptr }"), "{printed}");
    assert_eq!(fault("%a = type { %b }\n%b = type { %a }\n"), (2, "'%a' contains itself".into()));
}

#[test]
fn equal_nodes_merge_whatever_their_numbers() {
    let printed =
        reprint("!n = !{!9, !5, !3}\n!9 = !{!4}\n!5 = !{!{i8 1}}\n!4 = !{i8 1}\n!3 = distinct !{!4}\n").unwrap();
    assert!(printed.ends_with("!n = !{!0, !0, !2}\n\n!0 = !{!1}\n!1 = !{i8 1}\n!2 = distinct !{!1}\n"), "{printed}");
}

#[test]
fn nesting_reads_up_to_the_limit_and_is_refused_past_it() {
    let nest = |depth: u32, open: &str, core: &str, close: &str| {
        format!("{}{core}{}", open.repeat(depth as usize), close.repeat(depth as usize))
    };
    let shapes: [&dyn Fn(u32) -> String; 4] = [
        &|depth| format!("@g = external global {}", nest(depth, "[1 x ", "i8", "]")),
        &|depth| format!("@g = global ptr {}", nest(depth, "getelementptr (i8, ptr ", "@g", ", i8 1)")),
        &|depth| format!("!n = !{{!0}}\n!0 = {}", nest(depth, "!{", "", "}")),
        &|depth| {
            (0..depth).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect::<String>()
                + &format!("%t{depth} = type i8")
        },
    ];
    for shape in shapes {
        let (within, past) = (shape(MAX_NESTING - 1), shape(100_000));
        with_threads(1, || reprint(&within)).unwrap();
        assert!(with_threads(1, || fault(&past)).1.contains("nests more than"));
    }
}

#[test]
fn old_intrinsics_take_their_present_form() {
    let printed = reprint(
        "define void @f(i8* %p) argmemonly readonly {
           %slot = alloca i32
           %raw = bitcast i32* %slot to i8*
           call void @llvm.lifetime.start.p0i8(i64 4, i8* %raw)
           call void @llvm.lifetime.start.p0i8(i64 4, i8* %p)
           %m = call i8 @llvm.umax(i8 1, i8 2)
           ret void
         }
         declare void @llvm.lifetime.start.p0i8(i64, i8* nocapture)",
    )
    .unwrap();
    assert_eq!(printed.matches("call void @llvm.lifetime").count(), 1);
    for expected in ["@llvm.lifetime.start.p0(ptr %slot)", "declare i8 @llvm.umax.i8(i8, i8)", "memory(argmem: read)"] {
        assert!(printed.contains(expected), "{expected} in {printed}");
    }
}

#[test]
fn sites_lead_back_to_their_text() {
    let source = "define void @f(i8 %a) {\nentry:\n  %b = add i8 %a, 1\n  ret void\n}\n";
    let function = text::read(source.as_bytes()).unwrap().find_global(b"f").unwrap();
    assert_eq!(text::locate(source.as_bytes(), Site::Local(function, Origin::new(2))), source.find("%b"));
}

#[test]
fn damaged_text_never_panics() {
    let source = functions(3)
        + "%t = type { i8 }\n@s = constant [2 x i8] c\"a\\00\"\n!9 = !DIFile(filename: \"a\", directory: \"\")";
    let mut random = fastrand::Rng::with_seed(3);
    let mut refused = 0;
    for _ in 0..1500 {
        let mut bytes = source.replace(&"x".repeat(300), "").into_bytes();
        let at = random.usize(..bytes.len());
        match random.u8(..3) {
            0 => bytes.truncate(at),
            1 => bytes[at] = random.u8(..),
            _ => drop(bytes.drain(at..bytes.len().min(at + random.usize(1..9)))),
        }
        if let Err(error) = text::read(&bytes) {
            assert!(error.offset + error.len <= bytes.len());
            refused += 1;
        }
    }
    assert!(refused > 500);
}

#[test]
fn a_shuffle_of_lane_zero_is_a_splat() {
    let vector = "<vscale x 2 x i32>";
    let lane_zero = format!("{vector} insertelement ({vector} poison, i32 7, i64 0)");
    let body = format!("ret {vector} shufflevector ({lane_zero}, {vector} poison, {vector} zeroinitializer)");
    assert!(reprint(&format!("define {vector} @f() {{ {body} }}")).unwrap().contains("splat (i32 7)"));
}
