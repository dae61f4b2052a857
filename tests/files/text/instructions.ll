; Instructions with their flags, apart from exception handling.

declare i32 @variadic(ptr, ...)

define i32 @scalars(i32 %x, float %f, ptr %p) {
entry:
  %0 = add nuw nsw i32 %x, 1
  %1 = udiv exact i32 %0, %x
  %2 = or disjoint i32 %1, 8
  %"a b" = icmp samesign ult i32 %2, 0
  %3 = fmul fast float %f, 2.000000e+00
  %4 = fneg nnan afn float %3
  %5 = fcmp nsz uno float %4, %f
  %6 = select i1 %5, i32 %x, i32 poison
  %7 = zext nneg i32 %6 to i64
  %8 = getelementptr nusw nuw [4 x i8], ptr %p, i64 %7, i32 1
  %9 = freeze ptr %8
  %10 = va_arg ptr %9, i32
  switch i32 %10, label %done [
    i32 1, label %done
    i32 -2, label %11
  ]

11:                                               ; preds = %11, %entry
  callbr void asm sideeffect "", "!i"()
          to label %done [label %11]

done:                                             ; preds = %11, %entry, %entry
  %r = phi i32 [ 0, %entry ], [ 0, %entry ], [ %x, %11 ]
  ret i32 %r

never:                                            ; No predecessors!
  unreachable
}

define void @memory(i64 %n) {
  %p = alloca i32, i64 %n, align 16
  %q = alloca i8, align 1, addrspace(5)
  %v = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store volatile i32 %v, ptr %p, align 4
  %c = cmpxchg weak volatile ptr %p, i32 0, i32 %v acq_rel monotonic, align 4
  %o = atomicrmw volatile umax ptr %p, i32 1 seq_cst, align 4
  fence syncscope("singlethread") release
  %e = extractvalue { i32, i1 } %c, 1
  %i = insertvalue { i32, i1 } %c, i1 %e, 1
  ret void
}

define <2 x i8> @vectors(<2 x i8> %v) {
  %e = extractelement <2 x i8> %v, i64 0
  %i = insertelement <2 x i8> %v, i8 %e, i32 1
  %a = shufflevector <2 x i8> %i, <2 x i8> %v, <2 x i32> <i32 1, i32 1>
  %b = shufflevector <2 x i8> %a, <2 x i8> %v, <2 x i32> <i32 3, i32 poison>
  ret <2 x i8> %b
}

define i32 @calls(ptr %p, ...) {
  notail call addrspace(1) void null() [ "one"(i32 1, ptr %p), "two"() ]
  %r = musttail call i32 (ptr, ...) @variadic(ptr %p, ...)
  ret i32 %r
}
