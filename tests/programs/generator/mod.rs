//! Random programs that end, have no undefined behaviour, and print a digest of all that they compute.
//!
//! A program is text, so that it shares no logic with what it tests. It runs on the runtime of `examples/collector`.

mod body;
mod calls;
mod flow;
mod statements;

use std::fmt::Write;

use body::Body;
use fastrand::Rng;

/// A type, and what a program may assume of its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Bool,
    Byte,
    Int,
    Long,
    Double,
    Vector,
    Pair,
    /// The address of two `i64`s that have been written.
    Cell,
    /// A managed object of one pointer and two numbers.
    Object,
    /// The address of one of an object's numbers.
    Interior,
    /// An object and a number.
    Boxed,
}

impl Kind {
    const INTEGERS: [Self; 3] = [Self::Byte, Self::Int, Self::Long];
    const PLAIN: [Self; 9] =
        [Self::Bool, Self::Byte, Self::Int, Self::Long, Self::Long, Self::Double, Self::Vector, Self::Pair, Self::Cell];
    const MANAGED: [Self; 4] = [Self::Object, Self::Object, Self::Interior, Self::Boxed];

    fn random(random: &mut Rng, is_managed: bool) -> Self {
        if is_managed && random.bool() { pick(random, &Self::MANAGED) } else { pick(random, &Self::PLAIN) }
    }

    /// Only the start of an object may be passed or returned.
    fn passable(random: &mut Rng, is_managed: bool) -> Self {
        match Self::random(random, is_managed) {
            Self::Interior => Self::Object,
            _ if random.u8(..4) == 0 => Self::Cell,
            kind => kind,
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Bool => "i1",
            Self::Byte => "i8",
            Self::Int => "i32",
            Self::Long => "i64",
            Self::Double => "double",
            Self::Vector => "<2 x i64>",
            Self::Pair => "{ i64, i32 }",
            Self::Cell => "ptr",
            Self::Object | Self::Interior => "ptr addrspace(1)",
            Self::Boxed => "{ ptr addrspace(1), i64 }",
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Param {
    Plain(Kind),
    ByVal,
    /// Given a cell that nothing else names.
    NoAlias,
}

impl Param {
    fn kind(self) -> Kind {
        if let Self::Plain(kind) = self { kind } else { Kind::Cell }
    }

    fn spelt(self) -> String {
        match self {
            Self::Plain(kind) => kind.to_string(),
            Self::ByVal => "ptr byval([2 x i64]) align 8".into(),
            Self::NoAlias => "ptr noalias".into(),
        }
    }
}

/// Function `@fN`. Before `params` it takes the depth to which it may still call.
struct Signature {
    result: Option<Kind>,
    params: Vec<Param>,
    convention: &'static str,
    /// Only such a function calls another, since the collector stops at the first frame that it does not know.
    is_managed: bool,
}

impl Signature {
    fn random(random: &mut Rng, may_be_managed: bool) -> Self {
        let is_managed = may_be_managed && random.u8(..3) != 0;
        let param = |random: &mut Rng| match random.u8(..10) {
            0 => Param::ByVal,
            1 => Param::NoAlias,
            _ => Param::Plain(Kind::passable(random, is_managed)),
        };
        Self {
            result: (random.u8(..8) != 0).then(|| Kind::passable(random, is_managed)),
            params: (0..random.u8(..5)).map(|_| param(random)).collect(),
            convention: pick(random, &["", "", "fastcc "]),
            is_managed,
        }
    }

    fn result_type(&self) -> String {
        self.result.map_or("void".into(), |kind| kind.to_string())
    }
}

/// What the bodies of one program share.
struct Program {
    signatures: Vec<Signature>,
    has_collector: bool,
    has_debug_info: bool,
}

/// The numbered metadata after that of [`DEBUG_INFO`].
#[derive(Default)]
struct Metadata(Vec<String>);

impl Metadata {
    fn add(&mut self, node: &str) -> usize {
        let number = DEBUG_NODES + self.0.len();
        self.0.push(format!("!{number} = {node}\n"));
        number
    }
}

const PRELUDE: &str = r#"target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@open = global [2 x i64] [i64 1, i64 2]
@hidden = internal global [2 x i64] [i64 3, i64 4]
@other.name = internal alias [2 x i64], ptr @hidden
@nested = internal global { i32, [2 x i64] } { i32 5, [2 x i64] [i64 6, i64 7] }
@primes = private unnamed_addr constant [4 x i64] [i64 2, i64 3, i64 5, i64 7]
@text = private constant [8 x i8] c"a \22word\00"
@unused = internal global ptr @unused
@_ZTIl = external constant ptr

define void @gc.safepoint_poll() {
  call void @safepoint()
  ret void
}

define internal void @throw(i64 %code) {
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  store i64 %code, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @collect_and_throw(i64)
declare void @print(i64) nounwind "gc-leaf-function"
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr) "gc-leaf-function"
declare void @__cxa_end_catch() "gc-leaf-function"
declare i64 @strlen(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
"#;

const GLOBAL_CELLS: [&str; 4] = ["@open", "@hidden", "@other.name", "getelementptr inbounds (i8, ptr @nested, i64 8)"];

const DEBUG_INFO: &str = r#"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "random.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
"#;
const DEBUG_NODES: usize = 5;

/// The program for a seed.
pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let (has_collector, has_debug_info) = (seed.is_multiple_of(2), !seed.is_multiple_of(3));
    let signatures = (0..random.u8(8..14)).map(|_| Signature::random(&mut random, has_collector)).collect();
    let program = Program { signatures, has_collector, has_debug_info };
    let (mut text, mut metadata) = (PRELUDE.to_owned(), Metadata::default());
    for number in 0..program.signatures.len() {
        writeln!(text, "\n@f{number}.address = internal global ptr @f{number}").unwrap();
        text += &Body::function(&program, number, &mut random, &mut metadata);
    }
    text += &Body::main(&program, &mut random, &mut metadata);
    if has_debug_info {
        text = text + DEBUG_INFO + &metadata.0.concat();
    }
    text
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}
