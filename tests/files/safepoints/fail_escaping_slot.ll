; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
declare void @keep(ptr) "gc-leaf-function"
declare void @collect()

define void @f(ptr addrspace(1) %object) gc "statepoint-example" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %object, ptr %slot
  call void @keep(ptr %slot)
  call void @collect()
  ret void
}
