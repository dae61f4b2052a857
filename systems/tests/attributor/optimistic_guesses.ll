@sink = global ptr null
@bytes = global [4096 x i8] zeroinitializer, align 64
declare void @throws()

; The trouble is in the last function of the cycle, and reaches the first argument only on the second turn.
; lacks @first nounwind nofree
; lacks @first/arg0 captures readnone
; lacks @first/arg1 returned
; lacks @first/return nonnull
define ptr @first(ptr %a, ptr %b, i1 %c) {
  br i1 %c, label %done, label %again
done:
  ret ptr %b
again:
  %r = call ptr @second(ptr %a, ptr %b, i1 %c)
  ret ptr %r
}

define ptr @second(ptr %a, ptr %b, i1 %c) {
  store ptr %b, ptr @sink
  call void @throws()
  %r = call ptr @first(ptr %b, ptr %a, i1 %c)
  ret ptr %r
}

; A recursion does not prove that it ends, nor that it ever uses its argument.
; has @spins nounwind | noreturn
; lacks @spins willreturn
; lacks @spins/arg0 nonnull dereferenceable
define void @spins(ptr %p) {
  call void @spins(ptr %p)
  store i8 0, ptr %p
  ret void
}

; has @walks/arg0 align 4
; lacks @walks/arg0 dereferenceable
define internal void @walks(ptr %p, i1 %c) {
  br i1 %c, label %done, label %again
again:
  %q = getelementptr i8, ptr %p, i64 4
  call void @walks(ptr %q, i1 %c)
  br label %done
done:
  ret void
}

define void @start(i1 %c) {
  call void @walks(ptr @bytes, i1 %c)
  ret void
}
