/* The programs of `pollyufc prove`: programs KIND BYTES ROUNDS. It prints the rounds' seconds. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 256, STEPS = 500000, COLUMNS = 4104, STREAMS_PER_ROUND = 4 };

/* Each thread's block stays in its first cache. */
__attribute__((noinline)) static void compute(long blocks, long steps, double *restrict x) {
#pragma omp parallel for
  for (long block = 0; block < blocks; block++)
    for (long step = 0; step < steps; step++)
      for (long i = 0; i < BLOCK; i++)
        x[block * BLOCK + i] =
            (x[block * BLOCK + i] * 0.25 + 1) * x[block * BLOCK + i] * 0.5 + 0.25;
}

__attribute__((noinline)) static void stream(long count, double *restrict x,
                                             const double *restrict y) {
#pragma omp parallel for
  for (long i = 0; i < count; i++)
    x[i] = 0.25 * x[i] + 0.25 * y[i];
}

/* Each load is of another line, and of another page. */
__attribute__((noinline)) static void columns(long rows, double *restrict sums,
                                              const double *restrict y) {
#pragma omp parallel for
  for (long column = 0; column < COLUMNS / 8; column++)
    for (long row = 0; row < rows; row++)
      sums[column * 8] += y[row * COLUMNS + column * 8];
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  const char *kind = argv[1];
  long threads = omp_get_max_threads(), rounds = strtol(argv[3], NULL, 10);
  long count = strcmp(kind, "compute") ? strtol(argv[2], NULL, 10) / 16 : threads * BLOCK;
  double *x = malloc(2 * count * sizeof *x), *y = x + count;
  if (!x)
    return 1;
#pragma omp parallel for
  for (long i = 0; i < count; i++)
    x[i] = y[i] = 0.5;
  double start = omp_get_wtime();
  int has_phases = !strcmp(kind, "phases");
  for (long round = 0; round < rounds; round++) {
    if (has_phases || !strcmp(kind, "compute"))
      compute(threads, STEPS, x);
    for (int i = 0; (has_phases || !strcmp(kind, "stream")) && i < STREAMS_PER_ROUND; i++)
      stream(count, x, y);
    if (!strcmp(kind, "columns"))
      columns(2 * count / COLUMNS - 1, x, x + COLUMNS);
  }
  printf("%g %g\n", omp_get_wtime() - start, x[0]);
  free(x);
  return 0;
}
