/* Repeats a compute-bound nest until the file argv[1], an uncore limit, is lower than at the start.
 * Fails if that takes a minute. */
#include <pollyufc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { N = 400, MOST_SECONDS = 60 };
double a[N][N], b[N][N], c[N][N];

__attribute__((noinline)) void multiply(void) {
  for (int i = 0; i < N; i++)
    for (int k = 0; k < N; k++)
      for (int j = 0; j < N; j++)
        c[i][j] += a[i][k] * b[k][j];
}

static long limit_read(const char *path) {
  char text[32] = "";
  FILE *file = fopen(path, "r");
  if (file) {
    fread(text, 1, sizeof text - 1, file);
    fclose(file);
  }
  return strtol(text, NULL, 10);
}

int main(int argc, char **argv) {
  long found_khz = argc == 2 ? limit_read(argv[1]) : 0;
  for (time_t start = time(NULL); found_khz && time(NULL) - start < MOST_SECONDS;) {
    multiply();
    long khz = limit_read(argv[1]);
    if (khz && khz < found_khz) {
      printf("capped from %ld to %ld kHz\n", found_khz, khz);
      return 0;
    }
  }
  return 1;
}
