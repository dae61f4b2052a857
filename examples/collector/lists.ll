; Builds the list 1..100, reverses it in place, and weighs each number by its position.
; PRINTS: 171700 338350

; A cell is { next, number }.
define ptr addrspace(1) @cons(i64 %number, ptr addrspace(1) %next) gc "statepoint-example" {
  %cell = call ptr addrspace(1) @allocate(i32 1, i32 1)
  store ptr addrspace(1) %next, ptr addrspace(1) %cell
  %field = getelementptr i8, ptr addrspace(1) %cell, i64 8
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %cell
}

define ptr addrspace(1) @reverse(ptr addrspace(1) %list) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %rest = phi ptr addrspace(1) [ %list, %entry ], [ %next, %step ]
  %done = phi ptr addrspace(1) [ null, %entry ], [ %rest, %step ]
  %empty = icmp eq ptr addrspace(1) %rest, null
  br i1 %empty, label %exit, label %step
step:
  %next = load ptr addrspace(1), ptr addrspace(1) %rest
  call void @safepoint()
  store ptr addrspace(1) %done, ptr addrspace(1) %rest
  br label %loop
exit:
  ret ptr addrspace(1) %done
}

define i64 @weigh(ptr addrspace(1) %list, i64 %position) gc "statepoint-example" {
entry:
  %empty = icmp eq ptr addrspace(1) %list, null
  br i1 %empty, label %end, label %more
more:
  %field = getelementptr i8, ptr addrspace(1) %list, i64 8
  %next = load ptr addrspace(1), ptr addrspace(1) %list
  %later = add i64 %position, 1
  %rest = call i64 @weigh(ptr addrspace(1) %next, i64 %later)
  %number = load i64, ptr addrspace(1) %field
  %weight = mul i64 %number, %position
  %sum = add i64 %weight, %rest
  ret i64 %sum
end:
  call void @safepoint()
  ret i64 0
}

define void @program() gc "statepoint-example" {
entry:
  br label %build
build:
  %number = phi i64 [ 1, %entry ], [ %following, %build ]
  %tail = phi ptr addrspace(1) [ null, %entry ], [ %head, %build ]
  %head = call ptr addrspace(1) @cons(i64 %number, ptr addrspace(1) %tail)
  %following = add i64 %number, 1
  %full = icmp eq i64 %number, 100
  br i1 %full, label %report, label %build
report:
  %falling = call i64 @weigh(ptr addrspace(1) %head, i64 1)
  call void @print(i64 %falling)
  %reversed = call ptr addrspace(1) @reverse(ptr addrspace(1) %head)
  %rising = call i64 @weigh(ptr addrspace(1) %reversed, i64 1)
  call void @print(i64 %rising)
  ret void
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @print(i64) "gc-leaf-function"
