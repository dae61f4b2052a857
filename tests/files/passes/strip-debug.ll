; passes: strip-debug

define i32 @f(i32 %x, ptr %p) !dbg !3 {
entry:
  %slot = alloca i32
    #dbg_declare(ptr %slot, !5, !DIExpression(), !7)
  %next = add i32 %x, 1, !dbg !7
  %twice = mul i32 %next, %x, !dbg !7
  store i32 %twice, ptr %slot, !dbg !7
  %kept = load volatile i32, ptr %p
  br label %spin
spin:
  br i1 poison, label %spin, label %done, !llvm.loop !8
done:
  ret i32 %x, !dbg !7
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
!8 = distinct !{!8, !7, !9}
!9 = !{!"llvm.loop.mustprogress"}
