; Something in every table and every column. The committed snapshot is made from this.
source_filename = "sample.c"
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, ptr }
%hidden = type opaque

$shared = comdat any

@text = private unnamed_addr constant [3 x i8] c"hi\00", section ".words", align 1
@table = global [2 x %pair] [%pair { i32 1, ptr @choose }, %pair { i32 2, ptr getelementptr inbounds (i8, ptr @text, i64 1) }]
@wide = thread_local global i128 170141183460469231731687303715884105727, comdat($shared)
@lanes = global <2 x float> splat (float 1.500000e+00)
@place = global ptr blockaddress(@choose, %other)
@outside = external global %hidden

@nickname = alias i32 (i32), ptr @choose

define range(i32 0, 100) i32 @choose(i32 noundef %x) #0 !dbg !4 {
entry:
  %slot = alloca i32, align 4
    #dbg_declare(ptr %slot, !7, !DIExpression(DW_OP_plus_uconst, 0), !9)
  store i32 %x, ptr %slot, align 4, !dbg !9
  switch i32 %x, label %done [
    i32 1, label %other
  ]

other:                                            ; preds = %entry
  %0 = atomicrmw add ptr @table, i32 1 syncscope("agent") seq_cst, align 4
  %1 = add nsw i32 %0, %x, !own !10
  br label %done

done:                                             ; preds = %other, %entry
  %result = phi i32 [ 0, %entry ], [ %1, %other ]
  ret i32 %result
}

define void @guarded(ptr byval(%pair) %pair, target("device", i8, 2) %handle) gc "statepoint-example" personality ptr @personality {
  %1 = invoke fastcc { i32, i1 } @risky(ptr @text) [ "deopt"(i32 1) ]
          to label %2 unwind label %5

2:                                                ; preds = %0
  %3 = extractvalue { i32, i1 } %1, 0
  %4 = icmp ult i32 %3, 7
  call void asm sideeffect "nop", ""()
  ret void

5:                                                ; preds = %0
  %6 = landingpad { ptr, i32 }
          cleanup
  resume { ptr, i32 } %6
}

declare fastcc { i32, i1 } @risky(ptr initializes((0, 4)))

declare i32 @personality(...)

attributes #0 = { nounwind memory(readwrite, argmem: none) "frame-pointer"="all" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, enums: !2)
!1 = !DIFile(filename: "sample.c", directory: "/src")
!2 = !{}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "choose", scope: !1, file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !6)
!6 = !{null}
!7 = !DILocalVariable(name: "x", arg: 1, scope: !4, file: !1, line: 1, type: !8)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !DILocation(line: 2, column: 3, scope: !4)
!10 = distinct !{!10}
