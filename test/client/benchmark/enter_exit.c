/* Times pollyufc_site_enter plus pollyufc_site_exit with nothing between them, beside
 * clock_gettime. The site is a real one: the linker passes the kernel's first enter through here.
 */
#include <pollyufc.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "client/abi.h"

enum { CALLS = 200000, ROUNDS = 25, MOST_VALUES = 64, LENGTH = 12345 };

static struct pollyufc_site *site;
static int64_t values[MOST_VALUES];
static unsigned length_index;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
void __real_pollyufc_site_enter(struct pollyufc_site *, const int64_t *, uint32_t, uint32_t);

void __wrap_pollyufc_site_enter(struct pollyufc_site *entered, const int64_t *given) {
  site = entered;
  memcpy(values, given, (site->size_count + site->address_count) * sizeof *given);
  while (values[length_index] != LENGTH)
    length_index++;
}

static inline void region_run(int64_t length) {
  values[length_index] = length;
  __real_pollyufc_site_enter(site, values, 0, 1);
  pollyufc_site_exit(site);
}
/* NOLINTEND(bugprone-reserved-identifier) */

__attribute__((noinline)) void triad(long n, double *restrict a, const double *b, const double *c) {
  for (long i = 0; i < n; i++)
    a[i] = b[i] + 3 * c[i];
}

static double clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static void clocks_read(void) {
  struct timespec now;
  for (int i = 0; i < CALLS; i++)
    clock_gettime(CLOCK_MONOTONIC, &now);
}

static void known_short_run(void) {
  for (int i = 0; i < CALLS; i++)
    region_run(5000);
}

static void new_short_run(void) {
  for (int i = 0; i < CALLS; i++)
    region_run(1000 + i / 2 * (i % 2));
}

static void known_large_run(void) {
  for (int i = 0; i < CALLS; i++)
    region_run(100000000);
}

/* Large sizes that take turns are never skipped, as a region that really is long never is. */
static void timed_run(void) {
  for (int i = 0; i < CALLS; i++)
    region_run(200000000 + i % 2);
}

static void marked_run(void) {
  for (int i = 0; i < CALLS; i++)
    pollyufc_region_end(pollyufc_region_begin("dgemm", 1e9, 1e6, 1));
}

/* The least CPU time for one call. */
static double case_ns(void (*run)(void)) {
  double least_ns = 1e300;
  for (int round = 0; round < (run == timed_run ? 3 : ROUNDS); round++) {
    double start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    run();
    double ns = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / CALLS;
    least_ns = ns < least_ns ? ns : least_ns;
  }
  return least_ns;
}

int main(int argc, char **argv) {
  static double a[LENGTH], b[LENGTH], c[LENGTH];
  triad(LENGTH, a, b, c);
  if (!site || argc != 2)
    return 1;
  double start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  region_run(5000);
  double first_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
  void (*const cases[])(void) = {clocks_read,     known_short_run, new_short_run,
                                 known_large_run, marked_run,      timed_run};
  printf("%-12s", argv[1]);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    printf(" %13.1f", case_ns(cases[i]));
  printf(" %13.0f\n", first_ns);
  return 0;
}
