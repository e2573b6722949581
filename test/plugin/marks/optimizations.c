// Marks block no inlining, vectorisation or tail call, not even those of a link-time optimizer.
// REQUIRES: ld.lld
// RUN: %build_standin
// DEFINE: %{flags} =
// DEFINE: %{build} = %ufc_clang -O2 -g %{flags} -c %s -o %t.o && \
// DEFINE:   %ufc_clang -O2 -g %{flags} -DOTHER_FILE -c %s -o %t.other.o && \
// DEFINE:   clang -O2 %{flags} -fuse-ld=lld -Wl,-mllvm,-pass-remarks='inline|loop-vectorize' \
// DEFINE:     %t.o %t.other.o %standin -o %t > %t.remarks 2>&1 && %t | FileCheck %s

// RUN: %{build}
// RUN: %ufc_clang -O2 -g -S %s -o %t.s -Rpass='inline|loop-vectorize' 2> %t.marked
// RUN: %ufc_clang -O2 -g -S %s -o %t.s -Rpass='inline|loop-vectorize' -mllvm -pollyufc-learn=false \
// RUN:   2>&1 | diff - %t.marked

// REDEFINE: %{flags} = -flto=thin
// RUN: %{build} && FileCheck %s --check-prefix=LINK < %t.remarks
// REDEFINE: %{flags} = -flto=full
// RUN: %{build} && FileCheck %s --check-prefix=LINK < %t.remarks
// LINK-DAG: 'repeat' inlined into 'main'
// LINK-DAG: 'square' inlined into 'main'

// CHECK: mark main:
// CHECK: done
#include "Inputs/steps.h"

#include <stdio.h>

int square(int x), cube(int x), is_odd(long n), is_even(long n);
void repeat(int n);

#ifdef OTHER_FILE
int square(int x) { return x * x; }
int cube(int x) { return x * x * x; }
__attribute__((noinline)) int is_odd(long n) { return n ? is_even(n - 1) : 0; }

void repeat(int n) {
  for (int i = 0; i < n; i++)
    step(i);
}
#else
int table[1000];

__attribute__((noinline)) int is_even(long n) { return n ? is_odd(n - 1) : 1; }

int main(int argc, char **argv) {
  // LINK-DAG: optimizations.c:[[#@LINE+1]]:3: vectorized loop
  for (int i = 0; i < 1000 * argc; i++)
    table[i] = square(i) + cube(i);
  repeat(table[argc + 1]);
  repeat(table[argc + 2]);
  // Without tail calls this takes 160 MB of stack.
  puts(is_even(10000000L * argc) ? "done" : "wrong");
}
#endif
