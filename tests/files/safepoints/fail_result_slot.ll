; A result that is written before a safepoint would go stale in the caller's slot.
; passes: rewrite-statepoints-for-gc
declare void @collect()
define void @f(ptr sret({ ptr addrspace(1) }) %result, ptr addrspace(1) %object) gc "statepoint-example" {
  store ptr addrspace(1) %object, ptr %result
  call void @collect()
  ret void
}
