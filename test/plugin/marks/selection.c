// Marks go around loops and calls without a model, and around the steps of a loop that drives them.
// They stay out of what runs for each element. One that is off makes no call.
// RUN: %build_standin
// RUN: %ufc_clang -O2 -g %s %standin -o %t && %t | FileCheck %s --implicit-check-not=mark
// RUN: %ufc_clang -O2 -g -mllvm -pollyufc-learn=false %s %standin -o %t && %t \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=mark
// OFF: region scale
// RUN: not %ufc_clang -O2 -mllvm -pollyufc-learn=maybe -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BAD
// BAD: -pollyufc-learn: unknown value 'maybe'; choose true or false
#include "Inputs/steps.h"

#include <stdio.h>

#define APART __attribute__((noinline))

struct node {
  struct node *left, *right;
  long key;
};

double values[100000];
struct node leaf, root = {&leaf, &leaf, 1};
long keys[5000];
long (*volatile pointer)(long) = step;

APART void scale(void) {
  for (int i = 0; i < 100000; i++)
    values[i] *= 2;
}

APART long count(const struct node *node) {
  return node ? step(count(node->left)) ^ step(count(node->right)) : 0;
}

APART static long find(const struct node *node, long key) {
  for (; node; node = key < node->key ? node->left : node->right)
    step(key);
  return key;
}

// CHECK: mark main:[[#MAIN:]] threads=1: it calls other_step, whose code is not in this file
// CHECK-NEXT: leave main:[[#MAIN]]
// CHECK-NEXT: mark main:[[#MAIN+1]] threads=1: it calls
// CHECK-NEXT: region scale
// CHECK-NEXT: mark main:[[#MAIN+3]] threads=1: it calls count, which is recursive
// CHECK-NEXT: leave main:[[#MAIN+3]]
// CHECK-NEXT: mark main:[[#MAIN+4]] threads=1: it calls through a pointer
// CHECK-NEXT: leave main:[[#MAIN+4]]
// CHECK-NEXT: mark search:[[#@LINE+5]] threads=1: it calls
// CHECK-NEXT: leave search:[[#@LINE+4]]
// CHECK-NEXT: region scale
// CHECK-NEXT: leave main:[[#MAIN+1]]
APART void search(int key_count) {
  for (int i = 0; i < key_count; i++)
    other_step(find(&root, keys[i]));
}

APART __attribute__((annotate("pollyufc:off"))) void left_alone(int n) {
  for (int i = 0; i < n; i++)
    step(i);
}

int main(int argc, char **argv) {
  other_step(0);
  for (int time = 0; time < 2 * argc; time++) {
    scale();
    step_sum += count(&root);
    pointer(time);
    search(5000 * argc);
  }
  left_alone(argc);
  printf("%ld\n", step_count);
}
