; lacks @reads/arg0 nonnull
define i8 @reads(ptr %p) null_pointer_is_valid {
  %v = load i8, ptr %p
  call void @ordinary(ptr %p)
  ret i8 %v
}

; lacks @ordinary/arg0 nonnull dereferenceable
define internal void @ordinary(ptr %p) {
  ret void
}

; lacks @forwards/arg0 nonnull dereferenceable
define i8 @forwards(ptr %p) {
  %v = call i8 @reads(ptr %p)
  ret i8 %v
}

; lacks @reads_null memory(none)
define i8 @reads_null() {
  %v = call i8 @forwards(ptr null)
  ret i8 %v
}

; lacks @other_space/arg0 nonnull
define i8 @other_space(ptr addrspace(1) %p) {
  %v = load i8, ptr addrspace(1) %p
  ret i8 %v
}
