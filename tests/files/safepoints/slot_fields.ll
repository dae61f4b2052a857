; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
; The pointer in a zeroed struct is promoted, and its other field stays in memory.
declare void @collect()

define ptr addrspace(1) @f(i1 %c, ptr addrspace(1) %object) gc "statepoint-example" {
entry:
  %pair = alloca { i64, ptr addrspace(1) }
  call void @llvm.memset.p0.i64(ptr %pair, i8 0, i64 16, i1 false)
  %field = getelementptr i8, ptr %pair, i64 8
  br i1 %c, label %set, label %read
set:
  store ptr addrspace(1) %object, ptr %field
  store i64 1, ptr %pair
  br label %read
read:
  call void @collect()
  %result = load ptr addrspace(1), ptr %field
  ret ptr addrspace(1) %result
}
