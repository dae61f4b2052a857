; passes: inferattrs,attributor,attributor
target triple = "x86_64-unknown-linux-gnu"
declare void @writes(...) memory(argmem: write) nounwind willreturn
declare ptr @ctermid(ptr)
declare i32 @fclose(ptr)
declare i32 @twice() returns_twice nofree nosync nounwind willreturn
declare void @frees(ptr)

define void @thunk(...) {
  musttail call void (...) @writes(...)
  ret void
}

; lacks @through_thunk/arg0 readnone readonly
define void @through_thunk(ptr %p) {
  call void (...) @thunk(ptr %p)
  ret void
}

; lacks @spin willreturn
define void @spin() mustprogress {
  %flag = alloca i32
  store i32 0, ptr %flag
  br label %again
again:
  %seen = load atomic i32, ptr %flag seq_cst, align 4
  %unset = icmp eq i32 %seen, 0
  br i1 %unset, label %again, label %done
done:
  ret void
}

; lacks @terminal/arg0 captures(none)
define ptr @terminal(ptr %buffer) {
  %name = call ptr @ctermid(ptr %buffer)
  ret ptr %name
}

; lacks @close nofree
define void @close(ptr %file) {
  call i32 @fclose(ptr %file)
  ret void
}

; lacks @after_restore/arg0 dereferenceable
define internal void @after_restore(ptr %p) {
  ret void
}

define void @restores(i64 %n) {
  %top = call ptr @llvm.stacksave()
  %slots = alloca i64, i64 %n
  store i64 0, ptr %slots
  call void @llvm.stackrestore(ptr %top)
  call void @after_restore(ptr %slots)
  ret void
}

; lacks @after_second_return/arg0 dereferenceable
define internal void @after_second_return(ptr %p) nofree nosync {
  ret void
}

define void @jumps(ptr dereferenceable(8) %p) {
  call i32 @twice()
  call void @after_second_return(ptr %p)
  call void @frees(ptr %p)
  ret void
}

define float @nan() {
  ret float 0x7FF8000000000000
}

; lacks @no_nans/return noundef
define float @no_nans() {
  %result = call nnan float @nan()
  ret float %result
}
