#include "tuning/overlap.h"

#include "tuning/isolate.h"

#include <isl/union_set.h>

struct proof {
  const struct pollyufc_kernel *kernel;
  isl_union_set *instances;
};

/* An access of one of the loop body's statements. */
struct access_index {
  unsigned statement;
  unsigned access;
};

static const struct pollyufc_reference *reference_at(const struct proof *proof,
                                                     struct access_index place) {
  return &proof->kernel->band->scop->stmts[place.statement].references[place.access];
}

static __isl_give isl_set *instances_of(const struct proof *proof, unsigned statement) {
  isl_space *space = isl_set_get_space(proof->kernel->band->scop->stmts[statement].domain);
  return isl_union_set_extract_set(proof->instances, space);
}

/* From the members of the instances in complete blocks to the elements: { [i, j, k] -> A[i, k] }.
 */
static __isl_give isl_map *elements_by_members(const struct proof *proof,
                                               struct access_index place) {
  isl_map *elements = isl_map_copy(reference_at(proof, place)->access->subscripts);
  elements = isl_map_intersect_domain(elements, instances_of(proof, place.statement));
  return isl_map_apply_domain(elements, pollyufc_band_map(proof->kernel->band, place.statement));
}

/* Pairs of points, in members, that lie in one run of the innermost loop. With i jammed by 4
 * into j: { [i, j, k] -> [i', j', k] : floor(i / 4) = floor(i' / 4) }. */
static __isl_give isl_map *same_run(const struct proof *proof, unsigned statement) {
  isl_map *blocks = isl_map_from_multi_aff(pollyufc_kernel_blocks(proof->kernel, statement));
  blocks = isl_map_apply_domain(blocks, pollyufc_band_map(proof->kernel->band, statement));
  blocks = isl_map_project_out(blocks, isl_dim_out,
                               proof->kernel->loops.loops[proof->kernel->inner].member, 1);
  isl_map *points = isl_map_reverse(isl_map_copy(blocks));
  return isl_map_apply_range(blocks, points);
}

/* Whether the copies along an unrolled member write to different addresses. */
static bool spreads(const struct proof *proof, struct access_index write, unsigned member) {
  return proof->kernel->factors[member] > 1 &&
         pollyufc_band_step_bytes(proof->kernel->band, reference_at(proof, write), member) != 0;
}

enum relation { RELATION_APART, RELATION_SAME, RELATION_UNKNOWN };

/* SAME means that the access is always the element that its own copy writes, and never one that
 * a copy with another address writes. */
static enum relation relate(const struct proof *proof, struct access_index write,
                            struct access_index other) {
  if (reference_at(proof, write)->access->array != reference_at(proof, other)->access->array)
    return RELATION_APART;
  isl_map *written = elements_by_members(proof, write),
          *touched = elements_by_members(proof, other);
  bool same =
      pollyufc_reference_is_parallel(reference_at(proof, write), reference_at(proof, other)) &&
      isl_map_is_equal(written, touched) == isl_bool_true;
  isl_map *meetings = isl_map_apply_range(written, isl_map_reverse(touched));
  meetings = isl_map_intersect(meetings, same_run(proof, write.statement));
  isl_map *allowed = same ? isl_map_universe(isl_map_get_space(meetings))
                          : isl_map_empty(isl_map_get_space(meetings));
  for (unsigned member = 0; member < proof->kernel->band->depth; member++)
    if (spreads(proof, write, member))
      allowed = isl_map_equate(allowed, isl_dim_in, member, isl_dim_out, member);
  bool proved = isl_map_is_subset(meetings, allowed) == isl_bool_true;
  isl_map_free(meetings);
  isl_map_free(allowed);
  return !proved ? RELATION_UNKNOWN : same ? RELATION_SAME : RELATION_APART;
}

/* Whether every instance in the loop performs the write. */
static bool is_total(const struct proof *proof, struct access_index write) {
  isl_set *writing = isl_map_domain(isl_map_copy(reference_at(proof, write)->access->subscripts));
  isl_set *instances = instances_of(proof, write.statement);
  bool total = isl_set_is_subset(instances, writing) == isl_bool_true;
  isl_set_free(instances);
  isl_set_free(writing);
  return total && !reference_at(proof, write)->is_irregular;
}

/* Adds a write's addresses and their reloads, unless an earlier write has the same ones. */
static bool count_write(const struct proof *proof, pollyufc_stmt_set body,
                        struct access_index write, struct pollyufc_loop_facts *facts) {
  unsigned addresses = 1, reloads = 0;
  for (unsigned member = 0; member < proof->kernel->band->depth; member++)
    addresses *= spreads(proof, write, member) ? proof->kernel->factors[member] : 1;
  for (; body; body = pollyufc_stmts_rest(body)) {
    struct access_index other = {pollyufc_stmts_first(body), 0};
    const struct pollyufc_statement *source =
        proof->kernel->band->scop->stmts[other.statement].source;
    for (; other.access < source->access_count; other.access++) {
      enum relation relation = relate(proof, write, other);
      bool is_earlier = other.statement < write.statement ||
                        (other.statement == write.statement && other.access < write.access);
      if (relation == RELATION_UNKNOWN || source->branches)
        return false;
      if (relation == RELATION_SAME && source->accesses[other.access].is_write && is_earlier)
        return true;
      reloads += relation == RELATION_SAME && !source->accesses[other.access].is_write;
    }
  }
  facts->stored_addresses += addresses;
  facts->reloads += reloads * pollyufc_kernel_copies(proof->kernel);
  return true;
}

void pollyufc_prove_no_overlap(const struct pollyufc_kernel *kernel, pollyufc_stmt_set body,
                               __isl_keep isl_union_set *instances,
                               struct pollyufc_loop_facts *facts) {
  struct proof proof = {kernel, instances};
  struct pollyufc_loop_facts found = *facts;
  for (pollyufc_stmt_set rest = body; rest; rest = pollyufc_stmts_rest(rest)) {
    struct access_index write = {pollyufc_stmts_first(rest), 0};
    const struct pollyufc_statement *source = kernel->band->scop->stmts[write.statement].source;
    for (; write.access < source->access_count; write.access++)
      if (source->accesses[write.access].is_write &&
          !(is_total(&proof, write) && count_write(&proof, body, write, &found)))
        return;
  }
  *facts = found;
}
