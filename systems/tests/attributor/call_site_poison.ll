declare void @use(ptr) nounwind willreturn

; lacks @only_poison/arg0 nonnull align noundef
define void @only_poison(ptr %p) {
  call void @use(ptr nonnull align 8 %p)
  ret void
}

; has @undefined_otherwise/arg0 nonnull | align 8 | noundef
define void @undefined_otherwise(ptr %p) {
  call void @use(ptr noundef nonnull align 8 %p)
  ret void
}

; lacks @gets_poison/arg0 noundef
define internal void @gets_poison(ptr %p) {
  ret void
}

; With noundef here, the call below would have undefined behaviour.
; lacks @gives_null/return noundef
define ptr @gives_null() {
  ret ptr null
}

; lacks @caller/return noundef
define ptr @caller() {
  call void @gets_poison(ptr nonnull null)
  %r = call nonnull ptr @gives_null()
  ret ptr %r
}
