#include "model/traffic/sample.h"

/* The axes' generators are its powers, so any neighbouring axes are equally good. Of all numbers,
 * it gives the least P2 errors in 2 to 5 dimensions, over the lattices of 9 to 729 points. */
enum { KOROBOV_FACTOR = 196 };

static const double saturated = 1e60;

/* The lattice is shifted by a quarter and folded in the middle. Each axis keeps its points, and
 * sums over several converge as if they were periodic. */
double pollyufc_lattice_coordinate(struct lattice_point point, unsigned axis) {
  unsigned place = point.index * (MAX_LATTICE_POINTS / point.count);
  for (; axis > 0; axis--)
    place = place * KOROBOV_FACTOR % MAX_LATTICE_POINTS;
  unsigned quarters = (4 * place + MAX_LATTICE_POINTS) % (4 * MAX_LATTICE_POINTS);
  return (double)min64(quarters, 4 * MAX_LATTICE_POINTS - quarters) / (2 * MAX_LATTICE_POINTS);
}

static bool is_selected(const struct selection *selection, const struct part *part) {
  return !selection->arrays ||
         (selection->arrays & (selection->writes_only ? part->written_arrays : part->arrays));
}

void pollyufc_sample_start(struct sized_nest *nest, const struct selection *selection,
                           struct sample *sample) {
  sample->depth = 0;
  sample->weight = 1;
  for (unsigned i = selection->earlier.first; i < selection->later.end; i++) {
    struct part *part = &nest->parts[i];
    part->is_present = is_selected(selection, part);
    if (part->is_present)
      polytope_copy(part->piece, part->sampled, part->whole);
    nest->effort++;
  }
}

static struct pollyufc_range span_range(const struct sized_nest *nest, struct slice parts,
                                        unsigned depth) {
  struct pollyufc_range range = {2 * FAR, -2 * FAR};
  for (unsigned i = parts.first; i < parts.end; i++) {
    const struct part *part = &nest->parts[i];
    if (part->is_present)
      range = range_hull(range, counter_range(part, part->sampled, depth));
  }
  return range;
}

struct pollyufc_range pollyufc_sample_range(const struct sized_nest *nest,
                                            const struct selection *selection,
                                            const struct sample *sample) {
  struct pollyufc_range range = span_range(nest, selection->later, sample->depth);
  if (selection->earlier.first == selection->earlier.end)
    return range;
  return range_meet(range, span_range(nest, selection->earlier, sample->depth));
}

static void fix_part(struct sized_nest *nest, struct part *part, unsigned depth, int64_t value) {
  if (!part->is_present)
    return;
  part->is_present = counter_fix(part, part->sampled, depth, value);
  nest->effort += 1 + part->piece->sum_count / 2;
}

bool pollyufc_sample_descend(struct sized_nest *nest, const struct selection *selection,
                             struct lattice_point point, unsigned depth, struct sample *sample) {
  for (; sample->depth < depth; sample->depth++) {
    const struct loop *loop = nest->parts[selection->later.first].loops[sample->depth];
    struct pollyufc_range range = pollyufc_sample_range(nest, selection, sample);
    int64_t trips = trip_count(loop, range);
    if (trips == 0)
      return false;
    int64_t value =
        range.low + loop->step * pick(pollyufc_lattice_coordinate(point, sample->depth), trips);
    sample->counters[sample->depth] = value;
    if (sample->weight < saturated)
      sample->weight *= (double)trips;
    for (unsigned i = selection->earlier.first; i < selection->later.end; i++)
      fix_part(nest, &nest->parts[i], sample->depth, value);
    nest->effort++;
  }
  return true;
}

void pollyufc_sample_complete(struct sized_nest *nest, const struct selection *selection,
                              const struct sample *sample) {
  for (unsigned i = selection->earlier.first; i < selection->later.end; i++) {
    struct part *part = &nest->parts[i];
    if (is_selected(selection, part) || !part->arrays)
      continue;
    part->is_present = true;
    polytope_copy(part->piece, part->sampled, part->whole);
    for (unsigned depth = 0; depth < sample->depth; depth++)
      fix_part(nest, part, depth, sample->counters[depth]);
  }
}
