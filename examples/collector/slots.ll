; Managed pointers in stack slots, as an unoptimised front end keeps them.
; PRINTS: 8 9 3 10

%Pair = type { i64, ptr addrspace(1) }

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @allocate(i32 0, i32 1)
  store i64 %number, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) "gc-leaf-function" {
  %number = load i64, ptr addrspace(1) %box
  call void @print(i64 %number)
  ret void
}

; The rewrite promotes both the plain slot and the struct's pointer field.
define void @locals() noinline optnone gc "statepoint-example" {
  %plain = alloca ptr addrspace(1)
  %pair = alloca %Pair
  %eight = call ptr addrspace(1) @box(i64 8)
  store ptr addrspace(1) %eight, ptr %plain
  %nine = call ptr addrspace(1) @box(i64 9)
  %whole = insertvalue %Pair { i64 3, ptr addrspace(1) null }, ptr addrspace(1) %nine, 1
  store %Pair %whole, ptr %pair
  call void @safepoint()
  %first = load ptr addrspace(1), ptr %plain
  call void @show(ptr addrspace(1) %first)
  %field = getelementptr %Pair, ptr %pair, i32 0, i32 1
  %second = load ptr addrspace(1), ptr %field
  call void @show(ptr addrspace(1) %second)
  %count = load i64, ptr %pair
  call void @print(i64 %count)
  ret void
}

define void @show_slot(ptr %slot) gc "statepoint-example" {
  call void @safepoint()
  %box = load ptr addrspace(1), ptr %slot
  call void @show(ptr addrspace(1) %box)
  ret void
}

; This slot's address escapes, so the front end lists it as a root.
define void @rooted() gc "statepoint-example" {
  %root = alloca ptr addrspace(1)
  %ten = call ptr addrspace(1) @box(i64 10)
  store ptr addrspace(1) %ten, ptr %root
  call void @show_slot(ptr %root) [ "gc-live"(ptr %root) ]
  ret void
}

define void @program() gc "statepoint-example" {
  call void @locals()
  call void @rooted()
  ret void
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @print(i64) "gc-leaf-function"
