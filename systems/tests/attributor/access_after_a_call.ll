declare void @may_hang() nounwind
declare void @may_throw() willreturn
declare void @comes_back() nounwind willreturn

; has @sequence/arg0 nonnull | dereferenceable(4)
; lacks @sequence/arg1 nonnull dereferenceable align noundef
define void @sequence(ptr %early, ptr %late) {
  call void @comes_back()
  store i32 0, ptr %early
  call void @may_hang()
  store i32 0, ptr %late
  ret void
}

; lacks @after_throw/arg0 nonnull dereferenceable
define void @after_throw(ptr %p) {
  call void @may_throw()
  store i32 0, ptr %p
  ret void
}

; lacks @after_loop/arg0 nonnull dereferenceable
define void @after_loop(ptr %p, i1 %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %done
done:
  store i32 0, ptr %p
  ret void
}

; lacks @checks/arg0 nonnull dereferenceable
define internal void @checks(ptr %p) {
  call void @may_hang()
  ret void
}

define void @checks_first(ptr %p) {
  call void @checks(ptr %p)
  store i32 0, ptr %p
  ret void
}
