; After the select, nothing says which object the raw pointer is into.
; passes: rewrite-statepoints-for-gc
declare void @collect()
define i64 @f(i1 %first, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  %raw.a = addrspacecast ptr addrspace(1) %a to ptr
  %raw.b = addrspacecast ptr addrspace(1) %b to ptr
  %raw = select i1 %first, ptr %raw.a, ptr %raw.b
  call void @collect()
  %value = load i64, ptr %raw
  ret i64 %value
}
