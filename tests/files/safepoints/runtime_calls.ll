; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
; Intrinsics that become calls into the runtime.
define void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from, i32 %length) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) %from, i64 16
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i32(ptr addrspace(1) align 4 %to, ptr addrspace(1) align 4 %inside, i32 %length, i32 4)
  ret void
}

define i32 @give_up(ptr addrspace(1) %object) gc "statepoint-example" {
  %result = call i32 (...) @llvm.experimental.deoptimize.i32(i32 3) [ "deopt"(ptr addrspace(1) %object) ]
  ret i32 %result
}
