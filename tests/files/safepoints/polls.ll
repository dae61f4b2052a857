; passes: place-safepoints
; Only the long loop and the irreducible cycle need a poll besides the one at each entry.
declare void @collect()
declare void @work()

define void @gc.safepoint_poll() {
  call void @collect()
  ret void
}

define void @loops(i32 %few, i64 %many) gc "statepoint-example" {
entry:
  br label %short
short:
  %i = phi i32 [ 0, %entry ], [ %i.next, %short ]
  %i.next = add i32 %i, 1
  %i.more = icmp slt i32 %i.next, %few
  br i1 %i.more, label %short, label %long
long:
  %j = phi i64 [ 0, %short ], [ %j.next, %long ]
  %j.next = add i64 %j, 1
  %j.done = icmp eq i64 %j.next, %many
  br i1 %j.done, label %calling, label %long
calling:
  call void @work()
  br label %calling
}

define void @irreducible(i1 %c) gc "statepoint-example" {
entry:
  br i1 %c, label %left, label %right
left:
  br label %right
right:
  br label %left
}
