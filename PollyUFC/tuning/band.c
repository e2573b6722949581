#include "tuning/band.h"

#include "tuning/sizes.h"
#include "tuning/split.h"

#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/val.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_SHIFT = 16,
  MAX_SKEW = 4,
  MAX_SEARCHED_STATEMENTS = 16,
  MAX_TRIALS = 256, /* Placements of one statement in one member, over the whole search. */
};

static __isl_give isl_aff *zero_on(const struct pollyufc_stmt *stmt) {
  return isl_aff_zero_on_domain(isl_local_space_from_space(isl_set_get_space(stmt->domain)));
}

__isl_give isl_aff *pollyufc_band_member(const struct pollyufc_band *band, unsigned statement,
                                         unsigned member) {
  const struct pollyufc_stmt *stmt = &band->scop->stmts[statement];
  int coordinate = member < band->level ? (int)member : band->permutation[statement][member];
  isl_aff *value = coordinate < 0 ? zero_on(stmt) : pollyufc_stmt_coordinate(stmt, coordinate);
  for (unsigned q = band->level; q < member; q++) {
    if (!band->skews[member][q])
      continue;
    isl_aff *earlier = pollyufc_band_member(band, statement, q);
    earlier =
        isl_aff_scale_val(earlier, isl_val_int_from_si(band->scop->ctx, band->skews[member][q]));
    value = isl_aff_add(value, earlier);
  }
  return isl_aff_add_constant_si(value, band->shifts[statement][member]);
}

__isl_give isl_multi_aff *pollyufc_band_members(const struct pollyufc_band *band,
                                                unsigned statement) {
  isl_space *space = isl_set_get_space(band->scop->stmts[statement].domain);
  isl_multi_aff *members = isl_multi_aff_zero(isl_space_add_unnamed_tuple_ui(space, band->depth));
  for (unsigned r = 0; r < band->depth; r++)
    members = isl_multi_aff_set_at(members, r, pollyufc_band_member(band, statement, r));
  return members;
}

void pollyufc_band_step(const struct pollyufc_band *band, unsigned member, int step[MAX_DEPTH]) {
  for (unsigned d = 0; d < MAX_DEPTH; d++)
    step[d] = d == member ? 1 : -band->skews[d][member];
}

/* The search for one member after another. */
struct band_search {
  const struct pollyufc_scop *scop;
  struct pollyufc_band *band;
  unsigned member;
  unsigned trials;
  double *gaps; /* For each edge between placed statements, its lowest distance before shifts. */
};

static double lowest_distance(const struct band_search *search, const struct pollyufc_edge *edge) {
  isl_map *pairs = edge->pairs[search->band->level];
  isl_aff *from = pollyufc_band_member(search->band, edge->source, search->member);
  isl_aff *to = pollyufc_band_member(search->band, edge->target, search->member);
  from = isl_aff_pullback_multi_aff(from, isl_multi_aff_domain_map(isl_map_get_space(pairs)));
  to = isl_aff_pullback_multi_aff(to, isl_multi_aff_range_map(isl_map_get_space(pairs)));
  isl_aff *distance = isl_aff_sub(to, from);
  isl_set *wrapped = isl_map_wrap(isl_map_copy(pairs));
  double lowest = pollyufc_val_to_double(isl_set_min_val(wrapped, distance));
  isl_set_free(wrapped);
  isl_aff_free(distance);
  return lowest;
}

/* The least shifts that close all gaps between placed statements: longest paths, by relaxation. */
static bool find_shifts(const struct band_search *search, pollyufc_stmt_set placed,
                        int shifts[MAX_STATEMENTS]) {
  const struct pollyufc_scop *scop = search->scop;
  memset(shifts, 0, MAX_STATEMENTS * sizeof *shifts);
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned e = 0; e < scop->edge_count; e++) {
      const struct pollyufc_edge *edge = &scop->edges[e];
      if (!pollyufc_edge_within(edge, placed, search->band->level))
        continue;
      double needed = shifts[edge->source] - search->gaps[e];
      if (!(needed <= MAX_SHIFT))
        return false;
      changed |= needed > shifts[edge->target];
      shifts[edge->target] = fmax(needed, shifts[edge->target]);
    }
  }
  return true;
}

/* Measures the gaps between `statement` and the placed ones, itself among them. */
static bool measure_gaps(struct band_search *search, pollyufc_stmt_set placed, unsigned statement) {
  for (unsigned e = 0; e < search->scop->edge_count; e++) {
    const struct pollyufc_edge *edge = &search->scop->edges[e];
    if (!pollyufc_edge_within(edge, placed, search->band->level) ||
        (edge->source != statement && edge->target != statement))
      continue;
    search->gaps[e] = lowest_distance(search, edge);
    if (!(search->gaps[e] >= (edge->source == edge->target ? 0 : -MAX_SHIFT)))
      return false;
  }
  return true;
}

/* Lists what a statement may have in this member: its next coordinate, then, if there are members
 * to spare, one that it has used, or nothing. */
static unsigned list_coordinates(const struct band_search *search, unsigned statement,
                                 int choices[MAX_DEPTH + 1]) {
  const struct pollyufc_band *band = search->band;
  int depth = search->scop->stmts[statement].depth, next = band->level;
  for (unsigned r = band->level; r < search->member; r++)
    next = fmax(next, band->permutation[statement][r] + 1);
  unsigned count = 0;
  if (next < depth)
    choices[count++] = next;
  if (depth - next >= (int)(band->depth - search->member))
    return count;
  for (int used = next - 1; used >= (int)band->level; used--)
    choices[count++] = used;
  choices[count++] = -1;
  return count;
}

/* Places the remaining statements in the current member, deepest first, with backtracking. */
static bool place(struct band_search *search, pollyufc_stmt_set placed) {
  const struct pollyufc_scop *scop = search->scop;
  struct pollyufc_band *band = search->band;
  int shifts[MAX_STATEMENTS], choices[MAX_DEPTH + 1];
  if (!find_shifts(search, placed, shifts))
    return false;
  if (placed == band->set) {
    for (unsigned s = 0; s < scop->stmt_count; s++)
      band->shifts[s][search->member] = shifts[s];
    return true;
  }
  unsigned statement = pollyufc_stmts_dominant(scop, band->set & ~placed) - scop->stmts;
  placed |= pollyufc_stmts_of(statement);
  unsigned count = list_coordinates(search, statement, choices);
  for (unsigned p = 0; p < count && ++search->trials < MAX_TRIALS; p++) {
    band->permutation[statement][search->member] = choices[p];
    if (measure_gaps(search, placed, statement) && place(search, placed))
      return true;
  }
  return false;
}

/* Tries each way to skew the current member by members from `first` on with factors that sum to
 * `total`.
 */
static bool place_skewed(struct band_search *search, unsigned first, int total) {
  if (first == search->member)
    return total == 0 && place(search, 0);
  for (int factor = total; factor >= 0; factor--) {
    search->band->skews[search->member][first] = factor;
    if (place_skewed(search, first + 1, total - factor))
      return true;
  }
  return false;
}

static bool place_members(struct pollyufc_band *band, int max_skew) {
  struct band_search search = {band->scop, band,
                               .gaps = calloc(band->scop->edge_count + 1, sizeof(double))};
  bool found = search.gaps && __builtin_popcountll(band->set) <= MAX_SEARCHED_STATEMENTS;
  for (search.member = band->level; found && search.member < band->depth; search.member++) {
    int total = 0;
    while (total <= max_skew && !place_skewed(&search, band->level, total))
      total++;
    found = total <= max_skew;
    band->is_skewed |= total > 0;
  }
  free(search.gaps);
  return found;
}

/* A bound that is not known, after an error, counts as the worse sign. */
static int sign_or(double value, int unknown) {
  return isnan(value) ? unknown : (value > 0) - (value < 0);
}

static void add_distances(struct pollyufc_band *band, const struct pollyufc_edge *edge) {
  isl_map *from = pollyufc_band_map(band, edge->source);
  isl_map *to = pollyufc_band_map(band, edge->target);
  isl_map *pairs = isl_map_apply_domain(isl_map_copy(edge->pairs[band->level]), from);
  isl_set *deltas = isl_map_deltas(isl_map_apply_range(pairs, to));
  deltas = isl_set_remove_divs(isl_set_project_out_all_params(deltas));
  for (unsigned carrier = band->level; carrier < band->depth; carrier++) {
    isl_set *carried = isl_set_lower_bound_si(isl_set_copy(deltas), isl_dim_set, carrier, 1);
    if (isl_set_is_empty(carried) != isl_bool_true) {
      struct pollyufc_distance *distance = &band->distances[band->distance_count++];
      *distance = (struct pollyufc_distance){.source = edge->source, .target = edge->target};
      distance->lowest[carrier] = distance->highest[carrier] = 1;
      for (unsigned r = carrier + 1; r < band->depth; r++) {
        distance->lowest[r] = sign_or(pollyufc_set_lowest(carried, r), -1);
        distance->highest[r] = sign_or(pollyufc_set_highest(carried, r), 1);
      }
    }
    isl_set_free(carried);
    deltas = isl_set_fix_si(deltas, isl_dim_set, carrier, 0);
  }
  isl_set_free(deltas);
}

/* Whether the statements that meet at one point of the band can run there in source order. */
static bool keeps_source_order(const struct pollyufc_band *band, const struct pollyufc_edge *edge) {
  if (edge->source < edge->target)
    return true;
  isl_map *from = pollyufc_band_map(band, edge->source);
  isl_map *to = pollyufc_band_map(band, edge->target);
  isl_map *meeting = isl_map_apply_range(from, isl_map_reverse(to));
  isl_bool apart = isl_map_is_disjoint(meeting, edge->pairs[band->level]);
  isl_map_free(meeting);
  return apart == isl_bool_true;
}

static bool is_splittable(const struct pollyufc_band *band) {
  struct pollyufc_loops loops = {0};
  for (unsigned member = band->level; member < band->depth; member++)
    pollyufc_loops_add(&loops, member, 1);
  if (!pollyufc_band_carries(band, &loops, loops.count - 1, band->set))
    return false;
  isl_union_set_list *parts = pollyufc_split_index_set(band->scop, band->set);
  bool found = parts;
  isl_union_set_list_free(parts);
  return found;
}

/* The source's loops, with room for the distances of this many edges. */
static struct pollyufc_band *make_band(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                                       unsigned level, unsigned edges) {
  struct pollyufc_band *band = pollyufc_arena_take(
      scop->arena, 1, sizeof *band + edges * MAX_DEPTH * sizeof *band->distances);
  if (!band)
    return NULL;
  band->scop = scop;
  band->dominant = pollyufc_stmts_dominant(scop, set);
  band->set = set;
  band->level = level;
  band->depth = band->dominant->depth;
  for (unsigned s = 0; s < scop->stmt_count; s++)
    for (unsigned r = 0; r < band->depth; r++)
      band->permutation[s][r] = r;
  return band;
}

/* Makes one loop lag behind the earlier ones as far as it has to. */
static bool align_loop(const struct band_search *search, pollyufc_stmt_set loop) {
  struct pollyufc_band *band = search->band;
  double shift = 0;
  for (unsigned e = 0; e < search->scop->edge_count; e++) {
    const struct pollyufc_edge *edge = &search->scop->edges[e];
    if (!pollyufc_edge_within(edge, band->set, band->level) ||
        !pollyufc_stmts_has(loop, edge->target))
      continue;
    double needed = -lowest_distance(search, edge);
    if (!(needed <= (pollyufc_stmts_has(loop, edge->source) ? 0 : MAX_SHIFT)))
      return false;
    shift = fmax(shift, needed);
  }
  for (; loop; loop = pollyufc_stmts_rest(loop))
    band->shifts[pollyufc_stmts_first(loop)][search->member] = (int)shift;
  return true;
}

struct pollyufc_band *pollyufc_band_align(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                                          unsigned level, unsigned depth) {
  struct band_search search = {.scop = scop, .band = make_band(scop, set, level, 0)};
  if (!search.band)
    return NULL;
  search.band->depth = depth;
  for (search.member = level; search.member < depth; search.member++)
    for (pollyufc_stmt_set rest = set, loop; rest; rest &= ~loop) {
      loop = pollyufc_stmts_in_loop(scop, rest, pollyufc_stmts_first(rest), level);
      if (!align_loop(&search, loop))
        return NULL;
    }
  return search.band;
}

struct pollyufc_band *pollyufc_band_find(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                                         unsigned level, enum pollyufc_band_kind kind) {
  unsigned edges = 0;
  for (unsigned e = 0; e < scop->edge_count; e++)
    edges += pollyufc_edge_within(&scop->edges[e], set, level) != NULL;
  struct pollyufc_band *band = make_band(scop, set, level, edges);
  if (!band)
    return NULL;
  bool skews = kind >= POLLYUFC_BAND_SKEWED;
  bool found = kind == POLLYUFC_BAND_SOURCE ||
               (place_members(band, skews ? MAX_SKEW : 0) && band->is_skewed == skews);
  band->skews[band->depth - 1][level] += kind == POLLYUFC_BAND_WAVEFRONT;
  for (unsigned e = 0; found && e < scop->edge_count; e++) {
    if (!pollyufc_edge_within(&scop->edges[e], set, level))
      continue;
    add_distances(band, &scop->edges[e]);
    found = kind != POLLYUFC_BAND_SHIFTED || keeps_source_order(band, &scop->edges[e]);
  }
  band->is_splittable = kind == POLLYUFC_BAND_SOURCE && is_splittable(band);
  return found ? band : NULL;
}

/* The position of the first loop that is sure to separate the two ends of these dependences, or
 * of the first that may run them backwards. A loop over blocks separates nothing for sure. */
static unsigned deciding_loop(const struct pollyufc_distance *distance,
                              const struct pollyufc_loops *loops) {
  unsigned position = 0;
  for (; position < loops->count; position++) {
    int lowest = distance->lowest[loops->loops[position].member];
    if (lowest < 0 || (lowest > 0 && loops->loops[position].size == 1))
      break;
  }
  return position;
}

bool pollyufc_band_permits(const struct pollyufc_band *band, const struct pollyufc_loops *loops) {
  for (unsigned d = 0; d < band->distance_count; d++) {
    unsigned position = deciding_loop(&band->distances[d], loops);
    if (position < loops->count && band->distances[d].lowest[loops->loops[position].member] < 0)
      return false;
  }
  return true;
}

bool pollyufc_band_carries(const struct pollyufc_band *band, const struct pollyufc_loops *loops,
                           unsigned position, pollyufc_stmt_set among) {
  for (unsigned d = 0; d < band->distance_count; d++) {
    const struct pollyufc_distance *distance = &band->distances[d];
    if (pollyufc_stmts_has(among, distance->source) &&
        pollyufc_stmts_has(among, distance->target) && deciding_loop(distance, loops) >= position &&
        distance->highest[loops->loops[position].member] > 0)
      return true;
  }
  return false;
}
