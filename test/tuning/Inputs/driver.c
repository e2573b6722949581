/* Runs a test's nest at sizes that tiles divide and at sizes that they do not, on distinct and on
 * overlapping arrays, and prints a digest of every bit of the memory after each run. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void nest(int n, int m, void *a, void *b, void *c);

enum { SPAN = 300 * 300 };

static double memory[3 * SPAN];

static void run(int n, int m, int gap) {
  uint64_t digest = 0;
  for (int i = 0; i < 3 * SPAN; i++) {
    /* Each pair of floats is also a double near 1. */
    float halves[2] = {1.5f + (float)(i * 41 % 997) / 997, 1.8f + (float)(i * 37 % 1009) / 10090};
    memcpy(&memory[i], halves, sizeof halves);
  }
  nest(n, m, memory, memory + gap, memory + 2 * gap);
  for (int i = 0; i < 3 * SPAN; i++) {
    uint64_t bits = 0;
    if (!isnan(memory[i])) /* The sign of a NaN is not defined. */
      memcpy(&bits, &memory[i], sizeof bits);
    digest = (digest ^ bits ^ digest >> 29) * 0x9e3779b97f4a7c15u;
  }
  printf("%d %d %d %016llx\n", n, m, gap, (unsigned long long)digest);
}

int main(void) {
  static const int sizes[][2] = {{0, 5},   {5, 0},   {1, 1},    {3, 40},   {40, 3},
                                 {13, 17}, {48, 96}, {96, 256}, {67, 299}, {283, 53}};
  for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++)
    run(sizes[s][0], sizes[s][1], SPAN);
  run(37, 41, 0);
  run(37, 41, 43);
}
