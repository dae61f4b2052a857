; Interior pointers through phis, selects, vectors and casts.
; PRINTS: 1045 103 202 105 207 104 106 8

; An array of the ten numbers from %first.
define ptr addrspace(1) @count_from(i64 %first) gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @allocate(i32 0, i32 10)
  %end = getelementptr i64, ptr addrspace(1) %array, i64 10
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %number = phi i64 [ %first, %entry ], [ %following, %loop ]
  call void @safepoint()
  store i64 %number, ptr addrspace(1) %cursor
  %following = add i64 %number, 1
  %next = getelementptr i64, ptr addrspace(1) %cursor, i64 1
  %full = icmp eq ptr addrspace(1) %next, %end
  br i1 %full, label %exit, label %loop
exit:
  ret ptr addrspace(1) %array
}

; Two cursors into different arrays change places on each turn, so both need a base phi.
define i64 @alternate(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %this = phi ptr addrspace(1) [ %a, %entry ], [ %other, %loop ]
  %other = phi ptr addrspace(1) [ %b, %entry ], [ %advanced, %loop ]
  %turn = phi i64 [ 1, %entry ], [ %next.turn, %loop ]
  %sum = phi i64 [ 36, %entry ], [ %next.sum, %loop ]
  call void @safepoint()
  %number = load i64, ptr addrspace(1) %this
  %next.sum = add i64 %sum, %number
  %advanced = getelementptr i64, ptr addrspace(1) %this, i64 1
  %next.turn = add i64 %turn, 1
  %done = icmp eq i64 %turn, 7
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %next.sum
}

define void @choose(i1 %first, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  %in.a = getelementptr i64, ptr addrspace(1) %a, i64 3
  %in.b = getelementptr i64, ptr addrspace(1) %b, i64 2
  %chosen = select i1 %first, ptr addrspace(1) %in.a, ptr addrspace(1) %in.b
  call void @safepoint()
  %number = load i64, ptr addrspace(1) %chosen
  call void @print(i64 %number)
  ret void
}

define void @lanes(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  %half = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %b, i32 0
  %both = insertelement <2 x ptr addrspace(1)> %half, ptr addrspace(1) %a, i32 1
  %inside = getelementptr i64, <2 x ptr addrspace(1)> %both, <2 x i64> <i64 7, i64 5>
  %swapped = shufflevector <2 x ptr addrspace(1)> %inside, <2 x ptr addrspace(1)> poison, <2 x i32> <i32 1, i32 0>
  call void @safepoint()
  %in.a = extractelement <2 x ptr addrspace(1)> %swapped, i32 0
  %in.b = extractelement <2 x ptr addrspace(1)> %swapped, i32 1
  call void @safepoint()
  %of.a = load i64, ptr addrspace(1) %in.a
  %of.b = load i64, ptr addrspace(1) %in.b
  call void @print(i64 %of.a)
  call void @print(i64 %of.b)
  ret void
}

; Leaving the managed address space does not stop an object from moving.
define void @casts(ptr addrspace(1) %a) gc "statepoint-example" {
  %raw = addrspacecast ptr addrspace(1) %a to ptr
  %raw.inside = getelementptr i64, ptr %raw, i64 4
  call void @safepoint()
  %fourth = load i64, ptr %raw.inside
  call void @print(i64 %fourth)
  %raw.further = getelementptr i64, ptr %raw.inside, i64 2
  %back = addrspacecast ptr %raw.further to ptr addrspace(1)
  call void asm sideeffect "nop", ""()
  call void @safepoint()
  %sixth = load i64, ptr addrspace(1) %back
  call void @print(i64 %sixth)
  ret void
}

define void @program() gc "statepoint-example" {
  %a = call ptr addrspace(1) @count_from(i64 100)
  %b = call ptr addrspace(1) @count_from(i64 200)
  %sum = call i64 @alternate(ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @print(i64 %sum)
  call void @choose(i1 true, ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @choose(i1 false, ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @lanes(ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @casts(ptr addrspace(1) %a)
  %second = getelementptr i64, ptr addrspace(1) %b, i64 1
  call void @safepoint()
  %offset = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %second)
  call void @print(i64 %offset)
  ret void
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @print(i64) "gc-leaf-function"
declare i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1))
