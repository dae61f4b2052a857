; Managed pointers inside struct and array values, and calls that a statepoint cannot wrap as they are.
; PRINTS: 11 22 11 3 22 15 33

%Slice = type { ptr addrspace(1), i64 }
%Nest = type { i32, [2 x %Slice] }
%Five = type { i64, i64, ptr addrspace(1), i64, i64 }

; An object whose second word is %number.
define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @allocate(i32 0, i32 2)
  %field = getelementptr i64, ptr addrspace(1) %box, i64 1
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define i64 @unbox(ptr addrspace(1) %box) gc "statepoint-example" {
  call void @safepoint()
  %field = getelementptr i64, ptr addrspace(1) %box, i64 1
  %number = load i64, ptr addrspace(1) %field
  ret i64 %number
}

; The slices hold interior pointers, and change places on each turn.
define void @rotate(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  %in.a = getelementptr i64, ptr addrspace(1) %a, i64 1
  %in.b = getelementptr i64, ptr addrspace(1) %b, i64 1
  %with.a = insertvalue %Nest zeroinitializer, ptr addrspace(1) %in.a, 1, 0, 0
  %with.b = insertvalue %Nest %with.a, ptr addrspace(1) %in.b, 1, 1, 0
  br label %loop
loop:
  %nest = phi %Nest [ %with.b, %entry ], [ %counted, %loop ]
  call void @safepoint()
  %front = extractvalue %Nest %nest, 1, 0
  %back = extractvalue %Nest %nest, 1, 1
  %pointer = extractvalue %Slice %front, 0
  call void @safepoint()
  %number = load i64, ptr addrspace(1) %pointer
  call void @print(i64 %number)
  %half = insertvalue %Nest %nest, %Slice %back, 1, 0
  %turned = insertvalue %Nest %half, %Slice %front, 1, 1
  %turn = extractvalue %Nest %nest, 0
  %next.turn = add i32 %turn, 1
  %counted = insertvalue %Nest %turned, i32 %next.turn, 0
  %done = icmp eq i32 %next.turn, 3
  br i1 %done, label %exit, label %loop
exit:
  %turns = extractvalue %Nest %counted, 0
  %wide = zext i32 %turns to i64
  call void @print(i64 %wide)
  ret void
}

; Too large for registers.
define %Five @five(%Slice %slice) gc "statepoint-example" {
  call void @safepoint()
  %box = extractvalue %Slice %slice, 0
  %five = insertvalue %Five { i64 1, i64 2, ptr addrspace(1) null, i64 4, i64 15 }, ptr addrspace(1) %box, 2
  call void @safepoint()
  ret %Five %five
}

define i64 @first_of(ptr addrspace(1) %box, ...) gc "statepoint-example" {
  %number = call i64 @unbox(ptr addrspace(1) %box)
  ret i64 %number
}

define void @program() gc "statepoint-example" {
  %a = call ptr addrspace(1) @box(i64 11)
  %b = call ptr addrspace(1) @box(i64 22)
  call void @rotate(ptr addrspace(1) %a, ptr addrspace(1) %b)
  %slice = insertvalue %Slice poison, ptr addrspace(1) %b, 0
  %five = call %Five @five(%Slice %slice)
  %c = call ptr addrspace(1) @box(i64 33)
  %held = extractvalue %Five %five, 2
  %number = call i64 @unbox(ptr addrspace(1) %held)
  call void @print(i64 %number)
  %last = extractvalue %Five %five, 4
  call void @print(i64 %last)
  %first = call i64 (ptr addrspace(1), ...) @first_of(ptr addrspace(1) %c, i64 1, i64 2)
  call void @print(i64 %first)
  ret void
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @print(i64) "gc-leaf-function"
