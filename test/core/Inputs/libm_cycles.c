/* Measures a column of the table in runtime/model/core/libm.c: the cycles between independent calls
 * of each function of libm, and from its argument to its result.
 *
 *   cc -O2 -fno-builtin libm_cycles.c -lm && ./a.out */
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { COUNT = 1024, PASSES = 200 };

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Sets `best` to the least time that one step took, over all passes. */
#define TIME(best, step)                                                                           \
  for (int pass = 0; pass < PASSES; pass++) {                                                      \
    double start = seconds();                                                                      \
    for (int i = 0; i < COUNT; i++)                                                                \
      (step);                                                                                      \
    (best) = fmin(best, (seconds() - start) / COUNT);                                              \
  }

/* The chain's own multiplication and addition are timed apart, and taken off. */
#define MEASURE(type, name, call)                                                                  \
  {                                                                                                \
    static volatile type results[COUNT];                                                           \
    type x = 0;                                                                                    \
    double apart = 1, chained = 1, link = 1;                                                       \
    TIME(apart, (x = (type)arguments[i], results[i] = (call)))                                     \
    TIME(chained, x = (call) * 0 + (type)arguments[i])                                             \
    TIME(link, x = x * 0 + (type)arguments[i])                                                     \
    results[0] = x + results[0];                                                                   \
    printf("{\"%s\", {%.0f, %.0f}},\n", name, apart / cycle, (chained - link) / cycle);            \
  }
#define UNARY(name) MEASURE(double, #name, name(x)) MEASURE(float, #name "f", name##f(x))
#define BINARY(name)                                                                               \
  MEASURE(double, #name, name(x, 0.3)) MEASURE(float, #name "f", name##f(x, 0.3F))

static unsigned long multiply_thrice(unsigned long x) {
  __asm__ volatile("imul %0, %0; imul %0, %0; imul %0, %0" : "+r"(x));
  return x;
}

/* A multiplication of integers takes three cycles on every x86 CPU of the profiles. */
static double cycle_seconds(void) {
  double best = 1;
  unsigned long x = 3;
  TIME(best, x = multiply_thrice(x))
  return best / 9;
}

int main(void) {
  static double arguments[COUNT];
  for (int i = 0; i < COUNT; i++)
    arguments[i] = (i + 0.5) / COUNT;
  double cycle = cycle_seconds();
  // clang-format off
  UNARY(acos) UNARY(asin) UNARY(atan) BINARY(atan2) UNARY(cbrt) UNARY(cos) UNARY(cosh) UNARY(erf)
  UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(floor) BINARY(fmax) BINARY(fmod)
  BINARY(hypot) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) BINARY(pow)
  UNARY(round) UNARY(sin) UNARY(sinh) UNARY(tan) UNARY(tanh) UNARY(tgamma)
  // clang-format on
}
