// Each nest that stays out gets one remark and, but for its mark, the code that clang gives it.
// RUN: %ufc_clang -O3 -c %s -o %t.o -Rpass-missed=pollyufc -fno-caret-diagnostics 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark
// RUN: clang -O3 -c %s -o %t.plain.o
// RUN: %ufc_clang -mllvm -pollyufc-learn=false -O3 -c %s -o %t.o && cmp %t.o %t.plain.o

void note(int value);

// CHECK-DAG: refusals.c:[[@LINE+2]]:3: remark: loop nest not modelled: it calls note; hint:
void chatter(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      note(i + j);
}

// CHECK-DAG: refusals.c:[[@LINE+2]]:3: remark: loop nest not modelled: its number of iterations is not known
double settle(double x) {
  while (x > 1)
    x = x / 2 + 0.25;
  return x;
}

// CHECK-DAG: refusals.c:[[@LINE+2]]:3: remark: loop nest not modelled: it has a volatile access
void tally(int n, volatile int *bins) {
  for (int i = 0; i < n; i++)
    bins[i]++;
}

// CHECK-DAG: refusals.c:[[@LINE+2]]:3: remark: loop nest not modelled: {{.*}} so it may wait
void await(int n, _Atomic int *flags) {
  for (int i = 0; i < n; i++)
    while (!flags[i])
      ;
}
