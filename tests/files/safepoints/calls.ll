; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
; Which calls are wrapped, and what carries over to the statepoint.
declare void @collect()
declare void @leaf() "gc-leaf-function"
declare double @sqrt(double)
declare void @qsort(ptr, i64, i64, ptr)
declare zeroext i8 @narrow(i8 signext, ptr)
declare void @in_registers() "deopt-lowering"="live-in"
declare void @stop() noreturn

define ptr addrspace(1) @kinds(ptr addrspace(1) %object) gc "statepoint-example" {
  call void @leaf()
  %root = call double @sqrt(double 2.0)
  call void asm sideeffect "nop", ""()
  call void @llvm.donothing()
  call void @qsort(ptr null, i64 0, i64 8, ptr null)
  %same = musttail call ptr addrspace(1) @kinds(ptr addrspace(1) %object)
  ret ptr addrspace(1) %same
}

define i8 @directives(ptr addrspace(1) %object, ptr %pair) gc "statepoint-example" {
  %small = call i8 @narrow(i8 1, ptr byval({ i64, i64 }) %pair) "statepoint-id"="7" "statepoint-num-patch-bytes"="16"
  call void @in_registers() [ "deopt"(i32 1, ptr addrspace(1) %object), "gc-transition"(i64 2) ]
  ret i8 %small
}

define void @cannot_run() gc "statepoint-example" {
entry:
  br i1 false, label %never, label %always
never:
  call void @collect()
  ret void
always:
  call void @stop()
  call void @collect()
  ret void
}

define void @unknown_strategy() gc "shadow-stack" {
  call void @collect()
  ret void
}
