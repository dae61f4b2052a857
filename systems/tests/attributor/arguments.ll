@sink = global ptr null
declare void @release(ptr captures(none))

; has @copy/arg0 writeonly | captures(none) | nofree | nonnull | noundef | align 8 | dereferenceable(16)
; has @copy/arg1 readonly | captures(none) | dereferenceable(4)
; has @copy/arg2 readnone | captures(none)
define void @copy(ptr %to, ptr %from, ptr %unused) {
  %v = load i32, ptr %from
  %field = getelementptr inbounds { i64, i32, i32 }, ptr %to, i64 0, i32 2
  store i32 %v, ptr %field
  store i64 0, ptr %to, align 8
  ret void
}

; has @identity/arg0 returned | captures(ret: address, provenance)
define ptr @identity(ptr %p) {
  ret ptr %p
}

; has @through/arg0 writeonly | captures(none)
define void @through(ptr %p) {
  %q = call ptr @identity(ptr %p)
  store i8 0, ptr %q
  ret void
}

; lacks @leaks/arg0 captures
define void @leaks(ptr %p) {
  %q = call ptr @identity(ptr %p)
  store ptr %q, ptr @sink
  ret void
}

; has @is_null/arg0 captures(address_is_null)
define i1 @is_null(ptr %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}

; has @probes/arg0 captures(address)
define i1 @probes(ptr %p, i64 %guess) {
  %q = getelementptr i8, ptr %p, i64 %guess
  %c = call i1 @is_null(ptr %q)
  ret i1 %c
}

; lacks @frees_one/arg0 nofree
; has @frees_one/arg1 nofree
define void @frees_one(ptr %p, ptr %q) {
  store i8 0, ptr %q
  call void @release(ptr %p)
  ret void
}

; has @no_longer_writable/arg0 readonly
; lacks @no_longer_writable/arg0 writable
define i8 @no_longer_writable(ptr writable dereferenceable(1) %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
