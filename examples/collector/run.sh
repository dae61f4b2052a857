#!/bin/sh
# Rewrites one program for the collector, compiles it, links it and runs it: run.sh lists.ll
set -eu
here=$(dirname "$0")
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

passes='rewrite-statepoints-for-gc,verify<safepoint-ir>'
if grep -q @gc.safepoint_poll "$1"; then passes="place-safepoints,$passes"; fi
"${ECSIR:-ecsir}" opt "$1" -passes="$passes" -S -o "$out/program.ll"
llc-22 -O2 -filetype=obj "$out/program.ll" -o "$out/program.o"
# The stack map's symbol is local.
objcopy --globalize-symbol=__LLVM_StackMaps "$out/program.o"
# The stack map holds absolute addresses in a read-only section, hence -no-pie.
clang++-22 -O1 -no-pie "$here/collector.cpp" "$out/program.o" -o "$out/program"
"$out/program"
