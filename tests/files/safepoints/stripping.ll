; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
; What a collection makes false goes, and the rest stays.
declare noalias ptr addrspace(1) @pure(ptr addrspace(1) readonly dereferenceable(8) nonnull) memory(none) nosync nounwind

define ptr addrspace(1) @f(ptr addrspace(1) noalias align 8 %object) gc "statepoint-example" {
  %mark = call ptr @llvm.invariant.start.p1(i64 8, ptr addrspace(1) %object)
  %field = load ptr addrspace(1), ptr addrspace(1) %object, !invariant.load !3, !nonnull !3, !tbaa !0
  %result = call dereferenceable(8) ptr addrspace(1) @pure(ptr addrspace(1) dereferenceable(8) %field) memory(none)
  ret ptr addrspace(1) %result
}

!0 = !{!1, !1, i64 0, i64 1}
!1 = !{!"field", !2}
!2 = !{!"root"}
!3 = !{}
