// In a parallel construct the first thread enters the marks, for its whole team.
// RUN: %build_standin
// RUN: %ufc_clang -O2 -g -fopenmp %s %standin -o %t && %t | FileCheck %s --implicit-check-not=mark
#include "Inputs/steps.h"

int main(int argc, char **argv) {
#pragma omp parallel num_threads(3)
  // CHECK: mark main:[[#@LINE+1]] threads=3
  for (int time = 0; time < 4 * argc; time++) {
    // CHECK-NEXT: mark main:[[#@LINE+2]] threads=3: it calls other_step
    // CHECK-NEXT: leave
    other_step(time);
    // CHECK-NEXT: mark main:[[#@LINE+3]] threads=3: it calls step
    // CHECK-NEXT: leave
    // CHECK-NEXT: leave
#pragma omp for
    for (int i = 0; i < 5000 * argc; i++)
      step(i);
  }
  return open_count;
}
