/* What a kernel's file needs from the harness.
 *
 * Such a file declares its sizes, defines one function kernel_NAME, and defines harness_case, which
 * makes the arrays, calls the kernel and names the outputs. Every loop but the kernel's own is in
 * harness.c, so that what a compiler says about the file, and the time it takes, are the kernel's.
 *
 *   -DMINI -DSMALL -DMEDIUM -DLARGE   a set of sizes; LARGE by default
 *   -DNI=300                          one size
 *   -DRUNTIME_SIZES                   sizes are arguments of the kernel, and `a.out ni=300` works
 *   -DEXTERNAL_KERNEL                 another object, such as one made from MLIR, has the kernel
 */
#ifndef POLYBENCH_HARNESS_H
#define POLYBENCH_HARNESS_H

#include <stdbool.h>

/* `#pragma scop` marks the loops for source-to-source optimizers such as Pluto. */
#pragma GCC diagnostic ignored "-Wunknown-pragmas"

#if defined(MINI)
#define BY_SIZE(mini, small, medium, large) mini
#elif defined(SMALL)
#define BY_SIZE(mini, small, medium, large) small
#elif defined(MEDIUM)
#define BY_SIZE(mini, small, medium, large) medium
#else
#define BY_SIZE(mini, small, medium, large) large
#endif

/* SIZE(ni, NI) declares a size. SIZES(...) opens a list of parameters or arguments with the sizes,
 * where they are not constants; the kernel's parameters then hide the variables of the file. */
#ifdef RUNTIME_SIZES
#define SIZE(name, value)                                                                          \
  static int name;                                                                                 \
  __attribute__((constructor)) static void name##_declare(void) {                                  \
    harness_size_declare(#name, &(name));                                                          \
  }                                                                                                \
  static int name = (value)
#define SIZES(...) __VA_ARGS__,
#else
#define SIZE(name, value) enum { name = (value) }
#define SIZES(...)
#endif

/* A kernel is compiled knowing nothing of its caller. A gnu_inline definition emits no code. */
#if defined(EXTERNAL_KERNEL)
#define KERNEL extern inline __attribute__((gnu_inline, noinline))
#elif defined(__clang__)
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

enum harness_type { HARNESS_DOUBLE, HARNESS_FLOAT, HARNESS_INT, HARNESS_CHAR };

/* A page-aligned array of the given extents, which the harness owns. It holds the same
 * pseudo-random values in every run: reals in (0, 1), ints in 1..1000, chars in 0..3. */
#define DOUBLES(...) HARNESS_ARRAY(HARNESS_DOUBLE, __VA_ARGS__)
#define FLOATS(...) HARNESS_ARRAY(HARNESS_FLOAT, __VA_ARGS__)
#define INTS(...) HARNESS_ARRAY(HARNESS_INT, __VA_ARGS__)
#define CHARS(...) HARNESS_ARRAY(HARNESS_CHAR, __VA_ARGS__)
#define HARNESS_ARRAY(type, ...)                                                                   \
  harness_array_new(type, sizeof((int[]){__VA_ARGS__}) / sizeof(int), (const int[]){__VA_ARGS__})

/* Makes the measured call. */
#define RUN(call)                                                                                  \
  if (harness_start())                                                                             \
    (call);                                                                                        \
  harness_stop()

/* Prints an array's digest or, with --dump, its elements. */
#define OUTPUT(array) harness_array_print(#array, array)

/* Defined by the kernel's file. */
void harness_case(void);

/* These change an array of the harness, and return it. */

/* Sets every element to zero. */
void *harness_zero(void *array);
/* Moves floats to (-1, 1), as weights and activations are. */
void *harness_center(void *floats);
/* Makes a matrix of doubles strictly diagonally dominant, so that it factors without pivoting. */
void *harness_dominate(void *matrix);
/* Sets element i to 1 / (i + 2): convex and falling, hence a valid autocorrelation. */
void *harness_decay(void *doubles);
/* Zeroes the columns from `first` on, in a matrix of doubles. */
void *harness_zero_columns(void *matrix, int first);

/* Used by the macros above. */
void harness_size_declare(const char *name, int *value);
void *harness_array_new(enum harness_type type, int rank, const int *extents);
void harness_array_print(const char *name, const void *data);
bool harness_start(void);
void harness_stop(void);

#endif
