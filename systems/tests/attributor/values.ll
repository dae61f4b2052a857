@array = global [4 x i64] zeroinitializer, align 16
declare noalias ptr @allocate()
declare void @opaque()

; has @callee/arg0 nonnull | noundef | align 8 | dereferenceable(8)
; has @callee/arg1 noundef
; lacks @callee/arg2 nonnull dereferenceable
define internal void @callee(ptr %p, i32 %n, ptr %maybe) {
  call void @opaque()
  ret void
}

define void @callers(i32 noundef %n) {
  %slot = alloca i64, align 8
  call void @callee(ptr %slot, i32 %n, ptr null)
  call void @callee(ptr getelementptr inbounds (i8, ptr @array, i64 16), i32 2, ptr %slot)
  ret void
}

; has @fresh/return noalias
define ptr @fresh() {
  %p = call ptr @allocate()
  store i8 0, ptr %p
  ret ptr %p
}

; has @or_default/return nonnull
define ptr @or_default(ptr %p) {
entry:
  %c = icmp eq ptr %p, null
  br i1 %c, label %default, label %done
default:
  br label %done
done:
  %r = phi ptr [ %p, %entry ], [ @array, %default ]
  ret ptr %r
}

; has @on_both_paths/arg0 nonnull | dereferenceable(2)
; lacks @on_both_paths/arg1 nonnull
define void @on_both_paths(ptr %p, ptr %q, i1 %c) {
  br i1 %c, label %left, label %right
left:
  store i32 0, ptr %p
  store i32 0, ptr %q
  ret void
right:
  store i16 0, ptr %p
  ret void
}

@pointer = global ptr @address_taken

; lacks @address_taken/arg0 nonnull noundef
define internal void @address_taken(ptr %p) {
  ret void
}

define void @calls_it() {
  call void @address_taken(ptr @array)
  ret void
}
