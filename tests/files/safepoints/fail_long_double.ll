; A statepoint cannot return a value on the x87 stack.
; passes: rewrite-statepoints-for-gc
declare x86_fp80 @compute()
define x86_fp80 @f() gc "statepoint-example" {
  %result = call x86_fp80 @compute()
  ret x86_fp80 %result
}
