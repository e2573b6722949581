#include "tuning/sweeps.h"

#include "tuning/baseline.h"

#include <math.h>

enum {
  /* Of an innermost loop. */
  MIN_STRIP = 64,
  /* Each block reads its neighbours' edges again, and starts the prefetchers anew in each plane. */
  MIN_BLOCK_ROWS = 64,
  /* With more, Polly does not tell LLVM that they lie apart. */
  MAX_SCOPED_ARRAYS = 10,
};

static pollyufc_stmt_set deeper_than(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                                     unsigned depth) {
  pollyufc_stmt_set found = 0;
  for (; set; set = pollyufc_stmts_rest(set))
    if (scop->stmts[pollyufc_stmts_first(set)].depth > depth)
      found |= set & -set;
  return found;
}

/* The statements of the nest that lie in no sweep and wait for one, such as the end of a sum. */
static pollyufc_stmt_set find_late(const struct pollyufc_band *band, pollyufc_stmt_set nest) {
  pollyufc_stmt_set waiting = band->set;
  for (unsigned e = 0; e < band->scop->edge_count; e++) {
    const struct pollyufc_edge *edge = &band->scop->edges[e];
    if (pollyufc_edge_within(edge, nest, band->level) && pollyufc_stmts_has(waiting, edge->source))
      waiting |= pollyufc_stmts_of(edge->target);
  }
  return waiting & ~band->set;
}

static bool waits_for(const struct pollyufc_band *band, pollyufc_stmt_set others) {
  for (unsigned e = 0; e < band->scop->edge_count; e++) {
    const struct pollyufc_edge *edge = &band->scop->edges[e];
    if (edge->pairs[band->level] && pollyufc_stmts_has(others, edge->source) &&
        pollyufc_stmts_has(band->set, edge->target))
      return true;
  }
  return false;
}

static bool is_independent(const struct pollyufc_scop *scop, pollyufc_stmt_set body) {
  return !pollyufc_stmts_is_carried(scop, body, pollyufc_stmts_dominant(scop, body)->depth - 1);
}

/* Whether LLVM will know as much of the innermost loops as it may have known of the source's. */
static bool stay_vectorised(const struct pollyufc_scop *scop, pollyufc_stmt_set set) {
  if (scop->input->nest->array_count <= MAX_SCOPED_ARRAYS)
    return true;
  for (pollyufc_stmt_set rest = set; rest; rest = pollyufc_stmts_rest(rest)) {
    unsigned s = pollyufc_stmts_first(rest), depth = scop->stmts[s].depth;
    pollyufc_stmt_set body = pollyufc_stmts_in_loop(scop, set, s, depth - 1);
    if (!deeper_than(scop, body, depth) && !is_independent(scop, body))
      return false;
  }
  return true;
}

/* Which row or plane a reference is at, counted from the band's first member. */
static double slice_of(const struct pollyufc_band *band, unsigned statement,
                       const struct pollyufc_reference *reference) {
  return round(reference->offset / reference->steps[band->level]) -
         band->shifts[statement][band->level];
}

static bool opens_slice(const struct pollyufc_band *band, unsigned statement,
                        const struct pollyufc_reference *reference) {
  for (pollyufc_stmt_set rest = band->set;; rest = pollyufc_stmts_rest(rest)) {
    unsigned s = pollyufc_stmts_first(rest);
    const struct pollyufc_stmt *stmt = &band->scop->stmts[s];
    for (unsigned o = 0; o < stmt->source->access_count; o++)
      if (pollyufc_reference_is_parallel(&stmt->references[o], reference) &&
          slice_of(band, s, &stmt->references[o]) == slice_of(band, statement, reference))
        return &stmt->references[o] == reference;
  }
}

/* What one value of a member adds to the rows or planes that are in use at a time. */
static double bytes_in_use(const struct pollyufc_band *band, unsigned member) {
  double bytes = 1;
  for (pollyufc_stmt_set rest = band->set; rest; rest = pollyufc_stmts_rest(rest)) {
    const struct pollyufc_stmt *stmt = &band->scop->stmts[pollyufc_stmts_first(rest)];
    for (unsigned o = 0; o < stmt->source->access_count; o++)
      if (stmt->references[o].steps[band->level] != 0 &&
          opens_slice(band, pollyufc_stmts_first(rest), &stmt->references[o]))
        bytes += fabs(stmt->references[o].steps[member]);
  }
  return bytes;
}

/* A strip fills half of L1, or is a single row. */
static unsigned strip_size(const struct pollyufc_band *band) {
  double budget = (double)band->scop->input->machine->hierarchy.levels[0].bytes / 2;
  double size = exp2(floor(log2(budget / bytes_in_use(band, band->level))));
  return fmax(size, band->dominant->depth == band->level + 1 ? MIN_STRIP : 1);
}

/* A block fills half of one core's share of the last cache. Its rows stay whole: to cut them costs
 * more in the prefetchers than a nearer cache gains. */
static unsigned block_rows(const struct pollyufc_band *band) {
  const struct pollyufc_hierarchy *caches = &band->scop->input->machine->hierarchy;
  const struct pollyufc_cache *last = &caches->levels[caches->level_count - 1];
  double budget = (double)last->bytes / last->cores / 2;
  return fmax(budget / bytes_in_use(band, band->level + 1), MIN_BLOCK_ROWS);
}

static bool plan_blocks(const struct pollyufc_scop *scop, struct pollyufc_candidate *candidate,
                        pollyufc_stmt_set sweeps, unsigned level) {
  if (deeper_than(scop, sweeps, level + 1) != sweeps || !deeper_than(scop, sweeps, level + 2))
    return false;
  const struct pollyufc_band *band = pollyufc_band_align(scop, sweeps, level, level + 2);
  if (!band || band->dominant->extents[level + 1] < 2.0 * block_rows(band))
    return false;
  candidate->outer_band = band;
  pollyufc_loops_add(&candidate->outer_loops, level + 1, block_rows(band));
  return true;
}

bool pollyufc_sweeps_plan(const struct pollyufc_scop *scop, struct pollyufc_candidate *candidate) {
  const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(scop, candidate->nest);
  unsigned level = pollyufc_stmt_is_repeated(dominant);
  pollyufc_stmt_set sweeps = deeper_than(scop, candidate->nest, level);
  if (!sweeps || dominant->window || scop->input->target.threads > 1)
    return false;
  bool fuses = pollyufc_stmts_in_loop(scop, sweeps, pollyufc_stmts_first(sweeps), level) != sweeps;
  if (fuses != (candidate->strategy == POLLYUFC_STRATEGY_FUSED))
    return false;
  if (!plan_blocks(scop, candidate, sweeps, level) && fuses)
    candidate->outer_band = pollyufc_band_align(scop, sweeps, level, level + 1);
  const struct pollyufc_band *band = candidate->outer_band;
  if (!band)
    return false;
  pollyufc_loops_add(&candidate->outer_loops, level, fuses ? strip_size(band) : 1);
  return !waits_for(band, find_late(band, candidate->nest)) && stay_vectorised(scop, sweeps);
}

/* What becomes of the source's loops within the new ones. */
struct inner_loops {
  const struct pollyufc_scop *scop;
  const struct pollyufc_tuning_options *options;
  int first_kept; /* Those further out have become new loops. */
};

static __isl_give isl_schedule_node *adapt_loop(__isl_take isl_schedule_node *node, void *user) {
  const struct inner_loops *inner = user;
  if (isl_schedule_node_get_type(node) != isl_schedule_node_band)
    return node;
  int depth = isl_schedule_node_get_schedule_depth(node);
  if (depth < inner->first_kept)
    return isl_schedule_node_delete(node);
  pollyufc_stmt_set body = pollyufc_stmts_at(inner->scop, node);
  if (!inner->options || !inner->options->hooks.mark_loop || !body ||
      deeper_than(inner->scop, body, depth + 1))
    return node;
  const struct pollyufc_tuning_hooks *hooks = &inner->options->hooks;
  struct pollyufc_loop_facts facts = {.independent = is_independent(inner->scop, body)};
  return isl_schedule_node_insert_mark(node, hooks->mark_loop(hooks->user, &facts));
}

static __isl_give isl_schedule *source_order(pollyufc_stmt_set set, struct inner_loops inner) {
  isl_schedule *source =
      pollyufc_baseline_restrict(inner.scop, inner.scop->input->nest->schedule, set);
  return isl_schedule_map_schedule_node_bottom_up(source, adapt_loop, &inner);
}

/* The second sweep lags by a row: { A[0, i, j] -> [i]; B[0, i, j] -> [i + 1] }. */
static __isl_give isl_schedule *enclose(__isl_take isl_schedule *inside,
                                        const struct pollyufc_band *band, pollyufc_stmt_set set,
                                        struct pollyufc_loop loop) {
  isl_union_pw_aff *partial = isl_union_pw_aff_empty_ctx(band->scop->ctx);
  for (; set; set = pollyufc_stmts_rest(set)) {
    isl_aff *member = pollyufc_band_member(band, pollyufc_stmts_first(set), loop.member);
    member = isl_aff_floor(isl_aff_scale_down_ui(member, loop.size));
    partial = isl_union_pw_aff_add_pw_aff(partial, isl_pw_aff_from_aff(member));
  }
  inside = isl_schedule_insert_partial_schedule(inside,
                                                isl_multi_union_pw_aff_from_union_pw_aff(partial));
  isl_schedule_node *node = isl_schedule_node_child(isl_schedule_get_root(inside), 0);
  isl_schedule_free(inside);
  node = isl_schedule_node_band_member_set_ast_loop_type(node, 0, isl_ast_loop_atomic);
  isl_schedule *enclosed = isl_schedule_node_get_schedule(node);
  isl_schedule_node_free(node);
  return enclosed;
}

__isl_give isl_schedule *pollyufc_sweeps_build(const struct pollyufc_scop *scop,
                                               const struct pollyufc_candidate *candidate,
                                               const struct pollyufc_tuning_options *options) {
  const struct pollyufc_band *band = candidate->outer_band;
  const struct pollyufc_loops *loops = &candidate->outer_loops;
  struct inner_loops inner = {scop, options,
                              (int)band->level + (loops->loops[loops->count - 1].size == 1)};
  isl_schedule *schedule = source_order(band->set, inner);
  for (unsigned p = loops->count; p-- > 0;)
    schedule = enclose(schedule, band, band->set, loops->loops[p]);
  pollyufc_stmt_set late = find_late(band, candidate->nest);
  pollyufc_stmt_set early = candidate->nest & ~band->set & ~late;
  if (early)
    schedule = isl_schedule_sequence(source_order(early, inner), schedule);
  if (late)
    schedule = isl_schedule_sequence(schedule, source_order(late, inner));
  return band->level > 0 ? enclose(schedule, band, candidate->nest, (struct pollyufc_loop){0, 1})
                         : schedule;
}
