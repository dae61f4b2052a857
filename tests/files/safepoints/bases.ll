; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
; Bases, and the live pointers that need no relocation.
@fixed = addrspace(1) global i64 0
declare void @collect()

define ptr addrspace(1) @conflict(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  %in.a = getelementptr i8, ptr addrspace(1) %a, i64 8
  %either = select i1 %c, ptr addrspace(1) %in.a, ptr addrspace(1) %b
  %offset = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %either)
  store i64 %offset, ptr addrspace(1) @fixed
  call void @collect()
  ret ptr addrspace(1) %either
}

define void @sources(i64 %bits, ptr %raw, ptr addrspace(1) %object) gc "statepoint-example" {
  %from.int = inttoptr i64 %bits to ptr addrspace(1)
  %from.raw = addrspacecast ptr %raw to ptr addrspace(1)
  %constant = getelementptr i8, ptr addrspace(1) @fixed, i64 %bits
  %cheap = getelementptr i8, ptr addrspace(1) %object, i64 %bits
  %frozen = freeze ptr addrspace(1) %cheap
  %masked = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %object, i64 -4)
  call void @collect()
  store ptr addrspace(1) %from.int, ptr addrspace(1) %from.raw
  store ptr addrspace(1) %constant, ptr addrspace(1) %cheap
  store ptr addrspace(1) %frozen, ptr addrspace(1) %masked
  ret void
}

define <2 x ptr addrspace(1)> @splat(ptr addrspace(1) %object, <2 x i64> %offsets) gc "statepoint-example" {
  %lanes = getelementptr i8, ptr addrspace(1) %object, <2 x i64> %offsets
  call void @collect()
  ret <2 x ptr addrspace(1)> %lanes
}
