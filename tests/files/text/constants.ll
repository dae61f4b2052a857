; Constants of every kind and width.

@a = global i8 0
@ints = global { i1, i8, i64, i128, i200 } { i1 true, i8 -1, i64 -9223372036854775808, i128 18446744073709551615, i200 -3 }
@floats = global <{ half, bfloat, float, float, double, double }> <{ half 0xH3E00, bfloat 0xR4000, float 2.500000e-01, float 0x7FF4000000000000, double 0x3FE6666666666666, double -1.000000e+300 }>
@long = global { x86_fp80, fp128, ppc_fp128 } { x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000001 }
@vectors = global { <2 x i8>, <2 x i8>, <2 x ptr>, {} } { <2 x i8> splat (i8 1), <2 x i8> <i8 undef, i8 poison>, <2 x ptr> <ptr @a, ptr @a>, {} zeroinitializer }
@exprs = global [2 x i64] [i64 sub nsw (i64 ptrtoint (ptr @a to i64), i64 ptrtoaddr (ptr @ints to i64)), i64 xor (i64 ptrtoint (ptr @a to i64), i64 1)]
@pointers = global [5 x ptr] [ptr getelementptr inbounds nuw inrange(-8, 16) (i8, ptr @a, i64 8), ptr blockaddress(@f, %2), ptr dso_local_equivalent @f, ptr no_cfi @f, ptr ptrauth (ptr @a, i32 0, i64 5)]

define void @f(ptr %0) {
  indirectbr ptr %0, [label %2]

2:                                                ; preds = %1
  store <vscale x 2 x i32> splat (i32 7), ptr %0, align 8
  store <vscale x 2 x ptr> shufflevector (<vscale x 2 x ptr> insertelement (<vscale x 2 x ptr> poison, ptr @a, i64 0), <vscale x 2 x ptr> poison, <vscale x 2 x i32> zeroinitializer), ptr %0, align 16
  store target("spirv.Image", float, 1, 0) poison, ptr %0, align 8
  ret void
}
