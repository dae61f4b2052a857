; A loop without calls, which collects only because `place-safepoints` puts a poll in it: 27 takes 111 Collatz steps.
; PRINTS: 111

@stop_requested = global i1 true

define void @gc.safepoint_poll() {
entry:
  %stop = load volatile i1, ptr @stop_requested
  br i1 %stop, label %collect, label %done
collect:
  call void @safepoint()
  br label %done
done:
  ret void
}

define void @program() gc "statepoint-example" {
entry:
  %counter = call ptr addrspace(1) @allocate(i32 0, i32 1)
  br label %loop
loop:
  %number = phi i64 [ 27, %entry ], [ %next, %loop ]
  %steps = load i64, ptr addrspace(1) %counter
  %more = add i64 %steps, 1
  store i64 %more, ptr addrspace(1) %counter
  %odd = trunc i64 %number to i1
  %half = lshr i64 %number, 1
  %triple = mul i64 %number, 3
  %grown = add i64 %triple, 1
  %next = select i1 %odd, i64 %grown, i64 %half
  %done = icmp eq i64 %next, 1
  br i1 %done, label %exit, label %loop
exit:
  %total = load i64, ptr addrspace(1) %counter
  call void @print(i64 %total)
  ret void
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @print(i64) "gc-leaf-function"
