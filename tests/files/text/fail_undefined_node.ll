!named = !{!3}
