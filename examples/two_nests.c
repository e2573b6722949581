/* Takes turns between a compute-bound and a bandwidth-bound loop nest. */
#include <stdio.h>
#include <stdlib.h>

enum { BODIES = 12000, ELEMENTS = 16000000, SWEEPS = 10, ROUNDS = 2 };

/* Every body pulls on every other. The data fits in a core's own caches. */
__attribute__((noinline)) static void attract(double *restrict force, const double *restrict x) {
  for (int i = 0; i < BODIES; i++)
    for (int j = 0; j < BODIES; j++) {
      double distance = x[j] - x[i];
      force[i] += distance / (distance * distance + 1);
    }
}

/* Each sweep streams 384 MB through the memory controllers. */
__attribute__((noinline)) static void blend(double *restrict a, const double *restrict b,
                                            const double *restrict c, double weight) {
  for (int i = 0; i < ELEMENTS; i++)
    a[i] = b[i] + weight * c[i];
}

int main(void) {
  double *memory = malloc(sizeof(double) * 3 * ELEMENTS);
  if (!memory)
    return EXIT_FAILURE;
  for (int i = 0; i < 3 * ELEMENTS; i++)
    memory[i] = i % 1000;
  double *a = memory, *b = a + ELEMENTS, *c = b + ELEMENTS;
  for (int round = 0; round < ROUNDS; round++) {
    attract(b, c);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
      blend(a, b, c, sweep);
    printf("round %d: a[1] = %g\n", round, a[1]);
  }
  free(memory);
  return 0;
}
