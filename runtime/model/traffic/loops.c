#include "model/traffic/loops.h"

#include "model/traffic/sample.h"

#include <math.h>

enum {
  ENTRY_POINTS = 27,
  BALANCE_POINTS = 9,
  MAX_STREAMS = 8, /* Rows that a prefetcher is taken to follow at once for one reference. */
};

static struct selection select_parts(struct slice parts) {
  return (struct selection){.earlier = {parts.first, parts.first}, .later = parts};
}

/* The mean trip count of a loop, over the times that it starts. */
static double mean_trips(struct sized_nest *nest, unsigned index, unsigned depth) {
  const struct part *part = &nest->parts[index];
  struct selection selection = select_parts((struct slice){index, index + 1});
  unsigned count = part->piece->sum_count > 0 && nest->part_count < 64 ? ENTRY_POINTS : 1;
  double entries = 0;
  double trips = 0;
  for (unsigned i = 0; i < count; i++) {
    struct sample sample;
    pollyufc_sample_start(nest, &selection, &sample);
    if (!pollyufc_sample_descend(nest, &selection, (struct lattice_point){i, count}, depth,
                                 &sample) ||
        !part->is_present)
      continue;
    entries += sample.weight;
    trips += sample.weight *
             (double)trip_count(part->loops[depth], counter_range(part, part->sampled, depth));
  }
  return entries > 0 ? trips / entries : 1;
}

double pollyufc_part_loop_entries(struct sized_nest *nest, unsigned index) {
  const struct part *part = &nest->parts[index];
  double per_iteration = 1;
  for (unsigned depth = part->piece->depth; depth-- > 0;) {
    if (range_length(counter_range(part, part->whole, depth)) == 1)
      continue;
    double trips = mean_trips(nest, index, depth);
    per_iteration *= trips;
    if (trips > 1 && !(part->piece->members[depth].flags & POLLYUFC_LOOP_UNROLLED))
      break;
  }
  return fmax(part->instances / per_iteration, 1);
}

/* In proportion to the instances in one iteration of the loop. */
static double iteration_volume(const struct sized_nest *nest, const struct loop *loop,
                               int64_t value) {
  double sum = 0;
  for (unsigned i = loop->parts.first; i < loop->parts.end; i++) {
    const struct part *part = &nest->parts[i];
    struct pollyufc_range slots[MAX_SLOTS];
    if (!part->is_present)
      continue;
    polytope_copy(part->piece, slots, part->sampled);
    long steps = 0;
    if (counter_fix(part, slots, loop->depth, value))
      sum += pollyufc_polytope_count(part->piece, slots, &steps);
  }
  return sum;
}

/* The work of iterations `first` to `first + count - 1`, from those at the middles of equal runs.
 */
static double run_volume(const struct sized_nest *nest, const struct loop *loop, int64_t low,
                         int64_t first, int64_t count, int64_t points) {
  points = min64(points, count);
  double sum = 0;
  for (int64_t i = 0; i < points; i++) {
    int64_t iteration = first + pick(((double)i + 0.5) / (double)points, count);
    sum += iteration_volume(nest, loop, low + iteration * loop->step);
  }
  return sum * (double)count / (double)points;
}

double pollyufc_loop_speedup(struct sized_nest *nest, const struct loop *parallel) {
  struct selection selection = select_parts(parallel->parts);
  unsigned count = parallel->depth > 0 && nest->part_count < 64 ? 3 : 1;
  int64_t threads = nest->execution->threads;
  double all = 0;
  double busiest = 0;
  for (unsigned i = 0; i < count; i++) {
    struct sample sample;
    pollyufc_sample_start(nest, &selection, &sample);
    if (!pollyufc_sample_descend(nest, &selection, (struct lattice_point){i, count},
                                 parallel->depth, &sample))
      continue;
    struct pollyufc_range range = pollyufc_sample_range(nest, &selection, &sample);
    int64_t trips = trip_count(parallel, range);
    if (trips == 0)
      continue;
    /* Some threads get one iteration more; the first always does. */
    int64_t run = ceil_div(trips, threads);
    int64_t short_run = max64(trips / threads, 1);
    double most = run_volume(nest, parallel, range.low, 0, run, 3);
    most = fmax(most, run_volume(nest, parallel, range.low, (trips - short_run) / 2, short_run, 3));
    most = fmax(most, run_volume(nest, parallel, range.low, trips - short_run, short_run, 3));
    all += sample.weight * run_volume(nest, parallel, range.low, 0, trips, BALANCE_POINTS);
    busiest += sample.weight * most;
  }
  double team = (double)team_size(nest, parallel);
  return busiest > 0 ? fmin(fmax(all / busiest, 1), team) : team;
}

/* The lines in each run of consecutive lines, or 0 if there are too many runs to follow. */
static double run_lines(const struct sized_nest *nest, const struct reference *reference,
                        const struct pollyufc_range *slots) {
  double bytes = (double)reference->bytes;
  double runs = 1;
  for (uint32_t left = (UINT64_C(1) << reference->address.count) - 1; left;) {
    const struct term *terms = reference->address.items;
    unsigned least = __builtin_ctz(left);
    for (uint32_t rest = left; rest; rest &= rest - 1)
      if (abs64(terms[__builtin_ctz(rest)].coefficient) < abs64(terms[least].coefficient))
        least = __builtin_ctz(rest);
    left &= ~(UINT32_C(1) << least);
    double step = (double)abs64(terms[least].coefficient);
    double count = (double)range_length(slots[terms[least].index]);
    if (step < bytes + (double)nest->line_bytes)
      bytes += step * (count - 1);
    else
      runs = fmin(runs * count, MAX_STREAMS + 1);
  }
  return runs > MAX_STREAMS ? 0 : bytes / (double)nest->line_bytes;
}

/* A prefetcher foresees all lines of a run but the first. The run that counts is the longest that
 * some inner loops make while they touch only a few. */
void pollyufc_part_find_streams(struct sized_nest *nest, unsigned index) {
  const struct part *part = &nest->parts[index];
  struct selection selection = select_parts((struct slice){index, index + 1});
  struct sample sample;
  pollyufc_sample_start(nest, &selection, &sample);
  for (unsigned i = part->references.first; i < part->references.end; i++)
    nest->references[i].strided_share = 1;
  do {
    for (unsigned i = part->references.first; i < part->references.end; i++) {
      struct reference *reference = &nest->references[i];
      double lines = run_lines(nest, reference, part->sampled);
      if (lines == 0)
        reference->strided_share = 1;
      else if (lines * reference->strided_share > 1)
        reference->strided_share = 1 / lines;
    }
  } while (sample.depth < part->piece->depth &&
           pollyufc_sample_descend(nest, &selection, (struct lattice_point){0, 1}, sample.depth + 1,
                                   &sample) &&
           part->is_present);
  for (unsigned i = part->references.first; i < part->references.end; i++)
    nest->references[i].strided_share *= 1 - nest->references[i].indirect_share;
}
