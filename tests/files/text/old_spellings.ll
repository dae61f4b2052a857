; Old intrinsics, module flags and repeated types come out as LLVM 22 leaves them.
declare void @llvm.lifetime.start.p0i8(i64, i8* nocapture)
declare void @llvm.lifetime.end.p0i8(i64, i8* nocapture)
declare i8* @llvm.stacksave()
define i8 @f(i8 %x) readnone {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %slot)
  %top = call i8* @llvm.stacksave()
  %max = call i8 @llvm.umax(i8 %x, i8 1)
  ret i8 %max
}
!llvm.module.flags = !{!0}
!types = !{!1, !2, !3, !4, !5}
!0 = !{i32 7, !"PIC Level", i32 2}
!1 = !DICompositeType(tag: DW_TAG_class_type, name: "T", flags: DIFlagFwdDecl, identifier: "T")
!2 = !DICompositeType(tag: DW_TAG_class_type, name: "T", size: 8, identifier: "T")
!3 = !DICompositeType(tag: DW_TAG_union_type, identifier: "T")
!4 = !{!4}
!5 = !DISubrangeType(name: "S", lowerBound: i64 1, upperBound: i32 9)
