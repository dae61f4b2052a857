; Every kind of global, with each property that it can have.
target datalayout = "e-p:64:64"

module asm "nop"
module asm "\09.text"

%0 = type { i8, %pair }
%pair = type <{ i32, ptr }>
%"odd name" = type opaque

$shared = comdat largest

$own = comdat any

@0 = private unnamed_addr constant [4 x i8] c"a\22\\\00", align 1
@own = linkonce_odr dso_local global %0 zeroinitializer, comdat, align 8
@"needs quotes" = external dllimport global %"odd name"
@tls = hidden thread_local(initialexec) local_unnamed_addr addrspace(1) externally_initialized global i32 1, section "s", partition "p", code_model "large", no_sanitize_address, comdat($shared), !note !0 #0
@maybe = extern_weak thread_local global i8

@alias = weak alias i8, getelementptr (i8, ptr @own, i64 1)
@1 = internal alias i8, ptr @0

@chosen = ifunc void (), ptr @resolver

declare !note !0 extern_weak void @2(i32, ...)

declare cc200 void @custom()

define protected fastcc ptr @resolver() unnamed_addr section "t" comdat($shared) align 16 gc "shadow-stack" prefix i32 1 prologue i8 2 personality ptr @2 !note !0 {
  ret ptr null
}

attributes #0 = { "key"="value" }

!0 = !{}
