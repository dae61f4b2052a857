@sink = global ptr null
declare void @release(ptr)

; lacks @writes/arg0 readonly readnone
; lacks @writes memory(none)
define void @writes(ptr %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %q = load ptr, ptr %slot
  store i8 0, ptr %q
  ret void
}

; lacks @publishes/arg0 captures
define void @publishes(ptr %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %q = load ptr, ptr %slot
  store ptr %q, ptr @sink
  ret void
}

define void @release_inner(ptr %slot) {
  %q = load ptr, ptr %slot
  call void @release(ptr %q)
  ret void
}

; lacks @frees/arg0 nofree captures readonly readnone writeonly
define void @frees(ptr %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  call void @release_inner(ptr %slot)
  ret void
}
