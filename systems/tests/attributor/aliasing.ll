@sink = global ptr null
declare noalias ptr @allocate()

; has @apart/arg0 noalias
; lacks @same/arg0 noalias
; lacks @merged/arg0 noalias
; lacks @escaped/arg0 noalias
define internal void @apart(ptr %p, ptr %q) {
  store i8 0, ptr %p
  store i8 1, ptr %q
  ret void
}

define internal void @same(ptr %p, ptr %q) {
  store i8 0, ptr %p
  store i8 1, ptr %q
  ret void
}

define internal void @merged(ptr %p, ptr %q) {
  store i8 0, ptr %p
  store i8 1, ptr %q
  ret void
}

define internal void @escaped(ptr %p) {
  store i8 0, ptr %p
  ret void
}

define void @caller(i1 %c) {
  %a = alloca i8
  %b = alloca i8
  %known = alloca i8
  call void @apart(ptr %a, ptr %b)
  call void @same(ptr %a, ptr %a)
  %either = select i1 %c, ptr %a, ptr %b
  call void @merged(ptr %a, ptr %either)
  store ptr %known, ptr @sink
  call void @escaped(ptr %known)
  ret void
}

; lacks @remembered/return noalias
define ptr @remembered() {
  %p = call ptr @allocate()
  store ptr %p, ptr @sink
  ret ptr %p
}
