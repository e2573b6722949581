/* Times small and large BLAS calls from two builds of one library, turn by turn.
 *
 *   overhead PLAIN.so INSTRUMENTED.so [CASE...]
 *
 * Each library is GSL's cblas folder and inner_loops.c. A figure is the median ratio of several
 * pairs of batches, in CPU time of this process. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LARGEST = 2000, MOST_PAIRS = 15, ROW_MAJOR = 101, NO_TRANS = 111, LOWER = 122, UNIT = 132 };
static const double BATCH_SECONDS = 0.005, CASE_SECONDS = 3;
static const int sizes[] = {16, 32, 64, 128, 256, 512, 1000, LARGEST};

static double *a, *b, *c;

static void dgemm_call(void *function, int n) {
  ((void (*)(int, int, int, int, int, int, double, const double *, int, const double *, int, double,
             double *, int))function)(ROW_MAJOR, NO_TRANS, NO_TRANS, n, n, n, 1, a, n, b, n, 0, c,
                                      n);
}

static void dgemv_call(void *function, int n) {
  ((void (*)(int, int, int, int, double, const double *, int, const double *, int, double, double *,
             int))function)(ROW_MAJOR, NO_TRANS, n, n, 1, a, n, b, 1, 0, c, 1);
}

static void dtrsv_call(void *function, int n) {
  memcpy(c, b, n * sizeof *c);
  ((void (*)(int, int, int, int, int, const double *, int, double *, int))function)(
      ROW_MAJOR, LOWER, NO_TRANS, UNIT, n, a, n, c, 1);
}

static void sparse_product_call(void *function, int n) {
  ((void (*)(int, int, const double *, const double *, double *))function)(n, n, a, b, c);
}

static void substitute_call(void *function, int n) {
  memcpy(c, b, n * sizeof *c);
  ((void (*)(int, int, const double *, double *))function)(n, n, a, c);
}

static const struct benchmark {
  const char *name;
  void (*call)(void *function, int n);
} benchmarks[] = {
    {"cblas_dgemm", dgemm_call},     {"cblas_dgemv", dgemv_call},
    {"cblas_dtrsv", dtrsv_call},     {"sparse_product", sparse_product_call},
    {"substitute", substitute_call},
};

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double batch_time(const struct benchmark *benchmark, void *function, int n, long calls) {
  double start = cpu_seconds();
  for (long i = 0; i < calls; i++)
    benchmark->call(function, n);
  return cpu_seconds() - start;
}

static int double_compare(const void *left, const void *right) {
  double x = *(const double *)left, y = *(const double *)right;
  return (x > y) - (x < y);
}

static double ratio_measure(const struct benchmark *benchmark, void *plain, void *ours, int n) {
  long calls = 1;
  while (n < 512 && batch_time(benchmark, plain, n, calls) < BATCH_SECONDS)
    calls *= 2;
  double ratios[MOST_PAIRS], start = cpu_seconds();
  int count = 0;
  while (count < 3 || (count < MOST_PAIRS && cpu_seconds() - start < CASE_SECONDS)) {
    double plain_seconds = batch_time(benchmark, plain, n, calls);
    ratios[count++] = batch_time(benchmark, ours, n, calls) / plain_seconds;
  }
  qsort(ratios, count, sizeof *ratios, double_compare);
  return ratios[count / 2];
}

static void *function_find(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void *function = handle ? dlsym(handle, name) : NULL;
  if (!function) {
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
  }
  return function;
}

/* Small entries keep a triangular solve's values ordinary. */
static double *matrix_make(void) {
  double *matrix = aligned_alloc(64, sizeof *matrix * LARGEST * LARGEST);
  if (!matrix)
    exit(1);
  for (int i = 0; i < LARGEST * LARGEST; i++)
    matrix[i] = 1e-4 * (1 + i % 7);
  return matrix;
}

static void benchmark_run(const struct benchmark *benchmark, char **libraries) {
  void *plain = function_find(libraries[0], benchmark->name);
  void *ours = function_find(libraries[1], benchmark->name);
  printf("%-15s", benchmark->name);
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    printf(" %4d: %.2f ", sizes[i], ratio_measure(benchmark, plain, ours, sizes[i]));
  puts("");
  fflush(stdout);
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  a = matrix_make(), b = matrix_make(), c = matrix_make();
  for (size_t i = 0; i < sizeof benchmarks / sizeof *benchmarks; i++) {
    int is_wanted = argc == 3;
    for (int word = 3; word < argc; word++)
      is_wanted |= strcmp(argv[word], benchmarks[i].name) == 0;
    if (is_wanted)
      benchmark_run(&benchmarks[i], argv + 1);
  }
}
