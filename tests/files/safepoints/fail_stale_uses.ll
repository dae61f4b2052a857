; passes: verify<safepoint-ir>
; The comparisons with null and of two stale pointers are fine; the other three uses are not.
declare void @collect()

define void @f(ptr addrspace(1) %a, ptr addrspace(1) %b, i1 %c) gc "statepoint-example" {
entry:
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %a, ptr %slot
  br i1 %c, label %stop, label %join
stop:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %join
join:
  %is.null = icmp eq ptr addrspace(1) %a, null
  %same = icmp eq ptr addrspace(1) %a, %b
  %field = getelementptr i8, ptr addrspace(1) %b, i64 8
  store i8 0, ptr addrspace(1) %field
  %loaded = load ptr addrspace(1), ptr %slot
  %mixed = icmp eq ptr addrspace(1) %loaded, %a
  ret void
}
