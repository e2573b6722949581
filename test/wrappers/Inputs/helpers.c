#include <stdio.h>

double scale(double x, double y) { return 2.5 * x + y; }

__attribute__((noinline)) void mirror(double *to, const double *from) {
  for (int k = 0; k < 4; k++)
    to[k] = from[k] * from[3 - k];
}

void complain(void) { fputs("negative\n", stderr); }

void add(double *to, const double *from, long n) {
  for (long k = 0; k < n; k++)
    to[k] += from[k];
}
