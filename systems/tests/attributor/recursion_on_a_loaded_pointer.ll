; From the second node on, the list is not argument memory.
; has @clear memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none)
; lacks @clear willreturn norecurse
; lacks @clear/arg0 nonnull dereferenceable noalias align
define internal void @clear(ptr %node) {
  %end = icmp eq ptr %node, null
  br i1 %end, label %done, label %more
more:
  %next = load ptr, ptr %node
  store ptr null, ptr %node
  call void @clear(ptr %next)
  br label %done
done:
  ret void
}

; lacks @start memory(none) memory(argmem
define void @start(ptr %rest) {
  %head = alloca ptr
  store ptr %rest, ptr %head
  call void @clear(ptr %head)
  ret void
}
