; passes: mem2reg

define i32 @sum(i32 %n) {
entry:
  %total = alloca i32
  %pointer = alloca ptr
  call void @llvm.lifetime.start.p0(ptr %total)
  store ptr %total, ptr %pointer
  store i32 0, ptr %total
  br label %loop
loop:
  %address = load ptr, ptr %pointer
  %old = load i32, ptr %address
  %new = add i32 %old, %n
  store i32 %new, ptr %address
  %again = icmp slt i32 %new, 100
  br i1 %again, label %loop, label %done
dead:
  store i32 7, ptr %total
  br label %loop
done:
  %result = load i32, ptr %total
  ret i32 %result
}

; Only the value that cannot be poison may stand for undef.
define i32 @partly_set(i1 %c, i32 %any, i32 noundef %defined) {
entry:
  %a = alloca i32
  %b = alloca i32
  br i1 %c, label %set, label %join
set:
  store i32 %any, ptr %a
  store i32 %defined, ptr %b
  br label %join
join:
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %sum = add i32 %x, %y
  ret i32 %sum
}

define ptr @promise(ptr %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %q = load ptr, ptr %slot, !nonnull !0, !noundef !0
  ret ptr %q
}

define void @left_alone() noinline optnone {
  %slot = alloca i8
  ret void
}

declare void @llvm.lifetime.start.p0(ptr)

!0 = !{}
