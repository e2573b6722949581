/* Samples one stratum. */
#include "model/traffic/stratum.h"

#include "model/traffic/image.h"

#include <math.h>

enum { SLABS = 8, WHOLE_REGION_SLABS = 32, PROBE_ATTEMPTS = 4 };

static const double negligible_share = 0.002;

static bool make_room(struct sized_nest *nest, struct footprint *footprint) {
  footprint->boxes = pollyufc_arena_take(&nest->arena, MAX_BOXES, sizeof *footprint->boxes);
  return footprint->boxes;
}

bool pollyufc_workspace_create(struct sized_nest *nest, struct workspace *workspace) {
  unsigned array_count = nest->summary->array_count;
  struct footprint *footprints = pollyufc_arena_take(&nest->arena, array_count, sizeof *footprints);
  workspace->window.footprints = footprints;
  workspace->scratch =
      pollyufc_arena_take(&nest->arena, (nest->depth + 2) * MAX_SLOTS, sizeof *workspace->scratch);
  bool ok = footprints && workspace->scratch && make_room(nest, &workspace->earlier) &&
            make_room(nest, &workspace->later) && make_room(nest, &workspace->carried) &&
            make_room(nest, &workspace->window.peers);
  for (unsigned i = 0; ok && i < array_count; i++)
    ok = make_room(nest, &footprints[i]);
  return ok;
}

/* One point of a stratum's lattice. */
struct visit {
  struct sized_nest *nest;
  struct workspace *workspace;
  struct stratum *stratum;
  struct lattice_point point;
  struct sample sample;
  struct pair pair;
  int64_t trips;
  const struct footprint *carried;
  double lines; /* Of `carried`. */
};

static bool is_first_touch(const struct stratum *stratum) {
  return stratum->carrier == CARRIER_NONE || stratum->carrier == CARRIER_REPETITION;
}

static bool choose_stretches(struct visit *visit) {
  struct sized_nest *nest = visit->nest;
  const struct stratum *stratum = visit->stratum;
  const struct selection *selection = &stratum->selection;
  struct pair *pair = &visit->pair;
  pollyufc_sample_start(nest, selection, &visit->sample);
  if (!pollyufc_sample_descend(nest, selection, visit->point, stratum->depth, &visit->sample))
    return false;
  pair->earlier = pair->later =
      (struct stretch){.parts = selection->later, .depth = stratum->depth};
  if (stratum->carrier == CARRIER_SEQUENCE)
    pair->earlier.parts = selection->earlier;
  if (stratum->carrier != CARRIER_LOOP)
    return true;
  const struct loop *loop = nest->parts[selection->later.first].loops[stratum->depth];
  struct pollyufc_range range = pollyufc_sample_range(nest, selection, &visit->sample);
  visit->trips = trip_count(loop, range);
  if (visit->trips < 2)
    return false;
  double coordinate = pollyufc_lattice_coordinate(visit->point, stratum->depth);
  int64_t before = range.low + loop->step * pick(coordinate, visit->trips - 1);
  visit->sample.weight *= (double)(visit->trips - 1);
  pair->earlier.is_in_loop = pair->later.is_in_loop = true;
  pair->earlier.range = (struct pollyufc_range){range.low, before};
  pair->later.range = (struct pollyufc_range){before + loop->step, before + loop->step};
  return true;
}

static void add_part(const struct visit *visit, const struct stretch *stretch, unsigned index,
                     struct footprint *footprint) {
  struct sized_nest *nest = visit->nest;
  const struct part *part = &nest->parts[index];
  struct image image = {.slots = visit->workspace->scratch,
                        .with_siblings = !visit->pair.writes_only};
  if (!pollyufc_stretch_select(nest, stretch, part, visit->workspace->scratch))
    return;
  for (unsigned i = part->references.first; i < part->references.end; i++) {
    image.reference = &nest->references[i];
    if (image.reference->array == visit->pair.array &&
        (image.with_siblings ? !image.reference->is_sibling : image.reference->is_write))
      pollyufc_image_add(image, footprint);
  }
}

/* The part `first` owns all that it touches, and each other one what none before it does. */
static void add_stretch(const struct visit *visit, const struct stretch *stretch, unsigned first,
                        struct footprint *footprint) {
  add_part(visit, stretch, first, footprint);
  for (unsigned i = stretch->parts.first; i < stretch->parts.end; i++)
    if (i != first)
      add_part(visit, stretch, i, footprint);
}

/* Adds a stretch to the earlier footprint, and intersects that with the later one. */
static void carry_from(const struct visit *visit, const struct stretch *stretch) {
  struct workspace *space = visit->workspace;
  add_stretch(visit, stretch, heaviest_part(visit->nest, stretch->parts), &space->earlier);
  pollyufc_footprint_intersect(&space->later, &space->earlier, &space->carried);
}

/* A staircase over all earlier iterations is dear, and blurs the edge that matters most: that of
 * the iteration just before. So this one is added alone, and the others only while the first
 * samples have not shown that they add nothing. */
static void carry_slanted(const struct visit *visit) {
  const struct footprint *carried = &visit->workspace->carried;
  struct stretch last = visit->pair.earlier;
  struct stretch older = last;
  last.range.low = last.range.high;
  older.range.high--;
  carry_from(visit, &last);
  double lines = carried->lines;
  if (lines == visit->workspace->later.lines ||
      (visit->point.count > 3 && visit->stratum->is_near && !visit->stratum->is_far))
    return;
  carry_from(visit, &older);
  visit->stratum->is_far |= carried->lines > lines * (1 + negligible_share);
  visit->stratum->is_near |= lines > 0;
}

static void find_carried(struct visit *visit) {
  const struct stratum *stratum = visit->stratum;
  const struct pair *pair = &visit->pair;
  struct workspace *space = visit->workspace;
  bool is_whole = is_first_touch(stratum);
  unsigned slabs = is_whole ? WHOLE_REGION_SLABS : SLABS;
  pollyufc_footprint_reset(&space->later, visit->nest, stratum->array, stratum->alignment, slabs);
  add_stretch(visit, &pair->later, pair->later.parts.first, &space->later);
  visit->carried = &space->later;
  if (!is_whole && space->later.count > 0) {
    pollyufc_footprint_reset(&space->earlier, visit->nest, stratum->array, stratum->alignment,
                             slabs);
    if (stratum->may_slant && pair->earlier.is_in_loop && range_length(pair->earlier.range) > 1)
      carry_slanted(visit);
    else
      carry_from(visit, &pair->earlier);
    visit->carried = &space->carried;
  }
  visit->lines = visit->carried->lines;
}

static void count_pairs(const struct visit *visit) {
  struct stratum *stratum = visit->stratum;
  double all = visit->sample.weight * visit->lines;
  if (is_first_touch(stratum) && stratum->counts_misses)
    visit->nest->array_lines[stratum->array] = all;
  stratum->pairs.sum += all;
  stratum->pairs.squares += all * all;
  for (unsigned i = 0; i < visit->carried->count; i++) {
    const struct box *box = &visit->carried->boxes[i];
    double pairs = visit->sample.weight * box_lines(visit->carried, box);
    stratum->pairs_by_part[box->owner->part - stratum->selection.later.first] +=
        pairs * box->owner->presence;
    stratum->strided_pairs += pairs * box->owner->strided_share;
    stratum->indirect_pairs += pairs * box->owner->indirect_share;
  }
}

/* A coordinate for choices within the sampled iteration. A small shift keeps it off the diagonals,
 * where nests have their special cases. Each attempt adds the golden ratio. */
static double inner_coordinate(const struct visit *visit, unsigned axis, unsigned attempt) {
  unsigned first_axis = visit->stratum->depth + (visit->stratum->carrier == CARRIER_LOOP);
  double shifted = pollyufc_lattice_coordinate(visit->point, first_axis + axis) +
                   0.618034 * attempt + 0.02 * (axis + 1);
  return shifted - (unsigned)shifted;
}

/* A line of the carried footprint, and the box around it. The last attempt takes the middle of a
 * box, which even the staircase of a diagonal has on the true image. */
static int64_t choose_line(const struct visit *visit, unsigned attempt, struct footprint *around) {
  const struct footprint *carried = visit->carried;
  struct box *box = carried->boxes;
  double rest = inner_coordinate(visit, 0, attempt) * visit->lines;
  for (; box < carried->boxes + carried->count - 1 && rest >= box_lines(carried, box); box++)
    rest -= box_lines(carried, box);
  *around = (struct footprint){.granule = carried->granule, .count = 1, .boxes = box};
  int64_t line = 0;
  for (unsigned axis = carried->shape->rank, used = 0; axis-- > 0;) {
    int64_t length = range_length(box->axes[axis]);
    double coordinate = attempt == PROBE_ATTEMPTS - 1 ? 0.5
                        : used == 0                   ? fmin(rest / box_lines(carried, box), 1)
                                                      : inner_coordinate(visit, used, attempt);
    used += length > 1;
    line += (box->axes[axis].low + pick(coordinate, length)) * axis_bytes(carried, axis);
  }
  return line;
}

static void record(struct level_sums *totals, const struct outcome *outcome, double pairs) {
  double misses = outcome_misses(outcome);
  totals->sum.compulsory += pairs * outcome->compulsory;
  totals->sum.capacity += pairs * outcome->capacity;
  totals->sum.conflict += pairs * outcome->conflict;
  totals->squares += pairs * misses * misses;
  totals->closeness =
      fmax(totals->closeness, outcome->fill < 1 ? outcome->fill : 1 / outcome->fill);
}

/* A line of a staircase need not lie in the true image; such a probe is tried elsewhere. */
static void probe(struct visit *visit) {
  struct sized_nest *nest = visit->nest;
  struct stratum *stratum = visit->stratum;
  unsigned attempt = 0;
  struct footprint around;
  do {
    if (attempt == PROBE_ATTEMPTS)
      return;
    visit->pair.line = choose_line(visit, attempt++, &around);
  } while (!pollyufc_pair_find(nest, &visit->pair, visit->workspace->scratch));
  pollyufc_sample_complete(nest, &stratum->selection, &visit->sample);
  pollyufc_window_fill(nest, &visit->pair, &around, &visit->workspace->window);
  unsigned loop_count = stratum->depth + (stratum->carrier == CARRIER_LOOP);
  const struct part *part = &nest->parts[stratum->selection.later.first];
  const struct loop *parallel = loop_count > 0 ? part->loops[loop_count - 1]->parallel : NULL;
  struct outcome outcomes[POLLYUFC_MAX_LEVELS];
  pollyufc_pair_judge(nest, &visit->pair, &visit->workspace->window, parallel, visit->trips,
                      inner_coordinate(visit, MAX_AXES, 0), outcomes);
  double pairs = visit->sample.weight * visit->lines;
  stratum->probes.sum += pairs;
  for (unsigned level = 0; level < nest->hierarchy->level_count; level++)
    record(&stratum->levels[level], &outcomes[level], pairs);
}

void pollyufc_stratum_refine(struct sized_nest *nest, struct workspace *workspace,
                             struct stratum *stratum, bool probes) {
  struct lattice_sums *totals = probes ? &stratum->probes : &stratum->pairs;
  unsigned count = totals->points ? 3 * totals->points : 1;
  bool counts_pairs = count > stratum->pairs.points;
  struct visit visit = {
      .nest = nest,
      .workspace = workspace,
      .stratum = stratum,
      .pair = {.array = stratum->array, .writes_only = stratum->selection.writes_only}};
  for (unsigned index = 0; index < count; index++) {
    if (count > 1 && index % 3 == 0)
      continue;
    long effort = nest->effort;
    nest->effort += 4;
    visit.point = (struct lattice_point){index, count};
    visit.lines = 0;
    if (choose_stretches(&visit))
      find_carried(&visit);
    if (counts_pairs && visit.lines > 0)
      count_pairs(&visit);
    if (counts_pairs)
      stratum->pairs.effort += nest->effort - effort;
    if (probes && visit.lines > 0)
      probe(&visit);
    if (probes)
      stratum->probes.effort += nest->effort - effort;
  }
  totals->points = count;
  if (counts_pairs)
    stratum->pairs.points = count;
}
