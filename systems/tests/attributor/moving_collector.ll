; has @managed nounwind
; lacks @managed memory nofree nosync
; lacks @managed/arg0 dereferenceable readonly nofree noalias returned
; lacks @managed/return dereferenceable
define ptr addrspace(1) @managed(ptr addrspace(1) %p) gc "statepoint-example" {
  %v = load i64, ptr addrspace(1) %p
  ret ptr addrspace(1) %p
}

; lacks @plain memory nofree nosync
define void @plain() {
  %r = call ptr addrspace(1) @managed(ptr addrspace(1) null)
  ret void
}
