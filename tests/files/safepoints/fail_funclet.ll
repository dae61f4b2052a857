; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
declare void @collect()
declare i32 @__CxxFrameHandler3(...)

define void @f(ptr addrspace(1) %object) gc "statepoint-example" personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @collect() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  store i8 0, ptr addrspace(1) %object
  cleanupret from %pad unwind to caller
done:
  ret void
}
