; Attributes with payloads, and the numbering of groups.

%s = type { i8 }

; Function Attrs: allockind("alloc,zeroed") allocsize(0,1)
declare noalias align 8 dereferenceable_or_null(4) ptr @alloc(i64, i64 allocalign) #0

; Function Attrs: alignstack(16) uwtable(sync) vscale_range(1,8)
declare range(i8 -1, 5) i8 @ranges(ptr captures(address_is_null, ret: address, provenance) initializes((0, 4), (8, 12)), float nofpclass(nan pinf)) #1

; Function Attrs: memory(read, argmem: readwrite, errnomem: none) uwtable
define void @f(ptr sret(%s) captures(none) %p) #2 {
  %a = call noalias ptr @alloc(i64 noundef 1, i64 8) #3
  ret void
}

attributes #0 = { allockind("alloc,zeroed") allocsize(0,1) "alloc-family"="m" "bare" }
attributes #1 = { alignstack=16 uwtable(sync) vscale_range(1,8) }
attributes #2 = { memory(read, argmem: readwrite, errnomem: none) uwtable }
attributes #3 = { allocsize(0) memory(none) }
