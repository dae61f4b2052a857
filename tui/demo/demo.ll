source_filename = "demo.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Order = type { ptr addrspace(1), i64, i64 }

define i64 @total(ptr addrspace(1) %order) #0 gc "statepoint-example" !dbg !5 {
entry:
  %order.addr = alloca ptr addrspace(1), align 8
  %sum = alloca i64, align 8
  store ptr addrspace(1) %order, ptr %order.addr, align 8
    #dbg_declare(ptr %order.addr, !18, !DIExpression(), !20)
    #dbg_declare(ptr %sum, !19, !DIExpression(), !21)
  store i64 0, ptr %sum, align 8, !dbg !22
  br label %for.cond, !dbg !23

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load ptr addrspace(1), ptr %order.addr, align 8, !dbg !24
  %tobool = icmp ne ptr addrspace(1) %0, null, !dbg !27
  br i1 %tobool, label %for.body, label %for.end, !dbg !28

for.body:                                         ; preds = %for.cond
  %1 = load ptr addrspace(1), ptr %order.addr, align 8, !dbg !29
  %price = getelementptr inbounds nuw %struct.Order, ptr addrspace(1) %1, i32 0, i32 1, !dbg !30
  %2 = load i64, ptr addrspace(1) %price, align 8, !dbg !30
  %3 = load ptr addrspace(1), ptr %order.addr, align 8, !dbg !31
  %count = getelementptr inbounds nuw %struct.Order, ptr addrspace(1) %3, i32 0, i32 2, !dbg !32
  %4 = load i64, ptr addrspace(1) %count, align 8, !dbg !32
  %call = call i64 @discounted(i64 %2, i64 %4), !dbg !33
  %5 = load i64, ptr %sum, align 8, !dbg !34
  %add = add nsw i64 %5, %call, !dbg !35
  store i64 %add, ptr %sum, align 8, !dbg !36
  br label %for.inc, !dbg !37

for.inc:                                          ; preds = %for.body
  %6 = load ptr addrspace(1), ptr %order.addr, align 8, !dbg !38
  %next = getelementptr inbounds nuw %struct.Order, ptr addrspace(1) %6, i32 0, i32 0, !dbg !39
  %7 = load ptr addrspace(1), ptr addrspace(1) %next, align 8, !dbg !40
  store ptr addrspace(1) %7, ptr %order.addr, align 8, !dbg !41
  br label %for.cond, !dbg !42, !llvm.loop !43

for.end:                                          ; preds = %for.cond
  %8 = load i64, ptr %sum, align 8, !dbg !48
  ret i64 %8, !dbg !49
}

define internal i64 @discounted(i64 %price, i64 %count) #1 gc "statepoint-example" !dbg !50 {
entry:
  %retval = alloca i64, align 8
  %price.addr = alloca i64, align 8
  %count.addr = alloca i64, align 8
  store i64 %price, ptr %price.addr, align 8
    #dbg_declare(ptr %price.addr, !54, !DIExpression(), !56)
  store i64 %count, ptr %count.addr, align 8
    #dbg_declare(ptr %count.addr, !55, !DIExpression(), !57)
  %0 = load i64, ptr %count.addr, align 8, !dbg !58
  %cmp = icmp sge i64 %0, 10, !dbg !60
  br i1 %cmp, label %if.then, label %if.end, !dbg !61

if.then:                                          ; preds = %entry
  %1 = load i64, ptr %price.addr, align 8, !dbg !62
  %2 = load i64, ptr %count.addr, align 8, !dbg !63
  %mul = mul nsw i64 %1, %2, !dbg !64
  %mul1 = mul nsw i64 %mul, 9, !dbg !65
  %div = sdiv i64 %mul1, 10, !dbg !66
  store i64 %div, ptr %retval, align 8, !dbg !67
  br label %return, !dbg !67

if.end:                                           ; preds = %entry
  %3 = load i64, ptr %price.addr, align 8, !dbg !68
  %4 = load i64, ptr %count.addr, align 8, !dbg !69
  %mul2 = mul nsw i64 %3, %4, !dbg !70
  store i64 %mul2, ptr %retval, align 8, !dbg !71
  br label %return, !dbg !71

return:                                           ; preds = %if.end, %if.then
  %5 = load i64, ptr %retval, align 8, !dbg !72
  ret i64 %5, !dbg !73
}

define i64 @checkout(ptr addrspace(1) %book, i64 %lines) gc "statepoint-example" !dbg !74 {
entry:
  %book.addr = alloca ptr addrspace(1), align 8
  %lines.addr = alloca i64, align 8
  %count = alloca i64, align 8
  %line = alloca i64, align 8
  %price = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %book, ptr %book.addr, align 8
    #dbg_declare(ptr %book.addr, !78, !DIExpression(), !87)
  store i64 %lines, ptr %lines.addr, align 8
    #dbg_declare(ptr %lines.addr, !79, !DIExpression(), !88)
    #dbg_declare(ptr %count, !80, !DIExpression(), !89)
    #dbg_declare(ptr %line, !81, !DIExpression(), !90)
  store i64 0, ptr %line, align 8, !dbg !91
  br label %for.cond, !dbg !92

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i64, ptr %line, align 8, !dbg !93
  %1 = load i64, ptr %lines.addr, align 8, !dbg !94
  %cmp = icmp slt i64 %0, %1, !dbg !95
  br i1 %cmp, label %for.body, label %for.end, !dbg !96

for.body:                                         ; preds = %for.cond
  call void @read_number(ptr %count), !dbg !97
  %2 = load ptr addrspace(1), ptr %book.addr, align 8, !dbg !98
  %3 = load i64, ptr %count, align 8, !dbg !99
  %call = call ptr addrspace(1) @add_order(ptr addrspace(1) %2, i64 250, i64 %3), !dbg !100
  store ptr addrspace(1) %call, ptr %book.addr, align 8, !dbg !101
    #dbg_declare(ptr %price, !83, !DIExpression(), !102)
  %4 = load ptr addrspace(1), ptr %book.addr, align 8, !dbg !103
  %price1 = getelementptr inbounds nuw %struct.Order, ptr addrspace(1) %4, i32 0, i32 1, !dbg !104
  store ptr addrspace(1) %price1, ptr %price, align 8, !dbg !105
  %5 = load ptr addrspace(1), ptr %price, align 8, !dbg !106
  call void @audit(ptr addrspace(1) %5), !dbg !107
  %6 = load ptr addrspace(1), ptr %price, align 8, !dbg !108
  %7 = load i64, ptr addrspace(1) %6, align 8, !dbg !109
  %8 = load i64, ptr %count, align 8, !dbg !110
  %call2 = call i64 @discounted(i64 %7, i64 %8), !dbg !111
  %9 = load ptr addrspace(1), ptr %price, align 8, !dbg !112
  store i64 %call2, ptr addrspace(1) %9, align 8, !dbg !113
  br label %for.inc, !dbg !114

for.inc:                                          ; preds = %for.body
  %10 = load i64, ptr %line, align 8, !dbg !115
  %inc = add nsw i64 %10, 1, !dbg !116
  store i64 %inc, ptr %line, align 8, !dbg !117
  br label %for.cond, !dbg !118, !llvm.loop !119

for.end:                                          ; preds = %for.cond
  %11 = load ptr addrspace(1), ptr %book.addr, align 8, !dbg !122
  %call3 = call i64 @total(ptr addrspace(1) %11), !dbg !123
  ret i64 %call3, !dbg !124
}

declare !dbg !125 void @read_number(ptr)

define internal ptr addrspace(1) @add_order(ptr addrspace(1) %book, i64 %price, i64 %count) gc "statepoint-example" !dbg !128 {
entry:
  %book.addr = alloca ptr addrspace(1), align 8
  %price.addr = alloca i64, align 8
  %count.addr = alloca i64, align 8
  %order = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %book, ptr %book.addr, align 8
    #dbg_declare(ptr %book.addr, !132, !DIExpression(), !136)
  store i64 %price, ptr %price.addr, align 8
    #dbg_declare(ptr %price.addr, !133, !DIExpression(), !137)
  store i64 %count, ptr %count.addr, align 8
    #dbg_declare(ptr %count.addr, !134, !DIExpression(), !138)
    #dbg_declare(ptr %order, !135, !DIExpression(), !139)
  %call = call ptr addrspace(1) @gc_alloc(i64 24), !dbg !140
  store ptr addrspace(1) %call, ptr %order, align 8, !dbg !141
  %0 = load ptr addrspace(1), ptr %book.addr, align 8, !dbg !142
  %1 = load ptr addrspace(1), ptr %order, align 8, !dbg !143
  %next = getelementptr inbounds nuw %struct.Order, ptr addrspace(1) %1, i32 0, i32 0, !dbg !144
  store ptr addrspace(1) %0, ptr addrspace(1) %next, align 8, !dbg !145
  %2 = load i64, ptr %price.addr, align 8, !dbg !146
  %3 = load ptr addrspace(1), ptr %order, align 8, !dbg !147
  %price1 = getelementptr inbounds nuw %struct.Order, ptr addrspace(1) %3, i32 0, i32 1, !dbg !148
  store i64 %2, ptr addrspace(1) %price1, align 8, !dbg !149
  %4 = load i64, ptr %count.addr, align 8, !dbg !150
  %5 = load ptr addrspace(1), ptr %order, align 8, !dbg !151
  %count2 = getelementptr inbounds nuw %struct.Order, ptr addrspace(1) %5, i32 0, i32 2, !dbg !152
  store i64 %4, ptr addrspace(1) %count2, align 8, !dbg !153
  %6 = load ptr addrspace(1), ptr %order, align 8, !dbg !154
  ret ptr addrspace(1) %6, !dbg !155
}

declare !dbg !156 void @audit(ptr addrspace(1))

define i32 @main() gc "statepoint-example" !dbg !157 {
entry:
  %retval = alloca i32, align 4
  store i32 0, ptr %retval, align 4
  %call = call i64 @checkout(ptr addrspace(1) null, i64 3), !dbg !161
  call void @print_total(i64 %call), !dbg !162
  ret i32 0, !dbg !163
}

declare !dbg !164 void @print_total(i64)

declare !dbg !167 ptr addrspace(1) @gc_alloc(i64)

attributes #0 = { noinline }
attributes #1 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "demo.c", directory: "")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = distinct !DISubprogram(name: "total", scope: !1, file: !1, line: 21, type: !6, scopeLine: 21, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !17, keyInstructions: true)
!6 = !DISubroutineType(types: !7)
!7 = !{!8, !9}
!8 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!9 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !10, size: 64)
!10 = !DIDerivedType(tag: DW_TAG_typedef, name: "Order", file: !1, line: 8, baseType: !11)
!11 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Order", file: !1, line: 4, size: 192, elements: !12)
!12 = !{!13, !15, !16}
!13 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !11, file: !1, line: 5, baseType: !14, size: 64)
!14 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !11, size: 64)
!15 = !DIDerivedType(tag: DW_TAG_member, name: "price", scope: !11, file: !1, line: 6, baseType: !8, size: 64, offset: 64)
!16 = !DIDerivedType(tag: DW_TAG_member, name: "count", scope: !11, file: !1, line: 7, baseType: !8, size: 64, offset: 128)
!17 = !{!18, !19}
!18 = !DILocalVariable(name: "order", arg: 1, scope: !5, file: !1, line: 21, type: !9)
!19 = !DILocalVariable(name: "sum", scope: !5, file: !1, line: 22, type: !8)
!20 = !DILocation(line: 21, column: 48, scope: !5)
!21 = !DILocation(line: 22, column: 8, scope: !5)
!22 = !DILocation(line: 22, column: 8, scope: !5, atomGroup: 1, atomRank: 1)
!23 = !DILocation(line: 23, column: 3, scope: !5)
!24 = !DILocation(line: 23, column: 10, scope: !25)
!25 = distinct !DILexicalBlock(scope: !26, file: !1, line: 23, column: 3)
!26 = distinct !DILexicalBlock(scope: !5, file: !1, line: 23, column: 3)
!27 = !DILocation(line: 23, column: 3, scope: !26, atomGroup: 2, atomRank: 1)
!28 = !DILocation(line: 23, column: 3, scope: !26, atomGroup: 3, atomRank: 1)
!29 = !DILocation(line: 24, column: 23, scope: !25)
!30 = !DILocation(line: 24, column: 30, scope: !25)
!31 = !DILocation(line: 24, column: 37, scope: !25)
!32 = !DILocation(line: 24, column: 44, scope: !25)
!33 = !DILocation(line: 24, column: 12, scope: !25)
!34 = !DILocation(line: 24, column: 9, scope: !25)
!35 = !DILocation(line: 24, column: 9, scope: !25, atomGroup: 4, atomRank: 2)
!36 = !DILocation(line: 24, column: 9, scope: !25, atomGroup: 4, atomRank: 1)
!37 = !DILocation(line: 24, column: 5, scope: !25, atomGroup: 6, atomRank: 1)
!38 = !DILocation(line: 23, column: 25, scope: !25)
!39 = !DILocation(line: 23, column: 32, scope: !25)
!40 = !DILocation(line: 23, column: 32, scope: !25, atomGroup: 5, atomRank: 2)
!41 = !DILocation(line: 23, column: 23, scope: !25, atomGroup: 5, atomRank: 1)
!42 = !DILocation(line: 23, column: 3, scope: !25)
!43 = distinct !{!43, !44, !45, !46, !47}
!44 = !DILocation(line: 23, column: 3, scope: !26)
!45 = !DILocation(line: 24, column: 49, scope: !26)
!46 = !{!"llvm.loop.mustprogress"}
!47 = !{!"llvm.loop.unroll.disable"}
!48 = !DILocation(line: 25, column: 10, scope: !5, atomGroup: 7, atomRank: 2)
!49 = !DILocation(line: 25, column: 3, scope: !5, atomGroup: 7, atomRank: 1)
!50 = distinct !DISubprogram(name: "discounted", scope: !1, file: !1, line: 15, type: !51, scopeLine: 15, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !53, keyInstructions: true)
!51 = !DISubroutineType(types: !52)
!52 = !{!8, !8, !8}
!53 = !{!54, !55}
!54 = !DILocalVariable(name: "price", arg: 1, scope: !50, file: !1, line: 15, type: !8)
!55 = !DILocalVariable(name: "count", arg: 2, scope: !50, file: !1, line: 15, type: !8)
!56 = !DILocation(line: 15, column: 29, scope: !50)
!57 = !DILocation(line: 15, column: 41, scope: !50)
!58 = !DILocation(line: 16, column: 7, scope: !59)
!59 = distinct !DILexicalBlock(scope: !50, file: !1, line: 16, column: 7)
!60 = !DILocation(line: 16, column: 13, scope: !59, atomGroup: 1, atomRank: 2)
!61 = !DILocation(line: 16, column: 13, scope: !59, atomGroup: 1, atomRank: 1)
!62 = !DILocation(line: 17, column: 12, scope: !59)
!63 = !DILocation(line: 17, column: 20, scope: !59)
!64 = !DILocation(line: 17, column: 18, scope: !59)
!65 = !DILocation(line: 17, column: 26, scope: !59)
!66 = !DILocation(line: 17, column: 30, scope: !59, atomGroup: 2, atomRank: 2)
!67 = !DILocation(line: 17, column: 5, scope: !59, atomGroup: 2, atomRank: 1)
!68 = !DILocation(line: 18, column: 10, scope: !50)
!69 = !DILocation(line: 18, column: 18, scope: !50)
!70 = !DILocation(line: 18, column: 16, scope: !50, atomGroup: 3, atomRank: 2)
!71 = !DILocation(line: 18, column: 3, scope: !50, atomGroup: 3, atomRank: 1)
!72 = !DILocation(line: 19, column: 1, scope: !50, atomGroup: 4, atomRank: 2)
!73 = !DILocation(line: 19, column: 1, scope: !50, atomGroup: 4, atomRank: 1)
!74 = distinct !DISubprogram(name: "checkout", scope: !1, file: !1, line: 36, type: !75, scopeLine: 36, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !77, keyInstructions: true)
!75 = !DISubroutineType(types: !76)
!76 = !{!8, !9, !8}
!77 = !{!78, !79, !80, !81, !83}
!78 = !DILocalVariable(name: "book", arg: 1, scope: !74, file: !1, line: 36, type: !9)
!79 = !DILocalVariable(name: "lines", arg: 2, scope: !74, file: !1, line: 36, type: !8)
!80 = !DILocalVariable(name: "count", scope: !74, file: !1, line: 37, type: !8)
!81 = !DILocalVariable(name: "line", scope: !82, file: !1, line: 38, type: !8)
!82 = distinct !DILexicalBlock(scope: !74, file: !1, line: 38, column: 3)
!83 = !DILocalVariable(name: "price", scope: !84, file: !1, line: 41, type: !86)
!84 = distinct !DILexicalBlock(scope: !85, file: !1, line: 38, column: 45)
!85 = distinct !DILexicalBlock(scope: !82, file: !1, line: 38, column: 3)
!86 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !8, size: 64)
!87 = !DILocation(line: 36, column: 25, scope: !74)
!88 = !DILocation(line: 36, column: 36, scope: !74)
!89 = !DILocation(line: 37, column: 8, scope: !74)
!90 = !DILocation(line: 38, column: 13, scope: !82)
!91 = !DILocation(line: 38, column: 13, scope: !82, atomGroup: 1, atomRank: 1)
!92 = !DILocation(line: 38, column: 8, scope: !82)
!93 = !DILocation(line: 38, column: 23, scope: !85)
!94 = !DILocation(line: 38, column: 30, scope: !85)
!95 = !DILocation(line: 38, column: 28, scope: !85, atomGroup: 2, atomRank: 1)
!96 = !DILocation(line: 38, column: 3, scope: !82, atomGroup: 3, atomRank: 1)
!97 = !DILocation(line: 39, column: 5, scope: !84)
!98 = !DILocation(line: 40, column: 22, scope: !84)
!99 = !DILocation(line: 40, column: 33, scope: !84)
!100 = !DILocation(line: 40, column: 12, scope: !84, atomGroup: 4, atomRank: 2)
!101 = !DILocation(line: 40, column: 10, scope: !84, atomGroup: 4, atomRank: 1)
!102 = !DILocation(line: 41, column: 14, scope: !84)
!103 = !DILocation(line: 41, column: 23, scope: !84)
!104 = !DILocation(line: 41, column: 29, scope: !84, atomGroup: 5, atomRank: 2)
!105 = !DILocation(line: 41, column: 14, scope: !84, atomGroup: 5, atomRank: 1)
!106 = !DILocation(line: 42, column: 11, scope: !84)
!107 = !DILocation(line: 42, column: 5, scope: !84)
!108 = !DILocation(line: 43, column: 26, scope: !84)
!109 = !DILocation(line: 43, column: 25, scope: !84)
!110 = !DILocation(line: 43, column: 33, scope: !84)
!111 = !DILocation(line: 43, column: 14, scope: !84, atomGroup: 6, atomRank: 2)
!112 = !DILocation(line: 43, column: 6, scope: !84)
!113 = !DILocation(line: 43, column: 12, scope: !84, atomGroup: 6, atomRank: 1)
!114 = !DILocation(line: 44, column: 3, scope: !84, atomGroup: 8, atomRank: 1)
!115 = !DILocation(line: 38, column: 41, scope: !85)
!116 = !DILocation(line: 38, column: 41, scope: !85, atomGroup: 7, atomRank: 2)
!117 = !DILocation(line: 38, column: 41, scope: !85, atomGroup: 7, atomRank: 1)
!118 = !DILocation(line: 38, column: 3, scope: !85)
!119 = distinct !{!119, !120, !121, !46, !47}
!120 = !DILocation(line: 38, column: 3, scope: !82)
!121 = !DILocation(line: 44, column: 3, scope: !82)
!122 = !DILocation(line: 45, column: 16, scope: !74)
!123 = !DILocation(line: 45, column: 10, scope: !74, atomGroup: 9, atomRank: 2)
!124 = !DILocation(line: 45, column: 3, scope: !74, atomGroup: 9, atomRank: 1)
!125 = !DISubprogram(name: "read_number", scope: !1, file: !1, line: 12, type: !126, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!126 = !DISubroutineType(types: !127)
!127 = !{null, !86}
!128 = distinct !DISubprogram(name: "add_order", scope: !1, file: !1, line: 28, type: !129, scopeLine: 28, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !131, keyInstructions: true)
!129 = !DISubroutineType(types: !130)
!130 = !{!9, !9, !8, !8}
!131 = !{!132, !133, !134, !135}
!132 = !DILocalVariable(name: "book", arg: 1, scope: !128, file: !1, line: 28, type: !9)
!133 = !DILocalVariable(name: "price", arg: 2, scope: !128, file: !1, line: 28, type: !8)
!134 = !DILocalVariable(name: "count", arg: 3, scope: !128, file: !1, line: 28, type: !8)
!135 = !DILocalVariable(name: "order", scope: !128, file: !1, line: 29, type: !9)
!136 = !DILocation(line: 28, column: 38, scope: !128)
!137 = !DILocation(line: 28, column: 49, scope: !128)
!138 = !DILocation(line: 28, column: 61, scope: !128)
!139 = !DILocation(line: 29, column: 13, scope: !128)
!140 = !DILocation(line: 29, column: 21, scope: !128, atomGroup: 1, atomRank: 2)
!141 = !DILocation(line: 29, column: 13, scope: !128, atomGroup: 1, atomRank: 1)
!142 = !DILocation(line: 30, column: 17, scope: !128, atomGroup: 2, atomRank: 2)
!143 = !DILocation(line: 30, column: 3, scope: !128)
!144 = !DILocation(line: 30, column: 10, scope: !128)
!145 = !DILocation(line: 30, column: 15, scope: !128, atomGroup: 2, atomRank: 1)
!146 = !DILocation(line: 31, column: 18, scope: !128, atomGroup: 3, atomRank: 2)
!147 = !DILocation(line: 31, column: 3, scope: !128)
!148 = !DILocation(line: 31, column: 10, scope: !128)
!149 = !DILocation(line: 31, column: 16, scope: !128, atomGroup: 3, atomRank: 1)
!150 = !DILocation(line: 32, column: 18, scope: !128, atomGroup: 4, atomRank: 2)
!151 = !DILocation(line: 32, column: 3, scope: !128)
!152 = !DILocation(line: 32, column: 10, scope: !128)
!153 = !DILocation(line: 32, column: 16, scope: !128, atomGroup: 4, atomRank: 1)
!154 = !DILocation(line: 33, column: 10, scope: !128, atomGroup: 5, atomRank: 2)
!155 = !DILocation(line: 33, column: 3, scope: !128, atomGroup: 5, atomRank: 1)
!156 = !DISubprogram(name: "audit", scope: !1, file: !1, line: 11, type: !126, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!157 = distinct !DISubprogram(name: "main", scope: !1, file: !1, line: 48, type: !158, scopeLine: 48, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!158 = !DISubroutineType(types: !159)
!159 = !{!160}
!160 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!161 = !DILocation(line: 49, column: 15, scope: !157)
!162 = !DILocation(line: 49, column: 3, scope: !157)
!163 = !DILocation(line: 50, column: 3, scope: !157, atomGroup: 1, atomRank: 1)
!164 = !DISubprogram(name: "print_total", scope: !1, file: !1, line: 13, type: !165, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!165 = !DISubroutineType(types: !166)
!166 = !{null, !8}
!167 = !DISubprogram(name: "gc_alloc", scope: !1, file: !1, line: 10, type: !168, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!168 = !DISubroutineType(types: !169)
!169 = !{!170, !8}
!170 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
