; lacks @weak nounwind memory willreturn norecurse
; lacks @weak/return nonnull
; lacks @weak/arg0 captures readnone
define weak ptr @weak(ptr %p) {
  ret ptr @weak
}

; Another copy may still have a load that was optimised out of this one.
; lacks @odr memory nounwind
define linkonce_odr void @odr() {
  ret void
}

; lacks @preemptible nounwind
define void @preemptible() {
  ret void
}

; has @local nounwind
define dso_local void @local() {
  ret void
}

; lacks @caller nounwind memory willreturn norecurse
; lacks @caller/return nonnull
; lacks @caller/arg0 captures readnone
define dso_local ptr @caller(ptr %p) {
  %r = call ptr @weak(ptr %p)
  ret ptr %r
}

define weak void @hangs() {
  unreachable
}

; lacks @calls_hangs noreturn
define dso_local void @calls_hangs() {
  call void @hangs()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
