@counter = global i32 0
@table = constant i32 7
declare void @throws()
declare void @stops() noreturn nounwind
declare i32 @personality(...)

; has @pure nofree | norecurse | nosync | nounwind | willreturn | memory(none)
; lacks @pure noreturn
define i32 @pure() {
  %slot = alloca i32
  %v = load i32, ptr @table
  store i32 %v, ptr %slot
  ret i32 %v
}

; has @reads_argument memory(argmem: read)
define i32 @reads_argument(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; has @passes_a_slot memory(none)
define i32 @passes_a_slot() {
  %slot = alloca i32
  %v = call i32 @reads_argument(ptr %slot)
  ret i32 %v
}

; has @fails noreturn | nounwind
define void @fails() {
  call void @stops()
  call void @throws()
  ret void
}

; has @catches_all nounwind
define void @catches_all() personality ptr @personality {
  invoke void @throws() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

; lacks @catches_one nounwind
define void @catches_one() personality ptr @personality {
  invoke void @throws() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @table
  br label %done
done:
  ret void
}

; has @relaxed nosync
define void @relaxed() {
  %old = atomicrmw add ptr @counter, i32 1 monotonic
  ret void
}

; lacks @ordered nosync
define void @ordered() {
  store atomic i32 1, ptr @counter release, align 4
  ret void
}

; has @counts willreturn
define void @counts(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; An even step can miss the bound, and no value is above the largest one.
; lacks @may_skip willreturn
; lacks @may_wrap willreturn
define void @may_skip(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @may_wrap(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ule i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
