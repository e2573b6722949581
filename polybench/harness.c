/* The main program of every kernel: options, arrays, timing and the digest of the outputs. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include "harness.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
  MAX_SIZES = 12,
  MAX_ARRAYS = 16,
  MAX_SIZE_VALUE = 1000000000,
  PAGE_BYTES = 4096,
  LINE_BYTES = 64,
  MIN_FLUSH_BYTES = 32 << 20,
};

static const char usage[] =
    "Runs the kernel once and prints a digest of each output.\n\n"
    "  NAME=VALUE  Set a size, if compiled with -DRUNTIME_SIZES\n"
    "  --time      Print the wall and CPU seconds of the kernel alone, on stderr\n"
    "  --dump      Print the outputs' elements instead of their digests\n"
    "  --cold      Flush the caches before and after the kernel\n"
    "  --skip      Do everything but call the kernel\n";

static const size_t element_bytes[] = {[HARNESS_DOUBLE] = sizeof(double),
                                       [HARNESS_FLOAT] = sizeof(float),
                                       [HARNESS_INT] = sizeof(int),
                                       [HARNESS_CHAR] = sizeof(char)};

static struct size {
  const char *name;
  int *value;
} sizes[MAX_SIZES];
static int size_count;

static struct array {
  void *data;
  enum harness_type type;
  size_t count;
  size_t columns; /* the last extent */
} arrays[MAX_ARRAYS];
static int array_count;

static struct {
  bool time, dump, cold, skip;
} options;

static double start_seconds, start_cpu_seconds;

__attribute__((format(printf, 1, 2))) static _Noreturn void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: ", program_invocation_short_name);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(2);
}

static void *pages_new(size_t bytes) {
  void *data = NULL;
  if (posix_memalign(&data, PAGE_BYTES, bytes) != 0)
    fail("no memory for an array of %zu bytes", bytes);
  return data;
}

/* ---- Arrays ---- */

/* 24 well-mixed bits that depend only on the seed and the position. */
static uint32_t noise(uint32_t seed, size_t position) {
  uint32_t bits = ((uint32_t)position + seed) * 0x9e3779b1U;
  bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
  return (bits ^ (bits >> 13)) >> 8;
}

/* The odd numerator keeps a value away from 0, 1/2 and 1, and fits a float exactly. */
static float noise_real(uint32_t seed, size_t position) {
  return (float)(int32_t)(noise(seed, position) | 1) * 0x1p-24F;
}

static void array_fill(struct array array, uint32_t seed) {
  switch (array.type) {
  case HARNESS_DOUBLE:
    for (size_t i = 0; i < array.count; i++)
      ((double *)array.data)[i] = noise_real(seed, i);
    break;
  case HARNESS_FLOAT:
    for (size_t i = 0; i < array.count; i++)
      ((float *)array.data)[i] = noise_real(seed, i);
    break;
  case HARNESS_INT:
    for (size_t i = 0; i < array.count; i++)
      ((int *)array.data)[i] = (int)(1 + noise(seed, i) % 1000);
    break;
  case HARNESS_CHAR:
    for (size_t i = 0; i < array.count; i++)
      ((char *)array.data)[i] = (char)(noise(seed, i) % 4);
    break;
  }
}

void *harness_array_new(enum harness_type type, int rank, const int *extents) {
  if (array_count == MAX_ARRAYS)
    fail("a kernel may have %d arrays at most", MAX_ARRAYS);
  size_t bytes = element_bytes[type];
  for (int i = 0; i < rank; i++) {
    if (extents[i] < 1)
      fail("these sizes give an array an extent of %d", extents[i]);
    if (__builtin_mul_overflow(bytes, (size_t)extents[i], &bytes))
      fail("these sizes give an array more bytes than can be addressed");
  }
  struct array array = {pages_new(bytes), type, bytes / element_bytes[type], extents[rank - 1]};
  arrays[array_count++] = array;
  array_fill(array, 0x3c6ef372U * (uint32_t)array_count);
  return array.data;
}

static struct array array_find(const void *data) {
  for (int i = 0; i < array_count; i++)
    if (arrays[i].data == data)
      return arrays[i];
  fail("the array at %p was not made by the harness", data);
}

void *harness_zero(void *array) {
  struct array found = array_find(array);
  return memset(array, 0, found.count * element_bytes[found.type]);
}

void *harness_center(void *floats) {
  float *values = floats;
  for (size_t i = 0, count = array_find(floats).count; i < count; i++)
    values[i] = 2 * values[i] - 1;
  return floats;
}

void *harness_dominate(void *matrix) {
  struct array array = array_find(matrix);
  size_t rows = array.count / array.columns;
  for (size_t i = 0; i < rows && i < array.columns; i++)
    ((double *)matrix)[i * array.columns + i] += (double)array.columns;
  return matrix;
}

void *harness_decay(void *doubles) {
  for (size_t i = 0, count = array_find(doubles).count; i < count; i++)
    ((double *)doubles)[i] = 1 / (double)(i + 2);
  return doubles;
}

void *harness_zero_columns(void *matrix, int first) {
  struct array array = array_find(matrix);
  for (size_t row = 0; row < array.count; row += array.columns)
    for (size_t column = first; column < array.columns; column++)
      ((double *)matrix)[row + column] = 0;
  return matrix;
}

/* ---- Outputs ---- */

/* Every element type converts to double without loss. */
static double array_get(struct array array, size_t i) {
  switch (array.type) {
  case HARNESS_DOUBLE:
    return ((const double *)array.data)[i];
  case HARNESS_FLOAT:
    return ((const float *)array.data)[i];
  case HARNESS_INT:
    return ((const int *)array.data)[i];
  default:
    return ((const char *)array.data)[i];
  }
}

/* Each step is one-to-one in both the state and the element, so that a change to any one element
 * always changes the digest. The sum is for people, and shows an infinity or a NaN. */
static void array_digest_print(const char *name, struct array array) {
  uint64_t digest = 0;
  double sum = 0;
  for (size_t i = 0; i < array.count; i++) {
    double value = array_get(array, i);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    digest = (digest ^ bits) * 0x9e3779b97f4a7c15U;
    digest ^= digest >> 32;
    sum += value;
  }
  printf("%s elements=%zu digest=%016" PRIx64 " sum=%.9g\n", name, array.count, digest, sum);
}

static void array_dump(const char *name, struct array array) {
  printf("%s elements=%zu\n", name, array.count);
  for (size_t i = 0; i < array.count; i++)
    printf("%.*g\n", array.type == HARNESS_DOUBLE ? 17 : 9, array_get(array, i));
}

void harness_array_print(const char *name, const void *data) {
  (options.dump ? array_dump : array_digest_print)(name, array_find(data));
}

/* ---- The measured call ---- */

/* Reads twice the last-level cache. The buffer is written first because untouched pages all share
 * one frame, and read afterwards so that the kernel finds no dirty line to write back. */
static void caches_flush(void) {
  static char *buffer;
  static size_t bytes;
  if (!buffer) {
    long cache_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    bytes = 2 * cache_bytes > MIN_FLUSH_BYTES ? 2 * cache_bytes : MIN_FLUSH_BYTES;
    buffer = memset(pages_new(bytes), 1, bytes);
  }
  for (size_t i = 0; i < bytes; i += LINE_BYTES)
    (void)((const volatile char *)buffer)[i];
}

static double clock_seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool harness_start(void) {
  if (options.cold)
    caches_flush();
  start_cpu_seconds = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
  start_seconds = clock_seconds(CLOCK_MONOTONIC);
  return !options.skip;
}

void harness_stop(void) {
  double seconds = clock_seconds(CLOCK_MONOTONIC) - start_seconds;
  double cpu_seconds = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_seconds;
  if (options.cold)
    caches_flush();
  if (options.time)
    fprintf(stderr, "seconds=%.9f cpu_seconds=%.9f\n", seconds, cpu_seconds);
}

/* ---- The command line ---- */

void harness_size_declare(const char *name, int *value) {
  if (size_count == MAX_SIZES)
    fail("a kernel may have %d sizes at most", MAX_SIZES);
  sizes[size_count++] = (struct size){name, value};
}

static int size_parse(const char *name, const char *text) {
  char *end;
  long value = strtol(text, &end, 10);
  if (end == text || *end || value < 1 || value > MAX_SIZE_VALUE)
    fail("%s must be a whole number from 1 to %d, not '%s'", name, MAX_SIZE_VALUE, text);
  return (int)value;
}

static void size_set(const char *name, const char *text) {
  if (size_count == 0)
    fail("the sizes are constants; compile with -DRUNTIME_SIZES to set '%s'", name);
  char known[256] = "";
  for (int i = 0; i < size_count; i++) {
    if (strcasecmp(name, sizes[i].name) == 0) {
      *sizes[i].value = size_parse(name, text);
      return;
    }
    size_t used = strlen(known);
    snprintf(known + used, sizeof known - used, " %s", sizes[i].name);
  }
  fail("unknown size '%s'; the sizes are%s", name, known);
}

static void argument_apply(char *argument) {
  char *equals = strchr(argument, '=');
  if (strcmp(argument, "--time") == 0) {
    options.time = true;
  } else if (strcmp(argument, "--dump") == 0) {
    options.dump = true;
  } else if (strcmp(argument, "--cold") == 0) {
    options.cold = true;
  } else if (strcmp(argument, "--skip") == 0) {
    options.skip = true;
  } else if (strcmp(argument, "--help") == 0) {
    fputs(usage, stdout);
    exit(0);
  } else if (equals && argument[0] != '-') {
    *equals = '\0';
    size_set(argument, equals + 1);
  } else {
    fail("unknown argument '%s'; see --help", argument);
  }
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    argument_apply(argv[i]);
  harness_case();
  for (int i = 0; i < array_count; i++)
    free(arrays[i].data);
  if (fflush(stdout) != 0 || ferror(stdout))
    fail("cannot write the output: %s", strerror(errno));
  return 0;
}
