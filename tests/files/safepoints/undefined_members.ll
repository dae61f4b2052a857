; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
; Whoever gets these values may list their pointers as roots, so none may be undefined.
%Option = type { i1, ptr addrspace(1) }

declare void @take(%Option)
declare void @take_two([2 x %Option])

define %Option @none() gc "statepoint-example" {
  %tagged = insertvalue %Option poison, i1 false, 0
  ret %Option %tagged
}

define void @pass(%Option %some) gc "statepoint-example" {
  %emptied = insertvalue %Option %some, ptr addrspace(1) undef, 1
  call void @take(%Option %emptied)
  call void @take_two([2 x %Option] [%Option { i1 true, ptr addrspace(1) undef }, %Option undef])
  ret void
}
