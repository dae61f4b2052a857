; passes: rewrite-statepoints-for-gc<gc-strategy=erlang=10,11>,verify<safepoint-ir;gc-strategy=erlang=10,11>
; A strategy that is not known by default, with two managed address spaces.
declare void @collect()

define i8 @f(ptr addrspace(10) %object, ptr addrspace(1) %unmanaged) gc "erlang" {
  %tracked = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  %field = getelementptr i8, ptr addrspace(11) %tracked, i64 8
  call void @collect()
  %byte = load i8, ptr addrspace(11) %field
  store i8 %byte, ptr addrspace(1) %unmanaged
  ret i8 %byte
}
