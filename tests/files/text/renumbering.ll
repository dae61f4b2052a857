; Values, nodes and groups are numbered afresh, and what nothing uses is dropped.
%unused = type { i8 }
$unused = comdat any
define i32 @f(i32 %3) #7 {
  %10 = add i32 %3, 1, !note !40
  br label %20
20:
  ret i32 %10
}
attributes #7 = { nounwind cold }
attributes #8 = { hot }
!40 = !{!5, !6}
!5 = !{}
!6 = !{}
!7 = !{!"unused"}
