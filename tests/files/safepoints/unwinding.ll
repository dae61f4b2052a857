; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
; Relocations on a token pad that two invokes share, and slots for an ordinary pad.
declare void @collect()
declare i32 @personality(...)

define ptr addrspace(1) @token(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" personality ptr @personality {
entry:
  invoke void @collect() to label %again unwind label %handler
again:
  invoke void @collect() to label %done unwind label %handler
handler:
  %which = phi ptr addrspace(1) [ %a, %entry ], [ %b, %again ]
  %pad = landingpad token cleanup
  br label %done
done:
  %result = phi ptr addrspace(1) [ %a, %again ], [ %which, %handler ]
  ret ptr addrspace(1) %result
}

define void @ordinary(<2 x ptr addrspace(1)> %pair, ptr %out) gc "statepoint-example" personality ptr @personality {
entry:
  invoke void @collect() to label %done unwind label %cleanup
cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  store <2 x ptr addrspace(1)> %pair, ptr %out
  resume { ptr, i32 } %exception
done:
  ret void
}
