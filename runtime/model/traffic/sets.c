#include "model/traffic/sets.h"

#include <math.h>

/* More rows than this are taken to spread evenly over the sets that their strides can reach. */
enum { MAX_LISTED_ROWS = 256, FEW_ROWS = 8 };

/* A box as equal runs of addresses, with axes that continue each other joined. */
struct rows {
  int64_t first, width; /* The first run goes from `first` to `first + width`. */
  unsigned rank;
  int64_t strides[MAX_AXES], counts[MAX_AXES];
  double count;
};

static struct rows rows_of(const struct footprint *footprint, const struct box *box) {
  struct rows rows = {.count = 1};
  int64_t run_bytes = footprint->granule;
  for (unsigned axis = 0; axis < footprint->shape->rank; axis++) {
    int64_t stride = axis_bytes(footprint, axis);
    int64_t count = range_length(box->axes[axis]);
    rows.first += box->axes[axis].low * stride;
    if (stride == run_bytes) {
      run_bytes *= count;
    } else if (count > 1) {
      rows.strides[rows.rank] = stride;
      rows.counts[rows.rank++] = count;
      rows.count *= (double)count;
    }
  }
  rows.width = run_bytes - footprint->granule;
  return rows;
}

static int64_t divide(int64_t a, int64_t divisor) {
  return divisor & (divisor - 1) ? floor_div(a, divisor) : a >> __builtin_ctzll(divisor);
}

void pollyufc_sets_start(struct watched_sets *sets, int64_t way_bytes, int64_t origin,
                         unsigned count) {
  sets->way_bytes = way_bytes;
  sets->origin = origin;
  sets->count = count;
  sets->spreads_rows = false;
  memset(sets->steps, 0, (2 * count + 2) * sizeof *sets->steps);
}

static void add_between(struct watched_sets *sets, int64_t first, int64_t end, double load) {
  sets->steps[first] += load;
  sets->steps[end] -= load;
}

/* The runs are shorter than a way. */
static void list_rows(struct watched_sets *sets, const struct rows *rows, unsigned rank,
                      int64_t start, double weight) {
  int64_t spacing = divide(sets->way_bytes, sets->count);
  int64_t step = rank ? floor_mod(rows->strides[rank - 1], sets->way_bytes) : 0;
  for (int64_t left = rank ? rows->counts[rank - 1] : 1; left > 0; left--) {
    if (rank > 1) {
      list_rows(sets, rows, rank - 1, start, weight);
    } else {
      int64_t first = divide(start + spacing - 1, spacing);
      int64_t end = divide(start + rows->width, spacing) + 1;
      if (first < end)
        add_between(sets, first, end, weight);
    }
    start += step;
    start -= start >= sets->way_bytes ? sets->way_bytes : 0;
  }
}

/* Within a way, the rows start at multiples of this. */
static int64_t period_of(const struct watched_sets *sets, const struct rows *rows) {
  int64_t period = sets->way_bytes;
  for (unsigned i = 0; i < rows->rank; i++)
    period = period & (period - 1) ? gcd64(period, rows->strides[i])
                                   : common_power(period, rows->strides[i]);
  return period;
}

static void spread_rows(struct watched_sets *sets, const struct rows *rows, int64_t start,
                        double weight) {
  int64_t period = period_of(sets, rows);
  double each = weight * rows->count * (double)period / (double)sets->way_bytes;
  int64_t spacing = divide(sets->way_bytes, sets->count);
  unsigned distinct = floor_mod(spacing, period) == 0 ? 1 : sets->count;
  for (unsigned i = 0; i < distinct; i++) {
    int64_t distance = i * spacing - start;
    int64_t starts = divide(distance, period) - divide(distance - rows->width - 1, period);
    add_between(sets, i, distinct == 1 ? sets->count : i + 1, each * (double)starts);
  }
}

/* Rows that go round all their places a whole number of times spread exactly. The rest remain. */
static void spread_whole_rounds(struct watched_sets *sets, struct rows *rows, int64_t start,
                                double weight) {
  int64_t places = divide(sets->way_bytes, period_of(sets, rows));
  if (rows->counts[0] < places)
    return;
  int64_t rest = floor_mod(rows->counts[0], places);
  rows->count = (double)(rows->counts[0] - rest);
  spread_rows(sets, rows, start, weight);
  rows->counts[0] = rest;
  rows->count = (double)rest;
}

void pollyufc_sets_add(struct watched_sets *sets, const struct footprint *footprint,
                       const struct box *box, double weight) {
  struct rows rows = rows_of(footprint, box);
  int64_t start = floor_mod(rows.first - sets->origin, sets->way_bytes);
  int64_t turns = divide(rows.width, sets->way_bytes);
  rows.width -= turns * sets->way_bytes;
  add_between(sets, 0, sets->count, weight * rows.count * (double)turns);
  if (rows.rank == 1 && rows.count > MAX_WATCHED_SETS && !sets->spreads_rows)
    spread_whole_rounds(sets, &rows, start, weight);
  if (rows.count <= (sets->spreads_rows ? FEW_ROWS : MAX_LISTED_ROWS)) {
    list_rows(sets, &rows, rows.rank, start, weight);
    footprint->nest->effort += 2 + (long)rows.count / 5;
  } else {
    spread_rows(sets, &rows, start, weight);
    footprint->nest->effort += 3 + sets->count / 5;
  }
}

void pollyufc_sets_loads(const struct watched_sets *sets, double *loads) {
  double load = 0;
  for (unsigned i = 0; i < sets->count; i++)
    loads[i] = load += sets->steps[i];
  for (unsigned i = 0; i < sets->count; i++)
    loads[i] += load += sets->steps[sets->count + i];
}

double pollyufc_sets_bound(const struct footprint *footprint, int64_t way_bytes) {
  struct pollyufc_range hull = {FAR, -FAR};
  double by_rows = 0;
  for (unsigned i = 0; i < footprint->count; i++) {
    struct rows rows = rows_of(footprint, &footprint->boxes[i]);
    int64_t last = rows.first + rows.width;
    for (unsigned k = 0; k < rows.rank; k++)
      last += (rows.counts[k] - 1) * rows.strides[k];
    hull = range_hull(hull, (struct pollyufc_range){rows.first, last});
    by_rows += rows.count * (double)(divide(rows.width, way_bytes) + 1);
  }
  footprint->nest->effort += footprint->count;
  double by_hull = (double)(divide(hull.high - hull.low, way_bytes) + 1);
  return footprint->count == 0 ? 0 : by_rows < by_hull ? by_rows : by_hull;
}
