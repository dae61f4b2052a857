; Passes doubles to a variadic function that collects.
; PRINTS: 49 3

define i64 @sum(i32 %first, ...) gc "statepoint-example" {
  %list = alloca [24 x i8], align 16
  call void @llvm.va_start.p0(ptr %list)
  call void @safepoint()
  %one = va_arg ptr %list, double
  %other = va_arg ptr %list, double
  call void @llvm.va_end.p0(ptr %list)
  %both = fadd double %one, %other
  %sum = fptosi double %both to i64
  ret i64 %sum
}

define void @program() gc "statepoint-example" {
  %kept = call ptr addrspace(1) @allocate(i32 0, i32 1)
  store i64 42, ptr addrspace(1) %kept
  ; The callee reads `al`, so a zero there would lose the doubles.
  call void asm sideeffect "xor %eax, %eax", "~{rax},~{flags}"()
  %sum = call i64 (i32, ...) @sum(i32 0, double 2.5, double 4.5)
  %number = load i64, ptr addrspace(1) %kept
  %total = add i64 %number, %sum
  call void @print(i64 %total)
  %small = call i64 (i32, ...) @sum(i32 0, double 1.0, double 2.0)
  call void @print(i64 %small)
  ret void
}

declare ptr addrspace(1) @allocate(i32, i32)
declare void @safepoint()
declare void @print(i64) "gc-leaf-function"
