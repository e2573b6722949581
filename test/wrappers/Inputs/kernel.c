/* A program with one region. It prints 128. */
#include <pollyufc.h>
#include <stdio.h>

enum { N = 128 };
double a[N][N], b[N][N];

__attribute__((noinline)) void kernel(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      b[i][j] += 2 * a[i][j];
}

int main(void) {
  a[5][7] = 64;
  kernel();
  printf("%g\n", b[5][7]);
}
