/* Finds reuse times that are far longer than a burst, from the gaps between the cells it touches.
 *
 * A burst touches some runs of cells. Where they drift through the array together, as the rows and
 * planes of a mesh do, a cell is visited again when the run behind has crossed the gap. Where they
 * are scattered, each gap takes one run's share of the visits, and so it takes as many of them to
 * hit a given cell as the gap is long. Either way, the reuse time is the gap over the rate at
 * which one run visits cells. */
#include "model/traffic/locality.h"

#include "model/traffic/integers.h"
#include "model/traffic/sampled.h"

#include <math.h>

/* The share of the reuse times that are longer than each quantile. */
static const double longer_shares[REUSE_QUANTILES] = {0.8, 0.55, 0.35, 0.18, 0.06};

/* A figure is kept as its logarithm: the number of steps from 2^least. */
struct field {
  unsigned shift, bits;
  int least, steps_per_octave;
};

static const struct field cell_bytes_field = {0, 3, 6, 1};
static const struct field cells_field = {3, 9, -1, 12};
static const struct field visits_field = {12, 7, -10, 8};
static const struct field jump_field = {19, 4, -7, 2};

static struct field reuse_field(unsigned quantile) {
  return (struct field){23 + 8 * quantile, 8, 0, 6};
}

static int64_t field_write(struct field field, double value) {
  double steps = (log2(fmax(value, 1e-9)) - field.least) * field.steps_per_octave;
  return max64(0, min64(lround(steps), (1 << field.bits) - 1)) << field.shift;
}

static double field_read(struct field field, int64_t size) {
  double steps = (double)((uint64_t)size >> field.shift & ((1U << field.bits) - 1));
  return exp2(field.least + steps / field.steps_per_octave);
}

enum { GAP_BINS = 256, PLACE_BITS = 11 };
_Static_assert(POLLYUFC_MAX_SAMPLES <= 1 << PLACE_BITS, "a key holds a place in a burst");

static const struct field gap_field = {0, 8, 0, 6};

/* Visits are counted in the second half of each burst, when the recent cells are known. */
struct tally {
  unsigned visits, jumps, runs;
  unsigned gap_count;
  uint16_t gaps[GAP_BINS]; /* The visits of the runs that lie so far from the run below. */
};

/* Shell's method: the C library's sort may allocate. */
static void sort(int64_t *keys, unsigned count) {
  for (unsigned step = count / 3 + 1, last = 0; last != 1; last = step, step = step / 3 + 1)
    for (unsigned i = step; i < count; i++) {
      int64_t key = keys[i];
      unsigned place = i;
      for (; place >= step && keys[place - step] > key; place -= step)
        keys[place] = keys[place - step];
      keys[place] = key;
    }
}

static int64_t key_cell(int64_t key) { return key >> PLACE_BITS; }
static unsigned key_place(int64_t key) { return key & ((1 << PLACE_BITS) - 1); }

/* Keeps the first access to each cell, in the order of addresses. Returns their number. */
static unsigned keep_first(int64_t *keys, unsigned count) {
  sort(keys, count);
  unsigned kept = 1;
  for (unsigned i = 1; i < count; i++)
    if (key_cell(keys[i]) != key_cell(keys[kept - 1]))
      keys[kept++] = keys[i];
  return kept;
}

static bool leads_to(int64_t neighbour, int64_t key) {
  return abs64(key_cell(key) - key_cell(neighbour)) == 1 && key_place(neighbour) < key_place(key);
}

static void tally_burst(struct tally *tally, int64_t *keys, unsigned length) {
  unsigned count = keep_first(keys, length);
  int64_t start = key_cell(keys[0]);
  int64_t gap = 0;
  tally->runs++;
  for (unsigned i = 0; i < count; i++) {
    if (i > 0 && key_cell(keys[i]) > key_cell(keys[i - 1]) + 1) {
      gap = key_cell(keys[i]) - start;
      start += gap;
      tally->runs++;
    }
    if (key_place(keys[i]) < length / 2)
      continue;
    tally->visits++;
    tally->jumps += !(i > 0 && leads_to(keys[i - 1], keys[i])) &&
                    !(i + 1 < count && leads_to(keys[i + 1], keys[i]));
    tally->gap_count += gap > 0;
    if (gap > 0)
      tally->gaps[field_write(gap_field, (double)gap)]++;
  }
}

static double gap_quantile(const struct tally *tally, double longer_share) {
  unsigned bin = 0;
  for (double shorter = tally->gaps[0]; shorter < (1 - longer_share) * tally->gap_count;)
    shorter += tally->gaps[++bin];
  return tally->gap_count ? field_read(gap_field, bin) : 0;
}

/* Turns the addresses into keys: a cell, counted from the lowest, and a place in its burst. Wild
 * addresses fold into the range that a process can have. */
static void make_keys(int64_t *addresses, unsigned count, unsigned burst_length,
                      struct locality *locality) {
  const int64_t reach = INT64_C(1) << 56;
  struct pollyufc_range range = {reach, -reach};
  int64_t pitch = 0;
  for (unsigned i = 0; i < count; i++) {
    addresses[i] %= reach;
    range = range_hull(range, (struct pollyufc_range){addresses[i], addresses[i]});
    if (pitch == 0 || pitch > SAMPLED_LINE_BYTES)
      pitch = gcd64(addresses[i] - addresses[0], pitch);
  }
  pitch = max64(pitch, SAMPLED_LINE_BYTES);
  for (unsigned i = 0; i < count; i++)
    addresses[i] = (addresses[i] - range.low) / pitch << PLACE_BITS | i % burst_length;
  locality->cell_bytes = exp2(ceil(log2((double)pitch)));
  locality->cells = (double)ceil_div(range_length(range), pitch);
}

int64_t pollyufc_locality_measure(int64_t *addresses, unsigned burst_count, unsigned burst_length,
                                  unsigned per_iteration) {
  uint64_t count = (uint64_t)burst_count * burst_length;
  if (count == 0 || count > POLLYUFC_MAX_SAMPLES)
    return 0;
  struct locality locality;
  make_keys(addresses, count, burst_length, &locality);
  struct tally tally = {0};
  for (int64_t *burst = addresses; burst < addresses + count; burst += burst_length)
    tally_burst(&tally, burst, burst_length);
  unsigned counted = burst_count * (burst_length - burst_length / 2);
  double visits = fmax(tally.visits, 1) / counted * fmax(per_iteration, 1);
  int64_t size = field_write(cell_bytes_field, locality.cell_bytes) |
                 field_write(cells_field, locality.cells) | field_write(visits_field, visits) |
                 field_write(jump_field, tally.jumps / fmax(tally.visits, 1));
  double run_visits = visits * burst_count / tally.runs;
  for (unsigned i = 0; i < REUSE_QUANTILES; i++)
    size |= field_write(reuse_field(i), gap_quantile(&tally, longer_shares[i]) / run_visits);
  return size;
}

/* Longer lines, such as pages, merge the visits that follow a run, but not the jumps. */
struct locality pollyufc_locality_read(int64_t size, int64_t line_bytes) {
  struct locality locality = {.cell_bytes = field_read(cell_bytes_field, size),
                              .jump_share = fmin(field_read(jump_field, size), 1)};
  if (field_write(cell_bytes_field, 0x1p40) == field_write(cell_bytes_field, locality.cell_bytes))
    locality.cell_bytes = 0x1p40;
  double merged = fmax((double)line_bytes / locality.cell_bytes, 1);
  double kept = locality.jump_share + (1 - locality.jump_share) / merged;
  locality.cell_bytes *= merged;
  locality.cells = field_read(cells_field, size) / merged;
  locality.visits = field_read(visits_field, size) * kept;
  locality.jump_share /= kept;
  double least = 0;
  for (unsigned i = 0; i < REUSE_QUANTILES; i++)
    least = locality.reuse_times[i] = fmax(field_read(reuse_field(i), size) / merged / kept, least);
  return locality;
}

/* The share falls in straight lines between the quantiles, and goes on to 0 after the last. */
struct waiting pollyufc_locality_waiting(const struct locality *locality, double time) {
  const double *times = locality->reuse_times;
  struct waiting waiting = {1, 0};
  double start = 0;
  for (unsigned i = 0; i <= REUSE_QUANTILES && start < time; i++) {
    double end = i < REUSE_QUANTILES ? times[i] : 2 * times[i - 1] - times[i - 2];
    double share = i < REUSE_QUANTILES ? longer_shares[i] : 0;
    if (end > time) {
      share = waiting.share + (share - waiting.share) * (time - start) / (end - start);
      end = time;
    }
    waiting.mean_time += (end - start) * (waiting.share + share) / 2;
    waiting.share = share;
    start = end;
  }
  return waiting;
}
