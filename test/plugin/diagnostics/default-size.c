// A size that is read or else has a default keeps its name, also in a function that is inlined.
// RUN: %ufc_clang -O3 -g -c %s -o %t.o %report
// RUN: %regions needs | FileCheck %s
// CHECK: clear needs=["side"]

long ask(void);
_Noreturn void refuse(void);

static void clear(int cells, double *x) {
  for (int i = 0; i < cells; i++)
    x[i] *= 2;
}

void start(int count, double *x) {
  long side = count > 1 ? ask() : 1600;
  long steps = count > 2 ? ask() : 6;
  if (side < 3 || side > 20000)
    refuse();
  clear((int)side * (int)side, x);
  x[0] = steps;
}
