/* Which caps the library asks for, and how much work that takes. */
#include "sites.h"

#include "client/link.h"
#include "pollyufc.h"

#include <glob.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static bool is_high(uint32_t khz) { return khz > 2000000; }

/* A long pause refills the budget of evaluations. It ends just after a window in which the guard
 * would probe. */
static int fake_reset(void **state) {
  (void)state;
  fake.now_ns = ((fake.now_ns >> 40) + 2) << 40 | 1 << 25;
  fake_thread_reset();
  fake.clock_reads = fake.bounds = fake.evaluations = fake.requests = fake.applied_khz = 0;
  return 0;
}

static void long_regions_ask_for_their_own_cap(void **state) {
  (void)state;
  struct pollyufc_site computes = site_make(__func__, "c"), streams = site_make(__func__, "b");
  assert_int_equal(site_run(&computes, LONG, 50 * MS), LOWEST_KHZ);
  assert_int_equal(fake.request_khz, 0);
  assert_true(is_high(site_run(&streams, LONG, 50 * MS)));
  assert_int_equal(fake.request_khz, 0);
}

static void each_set_of_sizes_is_evaluated_once(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 100; i++)
    site_run(&site, LONG + i % 5, 50 * MS);
  assert_int_equal(fake.evaluations, 5);
}

static void the_oldest_answer_is_forgotten(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i <= 32; i++)
    site_run(&site, LONG + i, 50 * MS);
  site_run(&site, LONG + 1, 50 * MS);
  assert_int_equal(fake.evaluations, 33);
  site_run(&site, LONG, 50 * MS);
  assert_int_equal(fake.evaluations, 34);
}

static void evaluations_keep_to_their_budget(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  enum { COUNT = 100000 };
  for (int i = 0; i < COUNT; i++)
    site_run(&site, 20000000 + i, MS);
  assert_in_range((int64_t)fake.evaluations * FAKE_EVALUATION_NS, 1, (int64_t)COUNT * MS / 1000);
  assert_int_equal(fake.applied_khz, LOWEST_KHZ);
}

/* Of these 1,000 s only one has a CPU, so little more than the advance of 10 ms is spent. */
static void time_without_a_cpu_pays_for_no_evaluation(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 1000; i++) {
    site_run(&site, 20000000 + i, MS);
    fake.now_ns += 999 * MS;
    fake.stolen_ns += 999 * MS;
  }
  assert_in_range((int64_t)fake.evaluations * FAKE_EVALUATION_NS, 10 * MS, 12 * MS);
}

static void scattered_short_regions_cost_no_evaluation_and_no_change(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 100000; i++) {
    site_run(&site, SHORT + i, US);
    fake.now_ns += 9 * US;
  }
  assert_int_equal(fake.evaluations, 0);
  assert_int_equal(fake.requests, 0);
}

static void new_short_sizes_seldom_reach_the_bound_or_the_clock(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  enum { COUNT = 200000 };
  for (int row = 0; row < COUNT; row++)
    site_run_on(&site, (int64_t[]){row, COUNT, 8, 16}, US);
  assert_in_range(fake.bounds, 1, COUNT / 50);
  assert_in_range(fake.clock_reads, 1, COUNT / 20);
  assert_in_range(fake.evaluations, 1, 40);
}

static void a_long_execution_among_short_ones_is_seen(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 1000; i++) {
    /* Both sizes range widely, though their difference is small. */
    site_run_on(&site, (int64_t[]){i * LONG, i * LONG + SHORT, 0, 0}, US);
    fake.now_ns += 9 * US;
  }
  assert_int_equal(site_run(&site, LONG, 50 * MS), LOWEST_KHZ);
}

static void short_regions_back_to_back_are_capped(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 200000; i++)
    site_run(&site, SHORT, US);
  assert_int_equal(fake.applied_khz, LOWEST_KHZ);
  assert_in_range(fake.requests, 1000, 5000);
}

static void one_slow_execution_does_not_make_a_region_long(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 20; i++) {
    site_run(&site, SHORT, i == 10 ? 30 * MS : 200 * US);
    fake.now_ns += 200 * MS;
  }
  assert_int_equal(fake.requests, 0);
}

static void the_same_data_is_warm(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c"), flush = site_make(__func__, "b");
  site_run_on(&site, (int64_t[]){0, LONG, 64, 128}, 50 * MS);
  assert_int_equal(fake.warm_arrays, 0);
  site_run_on(&site, (int64_t[]){0, LONG, 64, 128}, 50 * MS);
  assert_int_equal(fake.warm_arrays, 3);
  site_run_on(&site, (int64_t[]){0, LONG, 64, 4096}, 50 * MS);
  assert_int_equal(fake.warm_arrays, 1);

  site_run(&flush, LONG, 50 * MS);
  unsigned evaluations = fake.evaluations;
  site_run_on(&site, (int64_t[]){0, LONG, 8192, 4096}, 50 * MS);
  assert_int_equal(fake.evaluations, evaluations); /* The cold answer, not one for array 1 warm. */
}

static void unmodelled_code_cools_the_data(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  site_run_on(&site, (int64_t[]){0, LONG, 64, 128}, 50 * MS);
  unsigned evaluations = fake.evaluations;
  fake.now_ns += 100 * MS;
  site_run_on(&site, (int64_t[]){0, LONG, 64, 128}, 50 * MS);
  assert_int_equal(fake.evaluations, evaluations); /* The cold answer again. */
  fake.now_ns += 20 * US;
  site_run_on(&site, (int64_t[]){0, LONG, 64, 128}, 50 * MS);
  assert_int_equal(fake.warm_arrays, 3);
}

static void a_skipped_entry_counts_for_warmth(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 20000; i++)
    site_run_on(&site, (int64_t[]){0, SHORT, 64, 4096 + 4096 * (i % 2)}, US);
  assert_int_equal(fake.warm_arrays, 1);
}

static void a_switch_moves_to_the_next_stage(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "cbc"), other = site_make(__func__, "cb");
  pollyufc_site_enter(&site, (int64_t[]){0, LONG, 0, 0}, 0, 1);
  assert_int_equal(fake.request_khz, LOWEST_KHZ);
  pollyufc_site_switch(&site, 1);
  assert_true(is_high(fake.request_khz));
  pollyufc_site_switch(&other, 0);
  pollyufc_site_switch(&site, 3);
  pollyufc_site_exit(&other);
  assert_true(is_high(fake.request_khz));
  pollyufc_site_switch(&site, 2);
  assert_int_equal(fake.request_khz, LOWEST_KHZ);
  pollyufc_site_exit(&site);
  assert_int_equal(fake.request_khz, 0);
}

static void the_innermost_long_region_decides(void **state) {
  (void)state;
  struct pollyufc_site streams = site_make(__func__, "b");
  pollyufc_region outer = pollyufc_region_begin(__func__, 1e12, 0, 1);
  assert_int_equal(fake.request_khz, LOWEST_KHZ);
  assert_true(is_high(site_run(&streams, LONG, 50 * MS)));
  assert_int_equal(fake.request_khz, LOWEST_KHZ);
  for (int i = 0; i < 20000; i++)
    assert_int_equal(site_run(&streams, SHORT, US), LOWEST_KHZ);
  pollyufc_region_end(outer);
  assert_int_equal(fake.request_khz, 0);
}

static void regions_that_were_jumped_out_of_end(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 100; i++) {
    pollyufc_site_enter(&site, (int64_t[]){0, LONG + i, 0, 0}, 0, 1);
    fake.now_ns += 50 * MS;
  }
  pollyufc_site_exit(&site);
  assert_int_equal(fake.request_khz, 0);

  pollyufc_region outer = pollyufc_region_begin("outer", 1e12, 0, 1);
  pollyufc_region_begin("inner", 0, 1e12, 1);
  pollyufc_region_end(outer);
  assert_int_equal(fake.request_khz, 0);
}

static void a_request_lapses_unless_the_clock_expects_more(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c"), inner = site_make(__func__, "b");
  site_run(&site, LONG, INT64_C(60000) * MS);
  assert_in_range(fake.now_ns - fake.until_ns, INT64_C(55000) * MS, INT64_C(59000) * MS);
  site_run(&site, LONG, INT64_C(60000) * MS);
  assert_int_equal(fake.until_ns - fake.now_ns, INT64_C(181000) * MS);

  pollyufc_region left = pollyufc_region_begin(__func__, 1e10, 0, 1);
  fake.now_ns = fake.until_ns;
  site_run(&inner, LONG, 50 * MS);
  assert_int_equal(fake.request_khz, 0);
  pollyufc_region_end(left);
}

/* As a signal handler would, whose own entry was skipped. */
__attribute__((noinline, no_sanitize("address"))) static void
site_exit_from_below(struct pollyufc_site *site) {
  volatile char signal_frame[1024];
  signal_frame[site->size_count] = 0;
  pollyufc_site_exit(site);
  assert_int_equal(signal_frame[site->size_count], 0);
}

static void a_handler_does_not_end_the_execution_that_it_interrupts(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  pollyufc_site_enter(&site, (int64_t[]){0, LONG, 0, 0}, 0, 1);
  site_exit_from_below(&site);
  assert_int_equal(fake.request_khz, LOWEST_KHZ);
  pollyufc_site_exit(&site);
  assert_int_equal(fake.request_khz, 0);
}

static void regions_nest_past_the_limit(unsigned depth) {
  pollyufc_region region = pollyufc_region_begin("recursive", 1e12 + depth, 0, 1);
  fake.now_ns += 50 * MS;
  if (depth)
    regions_nest_past_the_limit(depth - 1);
  assert_int_equal(fake.request_khz, LOWEST_KHZ);
  pollyufc_region_end(region);
}

static void deep_recursion_unwinds(void **state) {
  (void)state;
  regions_nest_past_the_limit(100);
  assert_int_equal(fake.request_khz, 0);
}

static void an_annotation_fixes_the_cap(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "b");
  site.fixed_cap_khz = 1500000;
  for (int i = 0; i < 100; i++)
    assert_int_equal(site_run(&site, LONG, 50 * MS), 1500000);
}

static void a_site_that_is_loaded_again_is_known(void **state) {
  (void)state;
  for (int i = 0; i < 3; i++) {
    char *name = strdup(__func__);
    struct pollyufc_site site = site_make(name, "c");
    site_run(&site, LONG, 50 * MS);
    free(name);
  }
  assert_int_equal(fake.evaluations, 1);
}

static void extreme_sizes_are_harmless(void **state) {
  (void)state;
  static const int64_t sizes[] = {INT64_MIN, -1, 0, 1, INT64_MAX};
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 0; i < 1000; i++)
    site_run_on(&site, (int64_t[]){sizes[i % 5], sizes[i / 5 % 5], 0, 0}, i % 7 ? 0 : 50 * MS);
  fake_reset(NULL);
  assert_int_equal(site_run(&site, LONG, 50 * MS), LOWEST_KHZ);
}

/* A device on which the lowest cap costs 9%, where the profile says that it is free. */
static int64_t slowed_ns(int64_t ns) {
  double top = 1.0 / HIGHEST_KHZ, khz = fake.applied_khz ? fake.applied_khz : HIGHEST_KHZ;
  return ns * (1 + 0.09 * (1 / khz - top) / (1.0 / LOWEST_KHZ - top));
}

static void guard_holds_the_limit(const char *name, int64_t operations, int64_t ns) {
  struct pollyufc_site site = site_make(name, "c");
  int64_t total_ns = 0, count = INT64_C(10000) * MS / ns, capped = 0;
  for (int64_t i = 0; i < 2 * count; i++) {
    pollyufc_site_enter(&site, (int64_t[]){0, operations, 0, 0}, 0, 1);
    fake.now_ns += slowed_ns(ns);
    total_ns += i >= count ? slowed_ns(ns) : 0;
    capped += i >= count && fake.applied_khz;
    pollyufc_site_exit(&site);
  }
  assert_in_range(total_ns, count * ns * 1.01, count * ns * 1.05);
  assert_in_range(capped, count * 0.9, count - 1);
}

static void the_guard_raises_a_costly_cap(void **state) {
  guard_holds_the_limit("long", LONG, 50 * MS);
  fake_reset(state);
  guard_holds_the_limit("mixed", LONG / 100, 5 * MS);
  fake_reset(state);
  guard_holds_the_limit("short", SHORT, 20 * US);
}

static void a_correction_outlives_the_estimates(void **state) {
  (void)state;
  guard_holds_the_limit(__func__, LONG, 50 * MS);
  struct pollyufc_site site = site_make(__func__, "c");
  for (int i = 1; i <= 100; i++)
    assert_true(site_run(&site, 4 * LONG + i, 50 * MS) >= 1700000);
  assert_in_range(fake.evaluations, 100, 102);
}

static void *thread_run(void *site) {
  for (int i = 0; i < 2000; i++)
    site_run(site, i % 100 ? SHORT + i : LONG + i % 3, i % 100 ? US : 50 * MS);
  pollyufc_site_enter(site, (int64_t[]){0, 3 * LONG, 0, 0}, 0, 1);
  return NULL;
}

static void threads_may_end_inside_a_region(void **state) {
  (void)state;
  struct pollyufc_site site = site_make(__func__, "c");
  pthread_t threads[16];
  for (int i = 0; i < 16; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, thread_run, &site), 0);
  for (int i = 0; i < 16; i++)
    pthread_join(threads[i], NULL);
  assert_int_not_equal(fake.requests, 0);
  assert_int_equal(fake.request_khz, 0);
}

/* The hash of the requests that a new process makes for a seeded mix of regions. Evaluations cost
 * it CPU time, and so budget, but leave the wall clock alone. */
static uint32_t requests_hash(const char *trace) {
  uint32_t *hash =
      mmap(NULL, sizeof *hash, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) {
    setenv("POLLYUFC_TRACE", trace, 1);
    fake.hides_evaluations = true;
    struct pollyufc_site sites[] = {site_make(__func__, "c"), site_make(__func__, "b")};
    unsigned short random[3] = {1, 2, 3};
    for (int i = 0; i < 20000; i++) {
      int64_t operations = (1000 + nrand48(random) % 1000) << nrand48(random) % 14;
      site_run(&sites[i / 3000 % 2], operations, i % 500 ? 100 * US : 50 * MS);
      fake.now_ns += i / 1000 % 4 / 3 * MS;
    }
    *hash = fake.requests > 1000 ? fake.request_hash : 0;
    _exit(0);
  }
  assert_int_not_equal(wait(NULL), -1);
  return *hash;
}

/* It must come first: a process settles its settings at its first region. */
static void tracing_changes_no_request(void **state) {
  (void)state;
  char folder[] = "trace-XXXXXX", path[64];
  snprintf(path, sizeof path, "%s/%%p", mkdtemp(folder));
  uint32_t hash = requests_hash("");
  assert_int_not_equal(hash, 0);
  assert_int_equal(requests_hash(path), hash);
  glob_t traces;
  snprintf(path, sizeof path, "%s/*", folder);
  assert_int_equal(glob(path, 0, NULL, &traces), 0);
  assert_int_equal(unlink(traces.gl_pathv[0]) + rmdir(folder), 0);
  globfree(&traces);
}

#define TEST(name) cmocka_unit_test_setup(name, fake_reset)

int main(void) {
  clearenv();
  setenv("POLLYUFC_MACHINE", "broadwell", 1);
  const struct CMUnitTest tests[] = {
      TEST(tracing_changes_no_request),
      TEST(long_regions_ask_for_their_own_cap),
      TEST(each_set_of_sizes_is_evaluated_once),
      TEST(the_oldest_answer_is_forgotten),
      TEST(evaluations_keep_to_their_budget),
      TEST(time_without_a_cpu_pays_for_no_evaluation),
      TEST(scattered_short_regions_cost_no_evaluation_and_no_change),
      TEST(new_short_sizes_seldom_reach_the_bound_or_the_clock),
      TEST(a_long_execution_among_short_ones_is_seen),
      TEST(short_regions_back_to_back_are_capped),
      TEST(one_slow_execution_does_not_make_a_region_long),
      TEST(the_same_data_is_warm),
      TEST(unmodelled_code_cools_the_data),
      TEST(a_skipped_entry_counts_for_warmth),
      TEST(a_switch_moves_to_the_next_stage),
      TEST(the_innermost_long_region_decides),
      TEST(regions_that_were_jumped_out_of_end),
      TEST(a_request_lapses_unless_the_clock_expects_more),
      TEST(a_handler_does_not_end_the_execution_that_it_interrupts),
      TEST(deep_recursion_unwinds),
      TEST(an_annotation_fixes_the_cap),
      TEST(a_site_that_is_loaded_again_is_known),
      TEST(extreme_sizes_are_harmless),
      TEST(the_guard_raises_a_costly_cap),
      TEST(a_correction_outlives_the_estimates),
      TEST(threads_may_end_inside_a_region),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
