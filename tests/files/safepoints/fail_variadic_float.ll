; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
target triple = "x86_64-pc-windows-msvc"
declare i32 @log(i32, ...)

define void @f() gc "statepoint-example" {
  %written = call i32 (i32, ...) @log(i32 1, double 2.0)
  ret void
}
