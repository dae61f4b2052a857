declare void @external()
declare void @leaf() nocallback

; lacks @visible norecurse
; lacks @helper norecurse
define void @visible() {
  call void @helper()
  ret void
}

define internal void @helper() {
  call void @external()
  ret void
}

; has @calls_leaf norecurse
define void @calls_leaf() {
  call void @leaf()
  ret void
}

; Nothing that the external function can call leads here.
; has @only_from_main norecurse
define internal void @only_from_main() {
  call void @external()
  ret void
}

; lacks @handed_out norecurse
define internal void @handed_out(ptr %f) {
  call void %f(ptr %f)
  ret void
}

define void @main() norecurse {
  call void @only_from_main()
  call void @handed_out(ptr @handed_out)
  ret void
}
