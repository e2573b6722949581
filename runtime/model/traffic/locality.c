/* Finds reuse times that are far longer than a burst, from the gaps between the cells it touches.
 *
 * A burst touches some runs of cells. Where they drift through the array together, as the rows and
 * planes of a mesh do, a cell is visited again when the run behind has crossed the gap. Where they
 * are scattered, each gap takes one run's share of the visits, and so it takes as many of them to
 * hit a given cell as the gap is long. Either way, the reuse time is the gap over the rate at
 * which one run visits cells. Scattered cells that are far more popular than their neighbours show
 * up in other bursts instead. */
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

enum { TIME_BINS = 256, PLACE_BITS = 11, SEARCHED_BURSTS = 15 };
_Static_assert(POLLYUFC_MAX_SAMPLES <= 1 << PLACE_BITS, "a key holds a place in a burst");

static const struct field time_field = {0, 8, 0, 6};

/* With this share of jumps, the bursts are taken to draw from one population of cells. */
static const double scattered_share = 0.25;

static const double least_drift_share = 0.1;

/* Visits are counted in the second half of each burst, when the recent cells are known. */
struct tally {
  int64_t *keys; /* Each burst's cells in ascending order, and then the last one again. */
  unsigned burst_count, burst_length;
  double per_iteration;
  unsigned visits, jumps, runs;
  int64_t widest; /* The cells that one burst spans, at most. */
  unsigned time_count;
  uint16_t times[TIME_BINS];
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

/* Keeps the first access to each cell. */
static void keep_first(int64_t *keys, unsigned count) {
  sort(keys, count);
  unsigned kept = 1;
  for (unsigned i = 1; i < count; i++)
    if (key_cell(keys[i]) != key_cell(keys[kept - 1]))
      keys[kept++] = keys[i];
  for (; kept < count; kept++)
    keys[kept] = keys[kept - 1];
}

static bool leads_to(int64_t neighbour, int64_t key) {
  return abs64(key_cell(key) - key_cell(neighbour)) == 1 && key_place(neighbour) < key_place(key);
}

static bool starts_run(const int64_t *keys, unsigned index) {
  return index == 0 || key_cell(keys[index]) > key_cell(keys[index - 1]) + 1;
}

static bool is_visit(const struct tally *tally, const int64_t *keys, unsigned index) {
  return key_place(keys[index]) >= tally->burst_length / 2 &&
         (index == 0 || keys[index] != keys[index - 1]);
}

static void count_visits(struct tally *tally, int64_t *keys) {
  keep_first(keys, tally->burst_length);
  tally->widest =
      max64(tally->widest, key_cell(keys[tally->burst_length - 1]) - key_cell(keys[0]) + 1);
  for (unsigned i = 0; i < tally->burst_length; i++) {
    tally->runs += starts_run(keys, i);
    if (!is_visit(tally, keys, i))
      continue;
    tally->visits++;
    tally->jumps += !(i > 0 && leads_to(keys[i - 1], keys[i])) &&
                    !(i + 1 < tally->burst_length && leads_to(keys[i + 1], keys[i]));
  }
}

static double visits_per_iteration(const struct tally *tally) {
  unsigned counted = tally->burst_count * (tally->burst_length - tally->burst_length / 2);
  return fmax(tally->visits, 1) / counted * tally->per_iteration;
}

/* Seeks a cell in the next bursts that lie around it, as if they ran back to back. Counts the
 * accesses that it waits, whether or not it is found. */
static bool find_again(const struct tally *tally, unsigned burst, int64_t cell,
                       unsigned *accesses) {
  for (unsigned ahead = 1; ahead < tally->burst_count && ahead <= SEARCHED_BURSTS; ahead++) {
    const int64_t *key = tally->keys + (burst + ahead) % tally->burst_count * tally->burst_length;
    if (cell < key_cell(key[0]) || cell > key_cell(key[tally->burst_length - 1]))
      continue;
    for (unsigned count = tally->burst_length; count > 1; count -= count / 2)
      key += key_cell(key[count / 2]) <= cell ? count / 2 : 0;
    *accesses += tally->burst_length;
    if (key_cell(*key) == cell)
      return true;
  }
  return false;
}

static void count_times(struct tally *tally, unsigned burst) {
  const int64_t *keys = tally->keys + burst * tally->burst_length;
  double run_visits = visits_per_iteration(tally) * tally->burst_count / tally->runs;
  int64_t start = key_cell(keys[0]);
  int64_t gap = 0;
  for (unsigned i = 0; i < tally->burst_length; i++) {
    if (starts_run(keys, i)) {
      gap = key_cell(keys[i]) - start;
      start += gap;
    }
    if (!is_visit(tally, keys, i))
      continue;
    unsigned accesses = 0;
    bool is_found = tally->jumps >= scattered_share * tally->visits &&
                    find_again(tally, burst, key_cell(keys[i]), &accesses);
    if (!is_found && gap == 0)
      continue;
    tally->time_count++;
    tally->times[field_write(time_field, accesses / tally->per_iteration +
                                             (is_found ? 0 : (double)gap / run_visits))]++;
  }
}

static double time_quantile(const struct tally *tally, double longer_share) {
  unsigned bin = 0;
  for (unsigned shorter = tally->times[0]; shorter < (1 - longer_share) * tally->time_count;)
    shorter += tally->times[++bin];
  return field_read(time_field, bin);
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
                                  unsigned per_iteration, unsigned part_count) {
  uint64_t count = (uint64_t)burst_count * burst_length;
  if (count == 0 || count > POLLYUFC_MAX_SAMPLES)
    return 0;
  struct locality locality;
  make_keys(addresses, count, burst_length, &locality);
  struct tally tally = {.keys = addresses,
                        .burst_count = burst_count,
                        .burst_length = burst_length,
                        .per_iteration = fmax(per_iteration, 1)};
  for (unsigned burst = 0; burst < burst_count; burst++)
    count_visits(&tally, addresses + burst * burst_length);
  for (unsigned burst = 0; burst < burst_count; burst++)
    count_times(&tally, burst);
  /* Each further part drifts on as far, unless what looks like a drift is only chance. */
  double drift = locality.cells - (double)tally.widest;
  if (drift > least_drift_share * locality.cells && part_count > 1)
    locality.cells += drift * (part_count - 1);
  int64_t size = field_write(cell_bytes_field, locality.cell_bytes) |
                 field_write(cells_field, locality.cells) |
                 field_write(visits_field, visits_per_iteration(&tally)) |
                 field_write(jump_field, tally.jumps / fmax(tally.visits, 1));
  for (unsigned i = 0; i < REUSE_QUANTILES; i++)
    size |= field_write(reuse_field(i), time_quantile(&tally, longer_shares[i]));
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
