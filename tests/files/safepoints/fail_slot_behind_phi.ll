; passes: rewrite-statepoints-for-gc
declare void @collect()

define ptr addrspace(1) @f(ptr addrspace(1) %object, i1 %c, ptr %other) gc "statepoint-example" {
entry:
  %slot = alloca ptr addrspace(1)
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %either = phi ptr [ %slot, %entry ], [ %other, %side ]
  store ptr addrspace(1) %object, ptr %either
  call void @collect()
  %stale = load ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %stale
}
