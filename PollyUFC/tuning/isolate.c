#include "tuning/isolate.h"

#include <isl/union_set.h>
#include <isl/val.h>

__isl_give isl_set *pollyufc_complete_tiles(__isl_take isl_set *domain, __isl_take isl_map *tile) {
  isl_set *outside = isl_set_complement(isl_set_copy(domain));
  isl_set *partial = isl_set_apply(outside, isl_map_copy(tile));
  isl_set *touched = isl_set_apply(domain, tile);
  return isl_set_coalesce(isl_set_subtract(touched, partial));
}

/* The loops down to and including the band, for any instance in the space of `domain`:
 * { S[i, j] -> [floor(i / 32), floor(j / 32)] }. */
static __isl_give isl_map *tile_of_instance(__isl_keep isl_schedule_node *band,
                                            __isl_keep isl_set *domain) {
  isl_schedule_node *child = isl_schedule_node_get_child(band, 0);
  isl_multi_union_pw_aff *loops = isl_schedule_node_get_prefix_schedule_multi_union_pw_aff(child);
  isl_schedule_node_free(child);
  isl_multi_pw_aff *own =
      isl_multi_union_pw_aff_extract_multi_pw_aff(loops, isl_set_get_space(domain));
  isl_multi_union_pw_aff_free(loops);
  own = isl_multi_pw_aff_gist(own, isl_multi_pw_aff_domain(isl_multi_pw_aff_copy(own)));
  return isl_map_from_multi_pw_aff(own);
}

__isl_give isl_schedule_node *pollyufc_isolate_tiles(__isl_take isl_schedule_node *node,
                                                     __isl_take isl_set *domain) {
  int outer = isl_schedule_node_get_schedule_depth(node);
  isl_map *tile = tile_of_instance(node, domain);
  isl_set *complete = pollyufc_complete_tiles(domain, tile);
  if (isl_set_is_empty(complete) != isl_bool_false) {
    isl_set_free(complete);
    return node;
  }
  isl_map *split =
      isl_map_move_dims(isl_map_from_range(complete), isl_dim_in, 0, isl_dim_out, 0, outer);
  isl_set *option = isl_set_set_tuple_name(isl_map_wrap(split), "isolate");
  isl_union_set *options = isl_schedule_node_band_get_ast_build_options(node);
  node = isl_schedule_node_band_set_ast_build_options(node, isl_union_set_add_set(options, option));
  for (int m = 0; m < isl_schedule_node_band_n_member(node); m++) {
    node = isl_schedule_node_band_member_set_ast_loop_type(node, m, isl_ast_loop_atomic);
    node = isl_schedule_node_band_member_set_isolate_ast_loop_type(node, m, isl_ast_loop_atomic);
  }
  return node;
}

__isl_give isl_multi_aff *pollyufc_kernel_blocks(const struct pollyufc_kernel *kernel,
                                                 unsigned statement) {
  isl_multi_aff *blocks = pollyufc_band_members(kernel->band, statement);
  for (unsigned member = 0; member < kernel->band->depth; member++) {
    isl_aff *block =
        isl_aff_scale_down_ui(isl_multi_aff_get_at(blocks, member), kernel->factors[member]);
    blocks = isl_multi_aff_set_at(blocks, member, isl_aff_floor(block));
  }
  return blocks;
}

static __isl_give isl_map *block_map(const struct pollyufc_kernel *kernel, unsigned statement) {
  return isl_map_from_multi_aff(pollyufc_kernel_blocks(kernel, statement));
}

/* The blocks that the loop body fills, and in which no other statement has an instance. */
static __isl_give isl_set *complete_blocks(const struct pollyufc_kernel *kernel,
                                           pollyufc_stmt_set body) {
  unsigned first = pollyufc_stmts_first(body);
  isl_set *complete = pollyufc_complete_tiles(isl_set_copy(kernel->band->scop->stmts[first].domain),
                                              block_map(kernel, first));
  for (pollyufc_stmt_set rest = kernel->band->set & ~body; rest; rest = pollyufc_stmts_rest(rest)) {
    unsigned other = pollyufc_stmts_first(rest);
    isl_set *touched = isl_set_apply(isl_set_copy(kernel->band->scop->stmts[other].domain),
                                     block_map(kernel, other));
    complete = isl_set_subtract(complete, isl_set_remove_divs(touched));
  }
  return isl_set_coalesce(complete);
}

/* The blocks that come no later in the innermost loop than one of `blocks`: their image under
 * { [b, j] -> [b, j'] : j' <= j }. */
static __isl_give isl_set *up_to(__isl_take isl_set *blocks, unsigned inner_member) {
  isl_map *earlier = isl_map_universe(isl_space_map_from_set(isl_set_get_space(blocks)));
  for (int member = 0; member < isl_set_dim(blocks, isl_dim_set); member++)
    earlier = member == (int)inner_member
                  ? isl_map_order_ge(earlier, isl_dim_in, member, isl_dim_out, member)
                  : isl_map_equate(earlier, isl_dim_in, member, isl_dim_out, member);
  return isl_set_coalesce(isl_set_apply(blocks, earlier));
}

static void add_range(const struct pollyufc_kernel *kernel, __isl_take isl_set *blocks,
                      pollyufc_stmt_set body, struct pollyufc_ranges *ranges) {
  isl_union_set *instances = isl_union_set_empty_ctx(kernel->band->scop->ctx);
  for (pollyufc_stmt_set rest = body ? body : kernel->band->set; rest;
       rest = pollyufc_stmts_rest(rest)) {
    unsigned s = pollyufc_stmts_first(rest);
    isl_set *domain = kernel->band->scop->stmts[s].domain;
    isl_set *own =
        isl_set_preimage_multi_aff(isl_set_copy(blocks), pollyufc_kernel_blocks(kernel, s));
    own = isl_set_coalesce(isl_set_intersect(own, isl_set_copy(domain)));
    if (isl_set_is_empty(own) == isl_bool_true)
      isl_set_free(own);
    else
      instances = isl_union_set_add_set(instances, own);
  }
  isl_set_free(blocks);
  if (isl_union_set_n_set(instances) == 0) {
    isl_union_set_free(instances);
    return;
  }
  POLLYUFC_ASSERT(ranges->count < POLLYUFC_MAX_RANGES);
  ranges->bodies[ranges->count] = body;
  ranges->instances[ranges->count++] = instances;
}

struct pollyufc_ranges pollyufc_kernel_isolate(const struct pollyufc_kernel *kernel) {
  const struct pollyufc_band *band = kernel->band;
  struct pollyufc_ranges ranges = {0};
  isl_set *left = isl_set_universe(isl_space_set_alloc(kernel->band->scop->ctx, 0, band->depth));
  pollyufc_stmt_set rest = band->set, body;
  for (;
       ranges.count + 3 <= POLLYUFC_MAX_RANGES && (body = pollyufc_band_next_loop_body(band, rest));
       rest &= ~body) {
    isl_set *complete = isl_set_intersect(complete_blocks(kernel, body), isl_set_copy(left));
    complete = isl_set_coalesce(complete);
    isl_set *done = up_to(isl_set_copy(complete), kernel->loops.loops[kernel->inner].member);
    isl_set *before = isl_set_subtract(isl_set_copy(done), isl_set_copy(complete));
    add_range(kernel, isl_set_intersect(before, isl_set_copy(left)), 0, &ranges);
    add_range(kernel, complete, body, &ranges);
    left = isl_set_coalesce(isl_set_subtract(left, done));
  }
  add_range(kernel, left, 0, &ranges);
  return ranges;
}
