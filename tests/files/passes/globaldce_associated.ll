; What `!associated` names stays for as long as the global that has the attachment.
; passes: globaldce
@root = global i8 0, !associated !0
@named = internal global i8 1
@dead = internal global i8 2, !associated !1
@named.by.dead = internal global i8 3

!0 = !{ptr @named}
!1 = !{ptr @named.by.dead}
