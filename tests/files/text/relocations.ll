; A relocation's comment names its pointers, also where it follows a landing pad.
declare void @callee()
define ptr addrspace(1) @f(ptr addrspace(1) %base, ptr addrspace(1) %field) gc "statepoint-example" personality ptr @callee {
  %token = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %field) ]
          to label %ok unwind label %pad
ok:
  %a = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
  ret ptr addrspace(1) %a
pad:
  %caught = landingpad token cleanup
  %b = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %caught, i32 0, i32 0)
  ret ptr addrspace(1) %b
}
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
