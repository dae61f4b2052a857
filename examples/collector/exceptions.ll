; A catch, a cleanup that resumes, and a token landing pad, each with pointers live on the way there.
; PRINTS: 5 42 7 5 5 7

@_ZTIl = external constant ptr

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @allocate(i32 0, i32 2)
  %field = getelementptr i64, ptr addrspace(1) %box, i64 1
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

; The cleanup reads through an interior pointer, after a safepoint of its own.
define void @clean_up(i1 %first, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %in.a = getelementptr i64, ptr addrspace(1) %a, i64 1
  %in.b = getelementptr i64, ptr addrspace(1) %b, i64 1
  %chosen = select i1 %first, ptr addrspace(1) %in.a, ptr addrspace(1) %in.b
  invoke void @collect_and_throw(i64 42) to label %exit unwind label %cleanup
cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  call void @safepoint()
  %number = load i64, ptr addrspace(1) %chosen
  call void @print(i64 %number)
  resume { ptr, i32 } %exception
exit:
  ret void
}

; Two invokes share the handler, which reads the exception.
define void @catch(ptr addrspace(1) %a) gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %b = invoke ptr addrspace(1) @box(i64 7) to label %risky unwind label %handler
risky:
  invoke void @clean_up(i1 true, ptr addrspace(1) %a, ptr addrspace(1) %b) to label %exit unwind label %handler
handler:
  %latest = phi ptr addrspace(1) [ %a, %entry ], [ %b, %risky ]
  %exception = landingpad { ptr, i32 } catch ptr @_ZTIl
  %header = extractvalue { ptr, i32 } %exception, 0
  %thrown = call ptr @__cxa_begin_catch(ptr %header)
  %code = load i64, ptr %thrown
  call void @print(i64 %code)
  call void @__cxa_end_catch()
  %in.latest = getelementptr i64, ptr addrspace(1) %latest, i64 1
  %of.latest = load i64, ptr addrspace(1) %in.latest
  call void @print(i64 %of.latest)
  %in.a = getelementptr i64, ptr addrspace(1) %a, i64 1
  %of.a = load i64, ptr addrspace(1) %in.a
  call void @print(i64 %of.a)
  br label %exit
exit:
  ret void
}

define void @swallow(ptr addrspace(1) %a) gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %kept = call ptr addrspace(1) @box(i64 7)
  %field = getelementptr i64, ptr addrspace(1) %kept, i64 1
  invoke void @clean_up(i1 false, ptr addrspace(1) %kept, ptr addrspace(1) %a) to label %exit unwind label %handler
handler:
  %pad = landingpad token catch ptr null
  %number = load i64, ptr addrspace(1) %field
  call void @print(i64 %number)
  br label %exit
exit:
  ret void
}

define void @program() gc "statepoint-example" {
  %a = call ptr addrspace(1) @box(i64 5)
  call void @catch(ptr addrspace(1) %a)
  call void @swallow(ptr addrspace(1) %a)
  ret void
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @collect_and_throw(i64)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr) "gc-leaf-function"
declare void @__cxa_end_catch() "gc-leaf-function"
declare void @print(i64) "gc-leaf-function"
