#include "tuning/overlap.h"

#include "tuning/isolate.h"

#include <isl/union_set.h>

struct proof {
  const struct pollyufc_scop *scop;
  const struct pollyufc_kernel *kernel;
  isl_union_set *instances;
};

/* An operand of one of the loop body's statements. */
struct access_index {
  unsigned statement;
  unsigned operand;
};

static const struct pollyufc_reference *reference_at(const struct proof *proof,
                                                     struct access_index place) {
  return &proof->scop->stmts[place.statement].references[place.operand];
}

static __isl_give isl_set *instances_of(const struct proof *proof, unsigned statement) {
  isl_space *space = isl_set_get_space(proof->scop->stmts[statement].body->domain);
  return isl_union_set_extract_set(proof->instances, space);
}

static __isl_give isl_map *members_of(const struct proof *proof, unsigned statement) {
  return isl_map_from_multi_aff(pollyufc_band_members(proof->scop, proof->kernel->band, statement));
}

/* From the members of the statement's instances in complete blocks to the operand's elements. */
static __isl_give isl_map *elements_by_members(const struct proof *proof,
                                               struct access_index place) {
  isl_map *elements = isl_map_copy(reference_at(proof, place)->operand->elements);
  elements = isl_map_intersect_domain(elements, instances_of(proof, place.statement));
  return isl_map_apply_domain(elements, members_of(proof, place.statement));
}

/* Pairs of points, in members, that lie in one run of the innermost loop. */
static __isl_give isl_map *same_run(const struct proof *proof, unsigned statement) {
  isl_map *blocks =
      isl_map_from_multi_aff(pollyufc_kernel_blocks(proof->scop, proof->kernel, statement));
  blocks = isl_map_apply_domain(blocks, members_of(proof, statement));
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

/* SAME means that the operand is always the element that its own copy writes, and never one that
 * a copy with another address writes. */
static enum relation relate(const struct proof *proof, struct access_index write,
                            struct access_index other) {
  if (reference_at(proof, write)->operand->storage != reference_at(proof, other)->operand->storage)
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
  isl_set *writing = isl_map_domain(isl_map_copy(reference_at(proof, write)->operand->elements));
  isl_set *instances = instances_of(proof, write.statement);
  bool total = isl_set_is_subset(instances, writing) == isl_bool_true;
  isl_set_free(instances);
  isl_set_free(writing);
  return total && !reference_at(proof, write)->is_irregular;
}

/* Adds a write's addresses and their reloads, unless an earlier write has the same ones. */
static bool count_write(const struct proof *proof, pollyufc_stmt_set loop_body,
                        struct access_index write, struct pollyufc_loop_facts *facts) {
  unsigned addresses = 1, reloads = 0;
  for (unsigned member = 0; member < proof->kernel->band->depth; member++)
    addresses *= spreads(proof, write, member) ? proof->kernel->factors[member] : 1;
  for (; loop_body; loop_body = pollyufc_stmts_rest(loop_body)) {
    struct access_index other = {pollyufc_stmts_first(loop_body), 0};
    const struct pollyufc_body *body = proof->scop->stmts[other.statement].body;
    for (; other.operand < body->operand_count; other.operand++) {
      enum relation relation = relate(proof, write, other);
      bool is_earlier = other.statement < write.statement ||
                        (other.statement == write.statement && other.operand < write.operand);
      if (relation == RELATION_UNKNOWN || body->branches)
        return false;
      if (relation == RELATION_SAME && body->operands[other.operand].is_write && is_earlier)
        return true;
      reloads += relation == RELATION_SAME && !body->operands[other.operand].is_write;
    }
  }
  facts->stored_addresses += addresses;
  facts->reloads += reloads * pollyufc_kernel_copies(proof->kernel);
  return true;
}

void pollyufc_prove_no_overlap(const struct pollyufc_scop *scop,
                               const struct pollyufc_kernel *kernel, pollyufc_stmt_set loop_body,
                               __isl_keep isl_union_set *instances,
                               struct pollyufc_loop_facts *facts) {
  struct proof proof = {scop, kernel, instances};
  struct pollyufc_loop_facts found = *facts;
  for (pollyufc_stmt_set rest = loop_body; rest; rest = pollyufc_stmts_rest(rest)) {
    struct access_index write = {pollyufc_stmts_first(rest), 0};
    const struct pollyufc_body *body = scop->stmts[write.statement].body;
    for (; write.operand < body->operand_count; write.operand++)
      if (body->operands[write.operand].is_write &&
          !(is_total(&proof, write) && count_write(&proof, loop_body, write, &found)))
        return;
  }
  *facts = found;
}
