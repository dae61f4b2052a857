@byte = global i8 0

; lacks @may_be_null/return noundef
define nonnull ptr @may_be_null(ptr noundef %p) {
  ret ptr %p
}

; has @is_not_null/return noundef
define nonnull ptr @is_not_null() {
  ret ptr @byte
}

; lacks @misaligned/return noundef dereferenceable
define align 8 ptr @misaligned() {
  ret ptr @byte
}

; lacks @out_of_range/return noundef
define range(i8 0, 4) i8 @out_of_range(i8 noundef %n) {
  ret i8 %n
}

; lacks @overflows/return noundef
define i8 @overflows(i8 noundef %n) {
  %sum = add nsw i8 %n, 1
  ret i8 %sum
}

; lacks @picks/return noundef dereferenceable
define ptr @picks(i1 %c) {
  %p = select i1 %c, ptr @byte, ptr @byte
  ret ptr %p
}

; lacks @takes_nonnull/arg0 noundef
define internal void @takes_nonnull(ptr nonnull %p) {
  ret void
}

define void @passes_null() {
  call void @takes_nonnull(ptr null)
  ret void
}
