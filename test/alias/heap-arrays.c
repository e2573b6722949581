// Arrays behind the file's own pointers are told apart, but only where that is certain.
// RUN: %ufc_clang -O2 -S -emit-llvm %s -o - | FileCheck %s
// RUN: %ufc_clang -O2 %s -o %t %link_runtime && %t
// RUN: %ufc_clang -O2 -mllvm -pollyufc-transform=none -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=NONE
#include <stdlib.h>

#define APART __attribute__((noinline))

static double *own, *other, *twin, *second_twin, *part, *redirected, *pooled, *hidden, *counted;
double *exported;
double variable[2];

static __attribute__((malloc)) APART void *allocate(void) { return variable; }
APART void redirect(double **pointer, double *target) { *pointer = target; }

// CHECK-LABEL: @two_arrays(
// CHECK: ret double 1.0
// NONE-LABEL: @two_arrays(
// NONE: ret double %
APART double two_arrays(void) {
  own[0] = 1;
  other[0] = 2;
  variable[0] = 3;
  return own[0];
}

// CHECK-LABEL: @never_passed_on(
// CHECK: ret double 1.0
APART double never_passed_on(void) {
  hidden[0] = 1;
  variable[0] = 3;
  exported[0] = 2;
  return hidden[0];
}

#define OVERWRITES(first, second) ((first)[0] = 1, (second)[0] = 2, (first)[0] == 2)
APART int one_allocation(void) { return OVERWRITES(twin, second_twin); }
APART int copied_pointer(void) { return OVERWRITES(own, part); }
APART int address_taken(void) { return OVERWRITES(own, redirected); }
APART int external(void) { return OVERWRITES(own, exported); }
APART int own_allocator(void) { return OVERWRITES(pooled, variable); }
APART int argument(double *p) { return OVERWRITES(own, p); }

#define AMONG_OTHERS(first, second) (other[0] = 0, OVERWRITES(first, second))
APART int passed_on(double *p) { return AMONG_OTHERS(own, p); }
APART int either(int flag) { return AMONG_OTHERS(hidden, flag ? hidden : exported); }
APART int as_integer(long address) { return AMONG_OTHERS(counted, (double *)address); }

APART void set_up(size_t bytes) {
  own = malloc(bytes);
  other = calloc(1, bytes);
  twin = second_twin = malloc(bytes);
  part = malloc(bytes);
  redirected = malloc(bytes);
  exported = malloc(bytes);
  pooled = allocate();
  hidden = malloc(bytes);
  counted = malloc(bytes);
}

int main(int argc, char **argv) {
  set_up(argc * sizeof(double));
  free(part);
  free(redirected);
  free(exported);
  part = own;
  redirect(&redirected, own);
  redirect(&exported, own);
  return !(two_arrays() == 1 && one_allocation() && copied_pointer() && address_taken() &&
           external() && own_allocator() && argument(own) && never_passed_on() == 1 &&
           passed_on(own) && either(argc) && as_integer((long)counted));
}
