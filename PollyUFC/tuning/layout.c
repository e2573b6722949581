#include "tuning/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Statements of one loop body stay together unless that costs this much more in the core. */
static const double FUSION_TOLERANCE = 1.1;
/* A smaller kernel within a shared loop has to be this much better, as it cannot be tiled as well.
 */
static const double PEELING_GAIN = 0.85;

struct known_band {
  pollyufc_group group;
  unsigned level;
  enum pollyufc_band_kind kind;
  struct pollyufc_band *band;
  struct known_band *older;
};

struct owned_layout {
  struct pollyufc_layout layout;
  struct owned_layout *older;
};

struct pollyufc_arranger {
  const struct pollyufc_study *study;
  enum pollyufc_freedom freedom;
  struct known_band *bands;
  struct owned_layout *layouts;
  pollyufc_group last_nest;
  const struct pollyufc_layout *last_layouts[POLLYUFC_MAY_PACK + 1];
};

struct pollyufc_arranger *pollyufc_arranger_make(const struct pollyufc_study *study) {
  struct pollyufc_arranger *arranger = calloc(1, sizeof *arranger);
  if (arranger)
    arranger->study = study;
  return arranger;
}

void pollyufc_arranger_free(struct pollyufc_arranger *arranger) {
  if (!arranger)
    return;
  for (struct known_band *known = arranger->bands, *older; known; known = older) {
    older = known->older;
    free(known->band);
    free(known);
  }
  for (struct owned_layout *owned = arranger->layouts, *older; owned; owned = older) {
    older = owned->older;
    free(owned);
  }
  free(arranger);
}

static bool has_failed(const struct pollyufc_arranger *arranger) {
  return isl_ctx_last_error(arranger->study->ctx) != isl_error_none;
}

const struct pollyufc_band *pollyufc_arranger_band(struct pollyufc_arranger *arranger,
                                                   pollyufc_group group, unsigned level,
                                                   enum pollyufc_band_kind kind) {
  for (struct known_band *known = arranger->bands; known; known = known->older)
    if (known->group == group && known->level == level && known->kind == kind)
      return known->band;
  struct known_band *known = malloc(sizeof *known);
  if (!known)
    return NULL;
  *known = (struct known_band){group, level, kind, NULL, arranger->bands};
  arranger->bands = known;
  known->band = pollyufc_band_find(arranger->study, group, level, kind);
  if (has_failed(arranger)) {
    free(known->band);
    known->band = NULL;
  }
  return known->band;
}

static struct pollyufc_layout *keep(struct pollyufc_arranger *arranger,
                                    const struct pollyufc_layout *layout) {
  struct owned_layout *owned = isfinite(layout->cycles) ? malloc(sizeof *owned) : NULL;
  if (!owned)
    return NULL;
  *owned = (struct owned_layout){*layout, arranger->layouts};
  arranger->layouts = owned;
  return &owned->layout;
}

const struct pollyufc_kernel *pollyufc_layout_kernel(const struct pollyufc_layout *layout,
                                                     unsigned statement) {
  while (layout &&
         !(layout->kind == POLLYUFC_LAYOUT_KERNEL && pollyufc_group_has(layout->group, statement)))
    layout = pollyufc_group_has(layout->group, statement) ? layout->inside : layout->next;
  return layout ? &layout->kernel : NULL;
}

bool pollyufc_group_is_carried(const struct pollyufc_study *study, pollyufc_group group,
                               unsigned level) {
  for (unsigned e = 0; e < study->edge_count; e++) {
    isl_map *pairs = pollyufc_edge_within(&study->edges[e], group, level);
    isl_map *inside = study->edges[e].pairs[level + 1];
    if (pairs && (!inside || isl_map_is_subset(pairs, inside) != isl_bool_true))
      return true;
  }
  return false;
}

/* For each statement, those that must come before it, directly or not, and itself. */
static void find_ancestors(const struct pollyufc_study *study, pollyufc_group group, unsigned level,
                           pollyufc_group ancestors[MAX_STATEMENTS]) {
  for (unsigned s = 0; s < study->subject_count; s++)
    ancestors[s] = pollyufc_group_of(s);
  for (unsigned e = 0; e < study->edge_count; e++)
    if (pollyufc_edge_within(&study->edges[e], group, level))
      ancestors[study->edges[e].target] |= pollyufc_group_of(study->edges[e].source);
  for (unsigned via = 0; via < study->subject_count; via++)
    for (unsigned s = 0; s < study->subject_count; s++)
      if (pollyufc_group_has(ancestors[s], via))
        ancestors[s] |= ancestors[via];
}

/* The first strongly connected component of `rest` that waits for nothing else in it. */
static pollyufc_group next_component(const pollyufc_group ancestors[MAX_STATEMENTS],
                                     pollyufc_group rest) {
  for (pollyufc_group untried = rest; untried; untried = pollyufc_group_rest(untried)) {
    unsigned statement = pollyufc_group_first(untried);
    pollyufc_group component = ancestors[statement] & rest, other = component;
    while (other && pollyufc_group_has(ancestors[pollyufc_group_first(other)], statement))
      other = pollyufc_group_rest(other);
    if (!other)
      return component;
  }
  return rest;
}

static struct pollyufc_layout *arrange_group(struct pollyufc_arranger *arranger,
                                             pollyufc_group group, unsigned level);

/* Makes `part` a kernel on a band of this kind, if that takes under `gain` of its cycles. */
static void try_band(struct pollyufc_arranger *arranger, struct pollyufc_layout *part,
                     enum pollyufc_band_kind kind, double gain) {
  const struct pollyufc_band *band =
      pollyufc_arranger_band(arranger, part->group, part->level, kind);
  if (!band)
    return;
  struct pollyufc_kernel kernel = pollyufc_kernel_search(arranger->study, band, arranger->freedom);
  if (!(kernel.cycles < gain * part->cycles))
    return;
  part->kind = POLLYUFC_LAYOUT_KERNEL;
  part->kernel = kernel;
  part->cycles = kernel.cycles;
}

static void try_shared_loop(struct pollyufc_arranger *arranger, struct pollyufc_layout *part) {
  struct pollyufc_layout *inside = arrange_group(arranger, part->group, part->level + 1);
  double cycles = inside ? 0 : INFINITY;
  for (const struct pollyufc_layout *each = inside; each; each = each->next)
    cycles += each->cycles;
  if (!(cycles < PEELING_GAIN * part->cycles))
    return;
  part->kind = POLLYUFC_LAYOUT_LOOP;
  part->inside = inside;
  part->cycles = cycles;
}

/* Lays out statements that share the loop at `level`. Skewing is for two loops that both carry a
 * recurrence, where jamming a few rows of a wavefront overlaps their latencies. */
static struct pollyufc_layout *arrange_component(struct pollyufc_arranger *arranger,
                                                 pollyufc_group group, unsigned level) {
  const struct pollyufc_study *study = arranger->study;
  const struct pollyufc_subject *leader = pollyufc_group_leader(study, group);
  struct pollyufc_layout part = {.group = group, .level = level, .cycles = INFINITY};
  if (has_failed(arranger))
    return NULL;
  if (leader->depth == level) {
    part.cycles =
        leader->instances * pollyufc_lone_statement_cycles(study, leader - study->subjects);
    return pollyufc_group_rest(group) ? NULL : keep(arranger, &part);
  }
  bool perfect = pollyufc_group_is_perfect(study, group);
  if (perfect || leader->depth > level + 1)
    try_band(arranger, &part, perfect ? POLLYUFC_BAND_SOURCE : POLLYUFC_BAND_SHIFTED, 1);
  bool is_scalar = part.kind != POLLYUFC_LAYOUT_KERNEL || part.kernel.lanes == 1;
  if (is_scalar && !pollyufc_group_rest(group) && leader->depth == level + 2 &&
      arranger->freedom >= POLLYUFC_MAY_JAM)
    try_band(arranger, &part, POLLYUFC_BAND_SKEWED, PEELING_GAIN);
  if (!perfect || (is_scalar && leader->depth > level + 1))
    try_shared_loop(arranger, &part);
  return keep(arranger, &part);
}

/* The two neighbours as one kernel, if they share their innermost loop and lose little by it. */
static struct pollyufc_layout *fuse(struct pollyufc_arranger *arranger,
                                    const struct pollyufc_layout *first,
                                    const struct pollyufc_layout *second) {
  struct pollyufc_layout part = {.group = first->group | second->group,
                                 .level = first->level,
                                 .cycles = first->cycles + second->cycles};
  if (first->kind == POLLYUFC_LAYOUT_KERNEL && second->kind == POLLYUFC_LAYOUT_KERNEL &&
      pollyufc_group_is_perfect(arranger->study, part.group))
    try_band(arranger, &part, POLLYUFC_BAND_SOURCE, FUSION_TOLERANCE);
  return part.kind == POLLYUFC_LAYOUT_KERNEL ? keep(arranger, &part) : NULL;
}

static struct pollyufc_layout *arrange_group(struct pollyufc_arranger *arranger,
                                             pollyufc_group group, unsigned level) {
  pollyufc_group ancestors[MAX_STATEMENTS];
  find_ancestors(arranger->study, group, level, ancestors);
  struct pollyufc_layout *first = NULL, **last = &first;
  for (pollyufc_group rest = group, component; rest; rest &= ~component) {
    component = next_component(ancestors, rest);
    struct pollyufc_layout *part = arrange_component(arranger, component, level);
    if (!part)
      return NULL;
    struct pollyufc_layout *fused = *last ? fuse(arranger, *last, part) : NULL;
    if (*last && !fused)
      last = &(*last)->next;
    *last = fused ? fused : part;
  }
  return first;
}

const struct pollyufc_layout *pollyufc_arrange(struct pollyufc_arranger *arranger,
                                               pollyufc_group nest, enum pollyufc_freedom freedom) {
  if (nest != arranger->last_nest)
    memset(arranger->last_layouts, 0, sizeof arranger->last_layouts);
  arranger->last_nest = nest;
  arranger->freedom = freedom;
  if (!arranger->last_layouts[freedom]) {
    const struct pollyufc_layout *layout = arrange_group(arranger, nest, 0);
    arranger->last_layouts[freedom] = has_failed(arranger) ? NULL : layout;
  }
  return arranger->last_layouts[freedom];
}
