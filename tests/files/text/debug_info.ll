; Debug records, and nodes numbered in the order of their operands rather than their fields.

@g = global i32 0, !dbg !0

define void @f(i32 %x) !dbg !13 {
  %p = alloca i32, align 4, !DIAssignID !17
    #dbg_declare(ptr %p, !18, !DIExpression(), !19)
    #dbg_value(!DIArgList(i32 %x, i32 1), !18, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !19)
    #dbg_value(!20, !18, !DIExpression(DW_OP_LLVM_fragment, 0, 8), !19)
    #dbg_assign(i32 %x, !18, !DIExpression(), !17, ptr %p, !DIExpression(), !19)
    #dbg_label(!21, !19)
  ret void, !dbg !19, !annotation !22, !own !23
}

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!6}
!odd\20name = !{!7, !10, !11}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "g", scope: !2, type: !5, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !4)
!3 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "0123456789abcdef0123456789abcdef")
!4 = !{!0}
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !{i32 2, !"Debug Info Version", i32 3}
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 8589934592, elements: !8)
!8 = !{!9}
!9 = !DISubrange(count: -1, lowerBound: 0)
!10 = !DIEnumerator(name: "big", value: 18446744073709551615, isUnsigned: true)
!11 = !GenericDINode(tag: DW_TAG_label, header: "h", operands: {!12, null})
!12 = !DIEnumerator(name: "low", value: -5)
!13 = distinct !DISubprogram(name: "f", scope: !14, file: !3, type: !15, thisAdjustment: -8, flags: DIFlagPublic | DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2)
!14 = !DINamespace(name: "n", scope: null)
!15 = !DISubroutineType(types: !16)
!16 = !{null, !5}
!17 = distinct !DIAssignID()
!18 = !DILocalVariable(name: "x", arg: 1, scope: !13, type: !5)
!19 = !DILocation(line: 0, column: 3, scope: !13)
!20 = !{}
!21 = !DILabel(scope: !13, name: "l", file: !3, line: 2)
!22 = !{!"a"}
!23 = distinct !{!23, null, ptr @g}
