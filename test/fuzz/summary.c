/* A summary lies in a user's object, and its sizes come from the running program. Any bytes are
 * refused with a reason, or give figures that are numbers and not negative, for any sizes.
 *
 * The input is a head of 16 bytes, which chooses the execution, and then the summary. */
#include "fuzz.h"
#include "model/traffic/traffic.h"

enum { CHOSEN_SIZES = 12 };

static const struct pollyufc_hierarchy hierarchies[] = {
    {64, 1, {{.bytes = 512, .ways = 2, .cores = 1}}},
    {64,
     2,
     {{.bytes = 32 << 10, .ways = 8, .cores = 1}, {.bytes = 1 << 20, .ways = 16, .cores = 1}}},
    {64,
     3,
     {{.bytes = 48 << 10, .ways = 12, .cores = 1},
      {.bytes = 2 << 20, .ways = 16, .cores = 2},
      {33 << 20, 11, 24, POLLYUFC_INDEXING_HASHED, POLLYUFC_INCLUSION_VICTIM}}},
};

/* Small sizes, powers of two and their neighbours, and the extremes. */
static int64_t size_choose(uint8_t byte) {
  static const int64_t extremes[] = {-1, -1000, INT64_MAX, INT64_MIN};
  if (byte < 128)
    return byte;
  if (byte >= 252)
    return extremes[byte - 252];
  return (INT64_C(2) << (byte - 128) / 2) - byte % 2;
}

static void work_check(const struct pollyufc_work *work, unsigned level_count) {
  expect(work->instances >= 0 && work->loop_entries >= 0 && work->flops >= 0 && work->accesses >= 0,
         "counts that are not negative");
  expect(work->threads >= 0, "threads that are not negative");
  for (unsigned i = 0; i < level_count; i++) {
    const struct pollyufc_level_traffic *level = &work->caches[i];
    expect(level->misses >= 0 && level->compulsory >= 0 && level->capacity >= 0 &&
               level->conflict >= 0 && level->writebacks >= 0 && level->strided_misses >= 0,
           "traffic that is not negative");
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
  struct input input = {bytes, count};
  const struct pollyufc_hierarchy *hierarchy =
      &hierarchies[input_byte(&input) % (sizeof hierarchies / sizeof *hierarchies)];
  int64_t sizes[POLLYUFC_MAX_SIZES];
  struct pollyufc_execution execution = {.sizes = sizes, .threads = 1 + input_byte(&input)};
  execution.warm_arrays = input_byte(&input);
  execution.warm_arrays |= (uint64_t)input_byte(&input) << 56;
  for (unsigned i = 0; i < POLLYUFC_MAX_SIZES; i++)
    sizes[i] = i < CHOSEN_SIZES ? size_choose(input_byte(&input)) : sizes[i - CHOSEN_SIZES];

  struct pollyufc_error error = {""};
  struct pollyufc_summary *summary = pollyufc_summary_read(input.bytes, input.count, &error);
  if (!summary) {
    expect(*error.message, "a reason");
    return 0;
  }
  static struct pollyufc_work works[POLLYUFC_MAX_STATEMENTS];
  expect(pollyufc_traffic_bound_operations(summary, sizes) >= 0, "a bound that is not negative");
  expect(pollyufc_traffic_estimate(summary, &execution, hierarchy, works), "an estimate");
  for (unsigned i = 0; i < pollyufc_summary_statement_count(summary); i++) {
    expect(pollyufc_summary_statement_phase(summary, i) < pollyufc_summary_phase_count(summary),
           "a phase that exists");
    work_check(&works[i], hierarchy->level_count);
  }
  pollyufc_summary_free(summary);
  return 0;
}
