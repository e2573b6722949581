#include "tuning/distribution.h"

#include "tuning/micro_kernel.h"

#include <math.h>
#include <string.h>

/* Statements of one loop body stay together unless that costs this much more. */
static const double FUSION_TOLERANCE = 1.1;
/* A smaller kernel within a shared loop has to be this much better, as it cannot be tiled as well.
 */
static const double PEELING_GAIN = 0.85;

struct pollyufc_known_band {
  pollyufc_stmt_set set;
  unsigned level;
  enum pollyufc_band_kind kind;
  const struct pollyufc_band *band;
  struct pollyufc_known_band *older;
};

static bool has_failed(const struct pollyufc_distributor *distributor) {
  return isl_ctx_last_error(distributor->scop->ctx) != isl_error_none;
}

const struct pollyufc_band *pollyufc_distributor_band(struct pollyufc_distributor *distributor,
                                                      pollyufc_stmt_set set, unsigned level,
                                                      enum pollyufc_band_kind kind) {
  struct pollyufc_known_band *known = distributor->bands;
  for (; known; known = known->older)
    if (known->set == set && known->level == level && known->kind == kind)
      return known->band;
  const struct pollyufc_band *band = pollyufc_band_find(distributor->scop, set, level, kind);
  known = pollyufc_arena_take(distributor->scop->arena, 1, sizeof *known);
  if (!known)
    return NULL;
  *known = (struct pollyufc_known_band){set, level, kind, has_failed(distributor) ? NULL : band,
                                        distributor->bands};
  distributor->bands = known;
  return known->band;
}

static struct pollyufc_part *keep(struct pollyufc_distributor *distributor,
                                  const struct pollyufc_part *part) {
  void *kept = isfinite(part->cycles)
                   ? pollyufc_arena_take(distributor->scop->arena, 1, sizeof *part)
                   : NULL;
  return kept ? memcpy(kept, part, sizeof *part) : NULL;
}

const struct pollyufc_kernel *pollyufc_parts_kernel(const struct pollyufc_part *part,
                                                    unsigned statement) {
  while (part && !(part->kind == POLLYUFC_PART_KERNEL && pollyufc_stmts_has(part->set, statement)))
    part = pollyufc_stmts_has(part->set, statement) ? part->inside : part->next;
  return part ? &part->kernel : NULL;
}

bool pollyufc_stmts_is_carried(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                               unsigned level) {
  for (unsigned e = 0; e < scop->edge_count; e++) {
    isl_map *pairs = pollyufc_edge_within(&scop->edges[e], set, level);
    isl_map *inside = scop->edges[e].pairs[level + 1];
    if (pairs && (!inside || isl_map_is_subset(pairs, inside) != isl_bool_true))
      return true;
  }
  return false;
}

/* For each statement, those that must come before it, directly or not, and itself. */
static void find_ancestors(const struct pollyufc_scop *scop, pollyufc_stmt_set set, unsigned level,
                           pollyufc_stmt_set ancestors[MAX_STATEMENTS]) {
  for (unsigned s = 0; s < scop->stmt_count; s++)
    ancestors[s] = pollyufc_stmts_of(s);
  for (unsigned e = 0; e < scop->edge_count; e++)
    if (pollyufc_edge_within(&scop->edges[e], set, level))
      ancestors[scop->edges[e].target] |= pollyufc_stmts_of(scop->edges[e].source);
  for (unsigned via = 0; via < scop->stmt_count; via++)
    for (unsigned s = 0; s < scop->stmt_count; s++)
      if (pollyufc_stmts_has(ancestors[s], via))
        ancestors[s] |= ancestors[via];
}

/* The first strongly connected component of `rest` that waits for nothing else in it. */
static pollyufc_stmt_set next_component(const pollyufc_stmt_set ancestors[MAX_STATEMENTS],
                                        pollyufc_stmt_set rest) {
  for (pollyufc_stmt_set untried = rest; untried; untried = pollyufc_stmts_rest(untried)) {
    unsigned statement = pollyufc_stmts_first(untried);
    pollyufc_stmt_set component = ancestors[statement] & rest, other = component;
    while (other && pollyufc_stmts_has(ancestors[pollyufc_stmts_first(other)], statement))
      other = pollyufc_stmts_rest(other);
    if (!other)
      return component;
  }
  return rest;
}

static struct pollyufc_part *distribute_set(struct pollyufc_distributor *distributor,
                                            pollyufc_stmt_set set, unsigned level);

/* Makes `part` a kernel on a band of this kind, if that takes under `gain` of its cycles. */
static void try_band(struct pollyufc_distributor *distributor, struct pollyufc_part *part,
                     enum pollyufc_band_kind kind, double gain) {
  const struct pollyufc_band *band =
      pollyufc_distributor_band(distributor, part->set, part->level, kind);
  if (!band)
    return;
  struct pollyufc_kernel kernel = pollyufc_kernel_search(band, distributor->freedom);
  if (distributor->freedom >= POLLYUFC_MAY_PACK) {
    struct pollyufc_kernel micro = pollyufc_micro_kernel_search(band);
    kernel = micro.cycles < kernel.cycles ? micro : kernel;
  }
  if (!(kernel.cycles < gain * part->cycles))
    return;
  part->kind = POLLYUFC_PART_KERNEL;
  part->kernel = kernel;
  part->cycles = kernel.cycles;
}

static void try_shared_loop(struct pollyufc_distributor *distributor, struct pollyufc_part *part) {
  struct pollyufc_part *inside = distribute_set(distributor, part->set, part->level + 1);
  double cycles = inside ? 0 : INFINITY;
  for (const struct pollyufc_part *each = inside; each; each = each->next)
    cycles += each->cycles;
  if (!(cycles < PEELING_GAIN * part->cycles))
    return;
  part->kind = POLLYUFC_PART_LOOP;
  part->inside = inside;
  part->cycles = cycles;
}

/* Lays out statements that share the loop at `level`. Skewing is for two loops that both carry a
 * recurrence, where jamming a few rows of a wavefront overlaps their latencies. */
static struct pollyufc_part *distribute_component(struct pollyufc_distributor *distributor,
                                                  pollyufc_stmt_set set, unsigned level) {
  const struct pollyufc_scop *scop = distributor->scop;
  const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(scop, set);
  struct pollyufc_part part = {.set = set, .level = level, .cycles = INFINITY};
  if (has_failed(distributor))
    return NULL;
  if (dominant->depth == level) {
    part.cycles =
        dominant->instances * pollyufc_lone_statement_cycles(scop, dominant - scop->stmts);
    return pollyufc_stmts_rest(set) ? NULL : keep(distributor, &part);
  }
  bool perfect = pollyufc_stmts_is_perfect(scop, set);
  if (perfect || dominant->depth > level + 1)
    try_band(distributor, &part, perfect ? POLLYUFC_BAND_SOURCE : POLLYUFC_BAND_SHIFTED, 1);
  bool is_scalar = part.kind != POLLYUFC_PART_KERNEL || part.kernel.lanes == 1;
  if (is_scalar && !pollyufc_stmts_rest(set) && dominant->depth == level + 2 &&
      distributor->freedom >= POLLYUFC_MAY_JAM)
    try_band(distributor, &part, POLLYUFC_BAND_WAVEFRONT, PEELING_GAIN);
  if (!perfect || (is_scalar && dominant->depth > level + 1))
    try_shared_loop(distributor, &part);
  return keep(distributor, &part);
}

/* The two neighbours as one kernel, if they share their innermost loop and lose little by it. */
static struct pollyufc_part *fuse(struct pollyufc_distributor *distributor,
                                  const struct pollyufc_part *first,
                                  const struct pollyufc_part *second) {
  struct pollyufc_part part = {.set = first->set | second->set,
                               .level = first->level,
                               .cycles = first->cycles + second->cycles};
  if (first->kind == POLLYUFC_PART_KERNEL && second->kind == POLLYUFC_PART_KERNEL &&
      pollyufc_stmts_is_perfect(distributor->scop, part.set))
    try_band(distributor, &part, POLLYUFC_BAND_SOURCE, FUSION_TOLERANCE);
  return part.kind == POLLYUFC_PART_KERNEL ? keep(distributor, &part) : NULL;
}

static struct pollyufc_part *distribute_set(struct pollyufc_distributor *distributor,
                                            pollyufc_stmt_set set, unsigned level) {
  pollyufc_stmt_set ancestors[MAX_STATEMENTS];
  find_ancestors(distributor->scop, set, level, ancestors);
  struct pollyufc_part *first = NULL, **last = &first;
  for (pollyufc_stmt_set rest = set, component; rest; rest &= ~component) {
    component = next_component(ancestors, rest);
    struct pollyufc_part *part = distribute_component(distributor, component, level);
    if (!part)
      return NULL;
    struct pollyufc_part *fused = *last ? fuse(distributor, *last, part) : NULL;
    if (*last && !fused)
      last = &(*last)->next;
    *last = fused ? fused : part;
  }
  return first;
}

const struct pollyufc_part *pollyufc_distribute(struct pollyufc_distributor *distributor,
                                                pollyufc_stmt_set nest,
                                                enum pollyufc_freedom freedom) {
  if (nest != distributor->last_nest)
    memset(distributor->last_parts, 0, sizeof distributor->last_parts);
  distributor->last_nest = nest;
  distributor->freedom = freedom;
  if (!distributor->last_parts[freedom]) {
    const struct pollyufc_part *distribution = distribute_set(distributor, nest, 0);
    distributor->last_parts[freedom] = has_failed(distributor) ? NULL : distribution;
  }
  return distributor->last_parts[freedom];
}
