; lacks @wraps/return nonnull
define ptr @wraps(ptr nonnull %p, i64 %n) {
  %q = getelementptr i8, ptr %p, i64 %n
  ret ptr %q
}

; has @stays/return nonnull
define ptr @stays(ptr nonnull %p, i64 %n) {
  %q = getelementptr inbounds i8, ptr %p, i64 %n
  ret ptr %q
}

; lacks @mixed/return nonnull
define ptr @mixed(ptr nonnull %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %r = getelementptr i8, ptr %q, i64 -8
  ret ptr %r
}

; lacks @accesses/arg0 nonnull dereferenceable
; has @accesses/arg1 nonnull | dereferenceable(12)
define void @accesses(ptr %p, ptr %q) {
  %far = getelementptr i8, ptr %p, i64 8
  store i32 0, ptr %far
  %near = getelementptr inbounds i8, ptr %q, i64 8
  store i32 0, ptr %near
  ret void
}
