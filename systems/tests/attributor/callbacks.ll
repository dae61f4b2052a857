declare !callback !0 void @broker(ptr, ptr)

; The broker may call it on another thread, once the slot is gone.
; has @worker/arg1 nonnull | align 8
; lacks @worker/arg1 dereferenceable noalias
; lacks @worker/arg0 nonnull noundef
define internal void @worker(ptr %unknown, ptr %payload) {
  ret void
}

define void @start() {
  %slot = alloca i64, align 8
  call void @broker(ptr @worker, ptr %slot)
  ret void
}

!0 = !{!1}
!1 = !{i64 0, i64 -1, i64 1, i1 false}
