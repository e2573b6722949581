#include "tool/calibrate/kernels.h"

#include <glib.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { SLICE_BYTES = 4 << 20 };

typedef void stream_kernel(char *data, size_t bytes);

struct vector_kernels {
  double (*flops_run)(void);
  stream_kernel *load_run;
  stream_kernel *update_run;
};

#define VECTOR_BYTES 16
#define TARGET
#define NAME(name) narrow_##name
#include "tool/calibrate/vector_kernels.inc"

#ifdef __x86_64__
#define VECTOR_BYTES 32
#define TARGET __attribute__((target("avx2,fma")))
#define NAME(name) avx2_##name
#include "tool/calibrate/vector_kernels.inc" // NOLINT(readability-duplicate-include)

#define VECTOR_BYTES 64
#define TARGET __attribute__((target("avx512f")))
#define NAME(name) avx512_##name
#include "tool/calibrate/vector_kernels.inc" // NOLINT(readability-duplicate-include)
#endif

static const struct vector_kernels *widest_kernels(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    return &avx512_kernels;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return &avx2_kernels;
#endif
  return &narrow_kernels;
}

/* Each addition waits one cycle for the last. The term is in a register, since some CPUs fold the
 * addition of a constant away. */
static double clock_run(void) {
  enum { ADDITIONS = 1 << 20 };
  unsigned long sum = 0, term = 1;
  __asm__ volatile("" : "+r"(term));
#pragma GCC unroll 32
  for (int i = 0; i < ADDITIONS; i++) {
    sum += term;
    __asm__ volatile("" : "+r"(sum));
  }
  return ADDITIONS;
}

/* Long no-ops, since a cache of decoded instructions cannot hold a run of short ones. */
static double issue_run(void) {
  enum { TRIPS = 1 << 16, SLOTS = 40 }; /* One of them counts the trips. */
#pragma GCC unroll 1
  for (int trip = TRIPS; trip > 0; trip--)
#ifdef __x86_64__
    __asm__ volatile(".rept 39; nopl 1(%rax); .endr");
#else
    __asm__ volatile(".rept 39; nop; .endr");
#endif
  return (double)TRIPS * SLOTS;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static double avx2_gather_run(const double *data) {
  enum { GATHERS = 1 << 16 };
  static volatile long long step = 9;
  __m256i indices = _mm256_set_epi64x(0, step, 2 * step, 3 * step);
  for (int i = 0; i < GATHERS; i++) {
    __m256d lanes = _mm256_i64gather_pd(data + i % 256, indices, sizeof *data);
    __asm__ volatile("" : : "x"(lanes));
  }
  return GATHERS;
}
#endif

static double gather_run(const struct pollyufc_walk *walk) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return avx2_gather_run((const double *)walk->data);
#endif
  (void)walk;
  return 0;
}

/* The next piece of the working set, of at most `most_bytes`. */
static char *walk_advance(struct pollyufc_walk *walk, size_t most_bytes, size_t *bytes) {
  char *start = walk->data + walk->position;
  *bytes = MIN(most_bytes, walk->bytes - walk->position);
  walk->position = (walk->position + *bytes) % walk->bytes;
  return start;
}

static double stream_run(stream_kernel *kernel, struct pollyufc_walk *walk) {
  size_t done = 0, bytes;
  if (walk->bytes < SLICE_BYTES) {
    for (; done < 4 * SLICE_BYTES; done += walk->bytes)
      kernel(walk->data, walk->bytes);
    return (double)done;
  }
  char *start = walk_advance(walk, SLICE_BYTES, &bytes);
  kernel(start, bytes);
  return (double)bytes;
}

/* Narrow vectors, as compilers use them by default: what overlaps depends on how many instructions
 * stand between two misses. */
static double mixed_run(struct pollyufc_walk *walk) {
  enum { LANES = 8 };
  narrow_vector sums[LANES] = {{0}};
  size_t done = 0;
  for (size_t bytes; done < SLICE_BYTES / 4; done += bytes) {
    volatile narrow_vector *at = (void *)walk_advance(walk, SLICE_BYTES / 4, &bytes);
    for (size_t group = 0; group < bytes / sizeof sums; group++, at += LANES)
      for (unsigned round = 0; round < walk->rounds; round++) {
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++)
          sums[i] += at[i];
      }
  }
  for (int i = 0; i < LANES; i++) {
    volatile narrow_vector result = sums[i];
    (void)result;
  }
  return (double)done;
}

/* Sattolo's shuffle, which leaves one cycle. Each line holds the offset of the next. */
void pollyufc_walk_link(struct pollyufc_walk *walk) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  size_t lines = walk->bytes / walk->line_bytes, step = walk->line_bytes / sizeof(size_t);
  size_t *links = (size_t *)walk->data;
  for (size_t i = 0; i < lines; i++)
    links[i * step] = i * walk->line_bytes;
  for (size_t i = lines - 1; i > 0; i--) {
    size_t other = (size_t)g_rand_int_range(random, 0, (gint32)i), link = links[i * step];
    links[i * step] = links[other * step];
    links[other * step] = link;
  }
}

static double chase_run(struct pollyufc_walk *walk) {
  enum { LOADS = 1 << 14 };
  char *at = walk->data + walk->position;
  for (int i = 0; i < LOADS; i++)
    at = walk->data + *(volatile size_t *)at;
  walk->position = (size_t)(at - walk->data);
  return LOADS;
}

/* Reads a word of each line. */
static void column_touch(const char *at, size_t pitch, int rows) {
#pragma GCC unroll 4
  for (int row = 0; row < rows; row++, at += pitch)
    (void)*(const volatile size_t *)at;
}

static void column_read(const char *at, size_t pitch, int rows) {
#pragma GCC unroll 1
  for (int row = 0; row < rows; row++, at += pitch) {
    const volatile narrow_vector *line = (const void *)at;
    volatile narrow_vector sum = (line[0] + line[1]) + (line[2] + line[3]);
    (void)sum;
  }
}

/* The rows of a matrix with two thousand or so columns: each on a page of its own, and an odd
 * number of lines apart, so that they spread over all sets. They are too many for a prefetcher, and
 * few enough for a TLB. A small working set has fewer columns, and a large one more such matrices.
 *
 * How many misses a core has in flight depends on the instructions between them, so lines are read
 * whole. But those instructions would take longer than a line from L2 does. */
static double strided_run(struct pollyufc_walk *walk) {
  enum { ROWS = 256, PITCH_BYTES = 16384, LOADS = 1 << 16 };
  size_t pitch = PITCH_BYTES + walk->line_bytes, matrix_bytes = ROWS * pitch;
  size_t columns = CLAMP(walk->bytes / ROWS, walk->line_bytes, pitch) / walk->line_bytes;
  size_t matrices = MAX(walk->bytes / matrix_bytes, 1);
  for (int pass = 0; pass < LOADS / ROWS; pass++, walk->position++) {
    const char *at = walk->data + walk->position / columns % matrices * matrix_bytes +
                     walk->position % columns * walk->line_bytes;
    (walk->level == 1 ? column_touch : column_read)(at, pitch, ROWS);
  }
  return LOADS;
}

/* One line further on each page, so that the lines spread over all sets. */
static double pages_run(const struct pollyufc_walk *walk) {
  enum { LOADS = 1 << 16 };
  size_t pitch = POLLYUFC_PAGE_BYTES + walk->line_bytes, rows = walk->bytes / pitch, done = 0;
  for (; done < LOADS; done += rows)
    column_touch(walk->data, pitch, (int)rows);
  return (double)done;
}

double pollyufc_kernel_run(enum pollyufc_microbench_kind kind, struct pollyufc_walk *walk) {
  switch (kind) {
  case POLLYUFC_MICROBENCH_CLOCK:
    return clock_run();
  case POLLYUFC_MICROBENCH_ISSUE:
    return issue_run();
  case POLLYUFC_MICROBENCH_GATHER:
    return gather_run(walk);
  case POLLYUFC_MICROBENCH_PAGES:
    return pages_run(walk);
  case POLLYUFC_MICROBENCH_FLOPS:
    return widest_kernels()->flops_run();
  case POLLYUFC_MICROBENCH_LOAD:
    return stream_run(widest_kernels()->load_run, walk);
  case POLLYUFC_MICROBENCH_UPDATE:
    return stream_run(widest_kernels()->update_run, walk);
  case POLLYUFC_MICROBENCH_CHASE:
    return chase_run(walk);
  case POLLYUFC_MICROBENCH_STRIDED:
    return strided_run(walk);
  default:
    return mixed_run(walk);
  }
}
