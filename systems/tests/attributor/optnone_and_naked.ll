; lacks @untouched nounwind memory norecurse
; lacks @untouched/arg0 captures readnone nonnull
define internal void @untouched(ptr %p) noinline optnone {
  ret void
}

; Its assembly returns, and uses the argument.
; lacks @bare noreturn nounwind memory
; lacks @bare/arg0 captures readnone
define void @bare(ptr %p) naked {
  call void asm sideeffect "ret", ""() nounwind
  unreachable
}

; lacks @caller noreturn nounwind memory
; lacks @caller/arg0 captures readnone
define void @caller(ptr %p) {
  call void @untouched(ptr @caller)
  call void @bare(ptr %p)
  ret void
}
