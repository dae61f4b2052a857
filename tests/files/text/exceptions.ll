; Landing pads and funclets.

declare void @throws()

declare i32 @personality(...)

define void @landing() personality ptr @personality {
  invoke void @throws()
          to label %ok unwind label %pad

ok:                                               ; preds = %0
  ret void

pad:                                              ; preds = %0
  %e = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [1 x ptr] [ptr @throws]
  resume { ptr, i32 } %e
}

define void @funclets() personality ptr @personality {
  invoke void @throws()
          to label %ok unwind label %dispatch

dispatch:                                         ; preds = %0
  %s = catchswitch within none [label %handler] unwind label %clean

handler:                                          ; preds = %dispatch
  %c = catchpad within %s [ptr null, i32 64]
  call void @throws() [ "funclet"(token %c) ]
  catchret from %c to label %ok

clean:                                            ; preds = %dispatch
  %k = cleanuppad within none []
  cleanupret from %k unwind to caller

ok:                                               ; preds = %handler, %0
  ret void
}
