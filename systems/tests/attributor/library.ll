; passes: inferattrs,attributor
target triple = "x86_64-unknown-linux-gnu"

; has @strlen nounwind | willreturn | memory(argmem: read)
; has @strlen/arg0 captures(none)
declare i64 @strlen(ptr)

; has @malloc/return noalias
declare ptr @malloc(i64)

; Not the library's signature, and not to be taken for the library's.
; lacks @strcmp nounwind memory
; lacks @free nounwind memory
declare i32 @strcmp(ptr)
declare void @free(ptr) nobuiltin

; has @reader nofree
declare void @reader() memory(read)

; has @length memory(argmem: read) | norecurse
; has @length/arg0 readonly | captures(none)
define i64 @length(ptr %s) {
  %n = call i64 @strlen(ptr %s)
  ret i64 %n
}
