; Builds a full tree whose nodes are numbered 1..127 as in a binary heap, and adds the numbers up.
; PRINTS: 8128

; A node is { left, right, number }.
define ptr addrspace(1) @grow(i64 %number) gc "statepoint-example" {
entry:
  %beyond = icmp ugt i64 %number, 127
  br i1 %beyond, label %none, label %some
some:
  %even = shl i64 %number, 1
  %odd = or i64 %even, 1
  %left = call ptr addrspace(1) @grow(i64 %even)
  %right = call ptr addrspace(1) @grow(i64 %odd)
  %node = call ptr addrspace(1) @allocate(i32 2, i32 1)
  store ptr addrspace(1) %left, ptr addrspace(1) %node
  %right.field = getelementptr i8, ptr addrspace(1) %node, i64 8
  store ptr addrspace(1) %right, ptr addrspace(1) %right.field
  %number.field = getelementptr i8, ptr addrspace(1) %node, i64 16
  store i64 %number, ptr addrspace(1) %number.field
  ret ptr addrspace(1) %node
none:
  ret ptr addrspace(1) null
}

; The two children are loaded, and so relocated, as one vector.
define i64 @total(ptr addrspace(1) %node) gc "statepoint-example" {
entry:
  %empty = icmp eq ptr addrspace(1) %node, null
  br i1 %empty, label %none, label %some
some:
  %children = load <2 x ptr addrspace(1)>, ptr addrspace(1) %node, align 8
  %left = extractelement <2 x ptr addrspace(1)> %children, i32 0
  %of.left = call i64 @total(ptr addrspace(1) %left)
  %right = extractelement <2 x ptr addrspace(1)> %children, i32 1
  %of.right = call i64 @total(ptr addrspace(1) %right)
  %field = getelementptr i8, ptr addrspace(1) %node, i64 16
  %number = load i64, ptr addrspace(1) %field
  %below = add i64 %of.left, %of.right
  %sum = add i64 %below, %number
  ret i64 %sum
none:
  call void @safepoint()
  ret i64 0
}

define void @program() gc "statepoint-example" {
  %tree = call ptr addrspace(1) @grow(i64 1)
  %sum = call i64 @total(ptr addrspace(1) %tree)
  call void @print(i64 %sum)
  ret void
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @print(i64) "gc-leaf-function"
