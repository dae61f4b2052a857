declare void @release(ptr)
@absolute = external global i8, !absolute_symbol !0
@weak = extern_weak global i8

; has @before/arg0 dereferenceable(8)
define internal void @before(ptr %p) {
  ret void
}

; lacks @after/arg0 dereferenceable
define internal void @after(ptr %p) {
  ret void
}

; lacks @frees/return dereferenceable
define ptr @frees(ptr dereferenceable(8) %p) {
  call void @before(ptr %p)
  %v = load i64, ptr %p
  call void @release(ptr %p)
  call void @after(ptr %p)
  ret ptr %p
}

define internal ptr @identity(ptr %p) {
  ret ptr %p
}

; lacks @dangles/return dereferenceable
define ptr @dangles() {
  %slot = alloca i64
  %r = call ptr @identity(ptr %slot)
  ret ptr %r
}

; lacks @no_object/return dereferenceable nonnull
; lacks @missing/return dereferenceable nonnull
define ptr @no_object() {
  ret ptr @absolute
}

define ptr @missing() {
  ret ptr @weak
}

!0 = !{i64 0, i64 256}
