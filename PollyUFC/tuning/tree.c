#include "tuning/tree.h"

#include "tuning/isolate.h"
#include "tuning/overlap.h"
#include "tuning/pack.h"
#include "tuning/parallel.h"
#include "tuning/split.h"

#include <isl/local_space.h>
#include <isl/union_set.h>
#include <isl/val.h>
#include <math.h>

enum {
  /* A longer innermost loop gains nothing from a constant length. */
  MAX_ISOLATED_TRIPS = 64,
};

/* Functions that grow the tree take a leaf, and return a leaf below what they have added; those
 * that finish a branch return the node that now stands in the leaf's place. */
struct tree_builder {
  const struct pollyufc_scop *scop;
  const struct pollyufc_candidate *candidate;
  const struct pollyufc_tuning_options *options;
  struct pollyufc_packs *packs;
  unsigned first_pack;
};

static __isl_give isl_schedule_node *climb_to(__isl_take isl_schedule_node *node, int tree_depth) {
  return isl_schedule_node_ancestor(node, isl_schedule_node_get_tree_depth(node) - tree_depth);
}

static __isl_give isl_union_pw_aff *add_blocks(__isl_take isl_union_pw_aff *partial,
                                               __isl_take isl_aff *member, unsigned size) {
  isl_aff *block = isl_aff_floor(isl_aff_scale_down_ui(member, size));
  return isl_union_pw_aff_add_pw_aff(partial, isl_pw_aff_from_aff(block));
}

static __isl_give isl_aff *member_of_copies(const struct pollyufc_pack *pack, unsigned member) {
  isl_local_space *space = isl_local_space_from_space(isl_set_get_space(pack->copies));
  return isl_aff_var_on_domain(space, isl_dim_set, member);
}

static bool packs_for(const struct tree_builder *builder, const struct pollyufc_pack *pack,
                      pollyufc_stmt_set set) {
  const struct pollyufc_statement *reader =
      &builder->scop->input->nest->statements[pack->statement];
  while (set && builder->scop->stmts[pollyufc_stmts_first(set)].source != reader)
    set = pollyufc_stmts_rest(set);
  return set != 0;
}

/* One loop for the set and its copies. Without a band, the member is a coordinate:
 * { S[i, j] -> [floor(j / size)]; Pack0[0, j] -> [floor(j / size)] }. */
static __isl_give isl_union_pw_aff *make_partial(const struct tree_builder *builder,
                                                 const struct pollyufc_band *band,
                                                 pollyufc_stmt_set set, struct pollyufc_loop loop) {
  const struct pollyufc_scop *scop = builder->scop;
  isl_union_pw_aff *partial = isl_union_pw_aff_empty_ctx(scop->ctx);
  for (unsigned p = 0; p < builder->packs->count; p++) {
    const struct pollyufc_pack *pack = &builder->packs->packs[p];
    if (packs_for(builder, pack, set))
      partial = add_blocks(partial, member_of_copies(pack, loop.member),
                           loop.member == pack->reusing_member ? 1 : loop.size);
  }
  for (; set; set = pollyufc_stmts_rest(set)) {
    unsigned s = pollyufc_stmts_first(set);
    isl_aff *member = band ? pollyufc_band_member(band, s, loop.member)
                           : pollyufc_stmt_coordinate(&scop->stmts[s], loop.member);
    partial = add_blocks(partial, member, loop.size);
  }
  return partial;
}

/* Returns the new band. */
static __isl_give isl_schedule_node *insert_band(__isl_take isl_schedule_node *leaf,
                                                 __isl_take isl_union_pw_aff_list *partials,
                                                 enum isl_ast_loop_type type) {
  int count = isl_union_pw_aff_list_size(partials);
  if (count < 0 || !leaf) {
    isl_union_pw_aff_list_free(partials);
    return isl_schedule_node_free(leaf);
  }
  isl_space *space = isl_space_set_alloc(isl_schedule_node_get_ctx(leaf), 0, count);
  isl_schedule_node *node = isl_schedule_node_insert_partial_schedule(
      leaf, isl_multi_union_pw_aff_from_union_pw_aff_list(space, partials));
  for (int m = 0; m < count; m++)
    node = isl_schedule_node_band_member_set_ast_loop_type(node, m, type);
  return node;
}

static __isl_give isl_union_pw_aff_list *
make_partials(const struct tree_builder *builder, const struct pollyufc_band *band,
              pollyufc_stmt_set set, const struct pollyufc_loop *loops, unsigned count) {
  isl_union_pw_aff_list *partials = isl_union_pw_aff_list_alloc(builder->scop->ctx, count);
  for (unsigned p = 0; p < count; p++)
    partials = isl_union_pw_aff_list_add(partials, make_partial(builder, band, set, loops[p]));
  return partials;
}

/* From a band to the leaf below it, past a parallel mark if it is to have one. */
static __isl_give isl_schedule_node *leave_band(__isl_take isl_schedule_node *band, bool forks) {
  if (forks)
    band = isl_schedule_node_child(pollyufc_mark_parallel(band, 0), 0);
  return isl_schedule_node_child(band, 0);
}

/* Runs the set's statements in the order of the source. */
static __isl_give isl_schedule_node *finish_body(const struct tree_builder *builder,
                                                 __isl_take isl_schedule_node *leaf,
                                                 pollyufc_stmt_set set) {
  if (!pollyufc_stmts_rest(set))
    return leaf;
  isl_union_set_list *filters = isl_union_set_list_alloc(builder->scop->ctx, 0);
  for (; set; set = pollyufc_stmts_rest(set)) {
    isl_union_set *own = pollyufc_stmts_domain(builder->scop, set & -set);
    filters = isl_union_set_list_add(filters, isl_union_set_universe(own));
  }
  return isl_schedule_node_insert_sequence(leaf, filters);
}

/* Adds the innermost loop, with a mark that tells LLVM what is known of it. */
static __isl_give isl_schedule_node *grow_inner(const struct tree_builder *builder,
                                                __isl_take isl_schedule_node *leaf,
                                                __isl_take isl_union_pw_aff *partial,
                                                enum isl_ast_loop_type type,
                                                const struct pollyufc_loop_facts *facts) {
  isl_schedule_node *node =
      insert_band(leaf, isl_union_pw_aff_list_from_union_pw_aff(partial), type);
  const struct pollyufc_tuning_hooks *hooks = builder->options ? &builder->options->hooks : NULL;
  if (hooks && hooks->mark_loop) {
    node = isl_schedule_node_insert_mark(node, hooks->mark_loop(hooks->user, facts));
    node = isl_schedule_node_child(node, 0);
  }
  return isl_schedule_node_child(node, 0);
}

static __isl_give isl_schedule_node *
grow_loops(const struct tree_builder *builder, __isl_take isl_schedule_node *leaf,
           const struct pollyufc_band *band, pollyufc_stmt_set set,
           const struct pollyufc_loop *loops, unsigned count, enum isl_ast_loop_type type) {
  if (count == 0)
    return leaf;
  return leave_band(insert_band(leaf, make_partials(builder, band, set, loops, count), type),
                    false);
}

/* A loop over the places within an unrolled member's block. Over the member's own values, isl may
 * lose a bound when it joins the parts of a leftover, and run through the whole member for each
 * block. */
static __isl_give isl_union_pw_aff *make_place_partial(const struct tree_builder *builder,
                                                       const struct pollyufc_kernel *kernel,
                                                       struct pollyufc_loop loop) {
  isl_union_pw_aff *member = make_partial(builder, kernel->band, kernel->band->set, loop);
  return isl_union_pw_aff_mod_val(
      member, isl_val_int_from_ui(builder->scop->ctx, kernel->factors[loop.member]));
}

/* Adds the loop over the columns of a micro-kernel's block, which has this many rows. It stands
 * around the sum's loop, and the compiler makes vectors of its iterations. */
static __isl_give isl_schedule_node *grow_columns(const struct tree_builder *builder,
                                                  __isl_take isl_schedule_node *leaf,
                                                  const struct pollyufc_kernel *kernel,
                                                  unsigned rows) {
  const struct pollyufc_stmt *stmt = kernel->band->dominant;
  struct pollyufc_loop_facts facts = {
      .stored_addresses = rows, .lanes = kernel->lanes, .vectors = kernel->vectors};
  for (unsigned o = 0; o < stmt->source->access_count; o++)
    if (!stmt->source->accesses[o].is_write &&
        pollyufc_stmts_writes(builder->scop, kernel->band->set, stmt->source->accesses[o].array))
      facts.reloads += rows;
  struct pollyufc_loop block = kernel->loops.loops[kernel->inner - 1];
  isl_union_pw_aff *column = make_partial(builder, kernel->band, kernel->band->set,
                                          (struct pollyufc_loop){block.member, 1});
  column = isl_union_pw_aff_mod_val(column, isl_val_int_from_ui(builder->scop->ctx, block.size));
  return grow_inner(builder, leaf, column, isl_ast_loop_atomic, &facts);
}

/* Finishes a range with no unrolling, and the innermost loop innermost. */
static __isl_give isl_schedule_node *finish_rolled(const struct tree_builder *builder,
                                                   __isl_take isl_schedule_node *leaf,
                                                   const struct pollyufc_kernel *kernel) {
  const struct pollyufc_band *band = kernel->band;
  struct pollyufc_loops loops = pollyufc_kernel_rolled_loops(kernel);
  unsigned last = loops.count - 1;
  struct pollyufc_loop_facts facts = {.independent =
                                          !pollyufc_band_carries(band, &loops, last, band->set),
                                      .is_leftover = pollyufc_kernel_is_jammed(kernel)};
  int top = isl_schedule_node_get_tree_depth(leaf);
  for (unsigned p = kernel->inner; p < last; p++) {
    isl_union_pw_aff *place = make_place_partial(builder, kernel, loops.loops[p]);
    leaf = leave_band(
        insert_band(leaf, isl_union_pw_aff_list_from_union_pw_aff(place), isl_ast_loop_atomic),
        false);
  }
  if (pollyufc_kernel_is_micro(kernel))
    leaf = grow_columns(builder, leaf, kernel, 1);
  leaf = grow_inner(builder, leaf, make_partial(builder, band, band->set, loops.loops[last]),
                    isl_ast_loop_separate, &facts);
  return climb_to(finish_body(builder, leaf, band->set), top);
}

/* Finishes a kernel with one loop up to its split point, and one from there on. */
static __isl_give isl_schedule_node *finish_split(const struct tree_builder *builder,
                                                  __isl_take isl_schedule_node *node,
                                                  const struct pollyufc_kernel *kernel) {
  const struct pollyufc_band *band = kernel->band;
  int top = isl_schedule_node_get_tree_depth(node);
  node =
      isl_schedule_node_insert_sequence(node, pollyufc_split_index_set(builder->scop, band->set));
  for (int part = 0; part < 3; part++) {
    struct pollyufc_loop_facts facts = {.independent = part != 1};
    node = grow_inner(builder, isl_schedule_node_grandchild(node, part, 0),
                      make_partial(builder, band, band->set, kernel->loops.loops[kernel->inner]),
                      isl_ast_loop_default, &facts);
    node = climb_to(finish_body(builder, node, band->set), top);
  }
  return node;
}

/* Finishes a range in the jammed order; `complete` are its instances, if all blocks are complete.
 */
static __isl_give isl_schedule_node *finish_jammed(const struct tree_builder *builder,
                                                   __isl_take isl_schedule_node *leaf,
                                                   const struct pollyufc_kernel *kernel,
                                                   pollyufc_stmt_set body,
                                                   __isl_keep isl_union_set *complete) {
  const struct pollyufc_band *band = kernel->band;
  const struct pollyufc_loop *inner = &kernel->loops.loops[kernel->inner];
  struct pollyufc_loop_facts facts = {0};
  int top = isl_schedule_node_get_tree_depth(leaf);
  if (pollyufc_kernel_is_micro(kernel)) {
    leaf = grow_columns(builder, leaf, kernel, complete ? pollyufc_kernel_copies(kernel) : 1);
  } else if (complete) {
    facts.independent = !pollyufc_band_carries(band, &kernel->loops, kernel->inner, body);
    facts.lanes = facts.independent && kernel->lanes > 1 ? kernel->lanes : 0;
    pollyufc_prove_no_overlap(kernel, body, complete, &facts);
  }
  isl_union_pw_aff *partial = make_partial(builder, band, body, *inner);
  if (complete)
    leaf = grow_inner(builder, leaf, partial, isl_ast_loop_default, &facts);
  else
    leaf = leave_band(
        insert_band(leaf, isl_union_pw_aff_list_from_union_pw_aff(partial), isl_ast_loop_default),
        false);
  leaf = grow_loops(builder, leaf, band, body, inner + 1, kernel->loops.count - kernel->inner - 1,
                    complete ? isl_ast_loop_unroll : isl_ast_loop_atomic);
  return climb_to(finish_body(builder, leaf, body), top);
}

/* Finishes a kernel from its innermost loop on: register tiles, and what they leave over. */
static __isl_give isl_schedule_node *finish_blocks(const struct tree_builder *builder,
                                                   __isl_take isl_schedule_node *node,
                                                   const struct pollyufc_kernel *kernel) {
  if (builder->options && pollyufc_kernel_is_split(kernel))
    return finish_split(builder, node, kernel);
  if (!pollyufc_kernel_is_jammed(kernel))
    return finish_rolled(builder, node, kernel);
  if (!builder->options || builder->options->register_level == POLLYUFC_ISOLATION_NEVER)
    return finish_jammed(builder, node, kernel, kernel->band->set, NULL);
  struct pollyufc_ranges ranges = pollyufc_kernel_isolate(kernel);
  isl_union_set_list *filters = isl_union_set_list_alloc(builder->scop->ctx, ranges.count);
  for (unsigned p = 0; p < ranges.count; p++)
    filters = isl_union_set_list_add(filters, isl_union_set_copy(ranges.instances[p]));
  if (ranges.count > 1)
    node = isl_schedule_node_insert_sequence(node, filters);
  else
    isl_union_set_list_free(filters);
  for (unsigned p = 0; p < ranges.count; p++) {
    node = ranges.count > 1 ? isl_schedule_node_grandchild(node, p, 0) : node;
    node = ranges.bodies[p]
               ? finish_jammed(builder, node, kernel, ranges.bodies[p], ranges.instances[p])
               : finish_rolled(builder, node, kernel);
    node = ranges.count > 1 ? isl_schedule_node_grandparent(node) : node;
    isl_union_set_free(ranges.instances[p]);
  }
  return node;
}

/* The dominant statement's instances, free of all bounds on members that the loops do not run over.
 */
static __isl_give isl_set *tiled_part(const struct pollyufc_band *band,
                                      const struct pollyufc_loops *loops, unsigned count) {
  const struct pollyufc_stmt *dominant = band->dominant;
  isl_multi_aff *members = pollyufc_band_members(band, dominant - band->scop->stmts);
  isl_set *points = isl_set_apply(isl_set_copy(dominant->domain),
                                  isl_map_from_multi_aff(isl_multi_aff_copy(members)));
  unsigned tiled = 0;
  for (unsigned p = 0; p < count; p++)
    tiled |= 1u << loops->loops[p].member;
  for (unsigned member = band->level; member < band->depth; member++)
    if (!(tiled >> member & 1))
      points = isl_set_eliminate(points, isl_dim_set, member, 1);
  return isl_set_preimage_multi_aff(points, members);
}

/* Isolation doubles the code within, and gains only where it gives a short innermost loop a
 * constant length. With run-time sizes it also slows the compile down more than that is worth. */
static bool isolates(const struct tree_builder *builder, const struct pollyufc_kernel *kernel,
                     const struct pollyufc_tiling *tiling, unsigned end) {
  if (!builder->options || end <= tiling->first || end > tiling->points)
    return false;
  enum pollyufc_isolation wish =
      end <= tiling->second ? builder->options->first_level : builder->options->second_level;
  struct pollyufc_loop last = tiling->loops.loops[end - 1];
  const struct pollyufc_stmt *dominant = kernel->band->dominant;
  bool pays = end == tiling->points && last.member == tiling->loops.loops[tiling->inner].member &&
              last.size <= MAX_ISOLATED_TRIPS && dominant->is_fixed[last.member];
  return wish == POLLYUFC_ISOLATION_ALWAYS || (wish == POLLYUFC_ISOLATION_AUTO && pays);
}

/* Adds the kernel's loops from position `first` up to `end`, with a band for each level of tiles.
 */
static __isl_give isl_schedule_node *grow_outer(const struct tree_builder *builder,
                                                __isl_take isl_schedule_node *node,
                                                const struct pollyufc_kernel *kernel,
                                                const struct pollyufc_tiling *tiling,
                                                unsigned first, unsigned end, unsigned fork) {
  const struct pollyufc_band *band = kernel->band;
  for (unsigned next = first + 1; first < end; next++) {
    bool ends_level = next == tiling->second || next == tiling->points;
    if (next != end && next != fork && next != tiling->first && !ends_level)
      continue;
    node = insert_band(
        node, make_partials(builder, band, band->set, &tiling->loops.loops[first], next - first),
        isl_ast_loop_atomic);
    bool isolated = ends_level && isolates(builder, kernel, tiling, next);
    if (isolated)
      node = pollyufc_isolate_tiles(node, tiled_part(band, &tiling->loops, next));
    node = leave_band(node, first == fork);
    first = next;
  }
  return node;
}

/* Returns the new band. */
static __isl_give isl_schedule_node *insert_copy_loops(__isl_take isl_schedule_node *leaf,
                                                       const struct pollyufc_pack *pack,
                                                       const struct pollyufc_loop *loops,
                                                       unsigned count) {
  isl_ctx *ctx = isl_set_get_ctx(pack->copies);
  isl_union_pw_aff_list *partials = isl_union_pw_aff_list_alloc(ctx, count);
  for (unsigned p = 0; p < count; p++)
    partials = isl_union_pw_aff_list_add(
        partials, add_blocks(isl_union_pw_aff_empty_ctx(ctx),
                             member_of_copies(pack, loops[p].member), loops[p].size));
  return insert_band(leaf, partials, isl_ast_loop_atomic);
}

/* The complete blocks of the innermost loop get their own code, which is a few moves. */
static __isl_give isl_schedule_node *finish_copies(const struct tree_builder *builder,
                                                   __isl_take isl_schedule_node *node,
                                                   const struct pollyufc_pack *pack,
                                                   const struct pollyufc_loops *loops) {
  int top = isl_schedule_node_get_tree_depth(node);
  unsigned block = 0, member = loops->loops[loops->count - 1].member;
  while (block < loops->count && loops->loops[block].size == 1)
    block++;
  if (!builder->options || block == loops->count)
    return insert_copy_loops(node, pack, loops->loops, loops->count);
  if (block > 0)
    node = isl_schedule_node_child(insert_copy_loops(node, pack, loops->loops, block), 0);
  isl_set *span = isl_set_eliminate(isl_set_copy(pack->copies), isl_dim_set, 0, member);
  span =
      isl_set_eliminate(span, isl_dim_set, member + 1, isl_set_dim(span, isl_dim_set) - member - 1);
  node = pollyufc_isolate_tiles(insert_copy_loops(node, pack, &loops->loops[block], 1), span);
  node = insert_copy_loops(isl_schedule_node_child(node, 0), pack, &loops->loops[block + 1],
                           loops->count - block - 1);
  return climb_to(node, top);
}

/* Fills the buffers whose copies run at this position, and returns the leaf for all the rest. */
static __isl_give isl_schedule_node *grow_copies(const struct tree_builder *builder,
                                                 __isl_take isl_schedule_node *node,
                                                 const struct pollyufc_kernel *kernel,
                                                 const struct pollyufc_tiling *tiling,
                                                 unsigned position) {
  const struct pollyufc_scop *scop = builder->scop;
  isl_union_set_list *filters = isl_union_set_list_alloc(scop->ctx, 0);
  isl_union_set *rest = isl_union_set_universe(pollyufc_stmts_domain(scop, kernel->band->set));
  const struct pollyufc_pack *packs[POLLYUFC_TUNING_MAX_PACKS];
  unsigned count = 0;
  for (unsigned p = 0; p < builder->packs->count; p++) {
    const struct pollyufc_pack *pack = &builder->packs->packs[p];
    if (!packs_for(builder, pack, kernel->band->set) || pack->position < position)
      continue;
    isl_set *copies = isl_set_universe(isl_set_get_space(pack->copies));
    if (pack->position > position) {
      rest = isl_union_set_add_set(rest, copies);
      continue;
    }
    packs[count++] = pack;
    filters = isl_union_set_list_add(filters, isl_union_set_from_set(copies));
  }
  node = isl_schedule_node_insert_sequence(node, isl_union_set_list_add(filters, rest));
  for (unsigned p = 0; p < count; p++) {
    struct pollyufc_loops loops = pollyufc_pack_loops(kernel, tiling, packs[p]);
    node = finish_copies(builder, isl_schedule_node_grandchild(node, p, 0), packs[p], &loops);
    node = isl_schedule_node_grandparent(node);
  }
  return isl_schedule_node_grandchild(node, count, 0);
}

static __isl_give isl_schedule_node *finish_kernel(const struct tree_builder *builder,
                                                   __isl_take isl_schedule_node *node,
                                                   const struct pollyufc_kernel *kernel,
                                                   struct pollyufc_around around) {
  struct pollyufc_tiling tiling = pollyufc_kernel_tile(kernel, builder->candidate->tile_levels);
  unsigned fork = pollyufc_find_fork(kernel, &tiling, around);
  int top = isl_schedule_node_get_tree_depth(node);
  unsigned outer = tiling.points - pollyufc_kernel_is_micro(kernel);
  node = grow_outer(builder, node, kernel, &tiling, 0, outer, fork);
  if (outer < tiling.points)
    node = grow_copies(builder, node, kernel, &tiling, outer);
  node = grow_outer(builder, node, kernel, &tiling, outer, tiling.points, fork);
  if (kernel->packed_accesses)
    node = grow_copies(builder, node, kernel, &tiling, tiling.points);
  node = grow_outer(builder, node, kernel, &tiling, tiling.points, tiling.inner, fork);
  return climb_to(finish_blocks(builder, node, kernel), top);
}

static __isl_give isl_schedule_node *finish_list(const struct tree_builder *builder,
                                                 __isl_take isl_schedule_node *node,
                                                 const struct pollyufc_part *first,
                                                 struct pollyufc_around around);

static bool has_packs(const struct tree_builder *builder, pollyufc_stmt_set set) {
  for (unsigned p = 0; p < builder->packs->count; p++)
    if (packs_for(builder, &builder->packs->packs[p], set))
      return true;
  return false;
}

/* Adds a loop of the source, or one over its strips, for `cycles` of work in all. */
static __isl_give isl_schedule_node *grow_shared(const struct tree_builder *builder,
                                                 __isl_take isl_schedule_node *node,
                                                 pollyufc_stmt_set set, struct pollyufc_loop loop,
                                                 double cycles, struct pollyufc_around *around) {
  const struct pollyufc_scop *scop = builder->scop;
  double trips = ceil(pollyufc_stmts_dominant(scop, set)->trips[loop.member] / loop.size);
  bool forks = pollyufc_fork_pays(around, cycles) && trips >= scop->input->target.threads &&
               !has_packs(builder, set) && !pollyufc_stmts_is_carried(scop, set, loop.member);
  around->runs *= trips;
  around->may_fork &= !forks;
  return leave_band(
      insert_band(node, make_partials(builder, NULL, set, &loop, 1), isl_ast_loop_atomic), forks);
}

static __isl_give isl_schedule_node *finish_part(const struct tree_builder *builder,
                                                 __isl_take isl_schedule_node *node,
                                                 const struct pollyufc_part *part,
                                                 struct pollyufc_around around) {
  if (part->kind == POLLYUFC_PART_KERNEL)
    return finish_kernel(builder, node, &part->kernel, around);
  if (part->kind == POLLYUFC_PART_STATEMENT)
    return node;
  int top = isl_schedule_node_get_tree_depth(node);
  node = grow_shared(builder, node, part->set, (struct pollyufc_loop){part->level, 1}, part->cycles,
                     &around);
  return climb_to(finish_list(builder, node, part->inside, around), top);
}

/* The set's instances, and those of its copies. */
static __isl_give isl_union_set *instances_of(const struct tree_builder *builder,
                                              pollyufc_stmt_set set) {
  isl_union_set *instances = pollyufc_stmts_domain(builder->scop, set);
  for (unsigned p = 0; p < builder->packs->count; p++)
    if (packs_for(builder, &builder->packs->packs[p], set))
      instances = isl_union_set_add_set(instances, isl_set_copy(builder->packs->packs[p].copies));
  return instances;
}

static __isl_give isl_schedule_node *finish_list(const struct tree_builder *builder,
                                                 __isl_take isl_schedule_node *node,
                                                 const struct pollyufc_part *first,
                                                 struct pollyufc_around around) {
  if (!first->next)
    return finish_part(builder, node, first, around);
  isl_union_set_list *filters = isl_union_set_list_alloc(builder->scop->ctx, 0);
  for (const struct pollyufc_part *part = first; part; part = part->next)
    filters =
        isl_union_set_list_add(filters, isl_union_set_universe(instances_of(builder, part->set)));
  node = isl_schedule_node_insert_sequence(node, filters);
  int position = 0;
  for (const struct pollyufc_part *part = first; part; part = part->next) {
    node = finish_part(builder, isl_schedule_node_grandchild(node, position++, 0), part, around);
    node = isl_schedule_node_grandparent(node);
  }
  return node;
}

/* Adds the loops over time tiles. For threads, the first runs over wavefronts of tiles, and the
 * second over the tiles of one, which do not depend on each other:
 *
 *   { S[t, i] -> [floor(t / 32) + floor((2t + i) / 1024), floor(t / 32)] }
 *
 * They must be one band. To generate a loop over that sum alone, isl looks for its stride among
 * numbers that grow without end, within a few of the operations that a quota counts. */
static __isl_give isl_schedule_node *grow_time_tiles(const struct tree_builder *builder,
                                                     __isl_take isl_schedule_node *node,
                                                     struct pollyufc_around *around) {
  const struct pollyufc_band *band = builder->candidate->outer_band;
  const struct pollyufc_loops *loops = &builder->candidate->outer_loops;
  isl_union_pw_aff_list *partials =
      make_partials(builder, band, band->set, loops->loops, loops->count);
  bool forks = around->may_fork && loops->count > 1;
  if (forks) {
    isl_union_pw_aff *front = isl_union_pw_aff_list_get_at(partials, 0);
    front = isl_union_pw_aff_add(front, isl_union_pw_aff_list_get_at(partials, 1));
    partials = isl_union_pw_aff_list_insert(isl_union_pw_aff_list_drop(partials, 1, 1), 0, front);
  }
  around->may_fork = false;
  node = insert_band(node, partials, isl_ast_loop_atomic);
  if (builder->options && builder->options->first_level == POLLYUFC_ISOLATION_ALWAYS)
    node = pollyufc_isolate_tiles(node, tiled_part(band, loops, loops->count));
  if (forks)
    node = isl_schedule_node_child(pollyufc_mark_parallel(node, 1), 0);
  return isl_schedule_node_child(node, 0);
}

/* Makes the packs that the distribution's kernels read. */
static bool add_packs(struct tree_builder *builder, const struct pollyufc_part *part) {
  struct pollyufc_packs *packs = builder->packs;
  for (; part; part = part->next) {
    if (part->kind == POLLYUFC_PART_LOOP && !add_packs(builder, part->inside))
      return false;
    uint32_t accesses = part->kind == POLLYUFC_PART_KERNEL ? part->kernel.packed_accesses : 0;
    for (; accesses; accesses &= accesses - 1) {
      struct pollyufc_tiling tiling =
          pollyufc_kernel_tile(&part->kernel, builder->candidate->tile_levels);
      unsigned number = builder->first_pack + packs->count;
      if (number == POLLYUFC_TUNING_MAX_PACKS || !tiling.is_tiled)
        return false;
      packs->packs[packs->count++] =
          pollyufc_pack_make(&part->kernel, &tiling, __builtin_ctz(accesses), number);
      if (!packs->packs[packs->count - 1].copies)
        return false;
    }
  }
  return true;
}

__isl_give isl_schedule *pollyufc_tree_build(const struct pollyufc_scop *scop,
                                             const struct pollyufc_candidate *candidate,
                                             const struct pollyufc_tuning_options *options,
                                             unsigned first_pack, struct pollyufc_packs *packs) {
  struct tree_builder builder = {scop, candidate, options, packs, first_pack};
  struct pollyufc_around around = {1, scop->input->target.threads > 1};
  if (!add_packs(&builder, candidate->distribution))
    return NULL;
  double cycles = 0;
  for (const struct pollyufc_part *part = candidate->distribution; part; part = part->next)
    cycles += part->cycles;
  isl_schedule_node *node = isl_schedule_node_from_domain(instances_of(&builder, candidate->nest));
  node = isl_schedule_node_child(node, 0);
  bool has_window = pollyufc_stmts_dominant(scop, candidate->nest)->window > 0;
  if (has_window)
    node = grow_loops(&builder, node, NULL, candidate->nest, candidate->outer_loops.loops,
                      candidate->outer_loops.count, isl_ast_loop_atomic);
  else if (candidate->outer_band)
    node = grow_time_tiles(&builder, node, &around);
  else if (candidate->outer_loops.count > 0)
    node = grow_shared(&builder, node, candidate->nest, candidate->outer_loops.loops[0], cycles,
                       &around);
  if (candidate->outer_loops.count > 0 && !has_window)
    around.may_fork = false;
  node = finish_list(&builder, node, candidate->distribution, around);
  isl_schedule *schedule = isl_schedule_node_get_schedule(node);
  isl_schedule_node_free(node);
  return schedule;
}
