; passes: rewrite-statepoints-for-gc,verify<safepoint-ir>
declare { double, double, double } @point()

define void @f() gc "statepoint-example" {
  %point = call { double, double, double } @point()
  ret void
}
