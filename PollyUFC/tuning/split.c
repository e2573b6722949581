#include "tuning/split.h"

/* The iterations, without a statement's name, that write an element which the whole run reads:
 * { [k, i, j] : j = k } for d[i][j] and d[i][k]. */
static __isl_give isl_set *find_split_points(const struct pollyufc_stmt *stmt) {
  unsigned last = stmt->depth - 1;
  const struct pollyufc_reference *first = stmt->references;
  const struct pollyufc_reference *end = first + stmt->source->access_count;
  for (const struct pollyufc_reference *write = first; write < end; write++)
    for (const struct pollyufc_reference *read = first; read < write; read++)
      if (write->access->is_write && write->steps[last] != 0 && read->steps[last] == 0 &&
          read->access->array == write->access->array && !write->is_irregular)
        return isl_set_reset_tuple_id(isl_map_domain(isl_map_intersect(
            isl_map_copy(write->access->subscripts), isl_map_copy(read->access->subscripts))));
  return NULL;
}

/* Their image under { [k, i, j] -> [k, i, j'] : j' < j }. */
static __isl_give isl_set *earlier_in_run(__isl_take isl_set *iterations, unsigned last) {
  isl_map *earlier =
      pollyufc_same_outer(isl_space_map_from_set(isl_set_get_space(iterations)), last);
  return isl_set_apply(iterations, isl_map_order_gt(earlier, isl_dim_in, last, isl_dim_out, last));
}

static __isl_give isl_union_set *instances_at(const struct pollyufc_scop *scop,
                                              pollyufc_stmt_set set,
                                              __isl_take isl_set *iterations) {
  isl_union_set *instances = isl_union_set_empty_ctx(scop->ctx);
  for (; set; set = pollyufc_stmts_rest(set)) {
    isl_set *domain = scop->stmts[pollyufc_stmts_first(set)].domain;
    isl_set *own = isl_set_set_tuple_id(isl_set_copy(iterations), isl_set_get_tuple_id(domain));
    own = isl_set_coalesce(isl_set_intersect(own, isl_set_copy(domain)));
    instances = isl_union_set_add_set(instances, own);
  }
  isl_set_free(iterations);
  return instances;
}

static bool is_independent(const struct pollyufc_scop *scop, pollyufc_stmt_set set, unsigned last,
                           __isl_keep isl_union_set *instances) {
  isl_union_map *carried = isl_union_map_empty_ctx(scop->ctx);
  for (unsigned e = 0; e < scop->edge_count; e++) {
    isl_map *pairs = pollyufc_edge_within(&scop->edges[e], set, last);
    if (pairs)
      carried = isl_union_map_add_map(
          carried, isl_map_order_lt(isl_map_copy(pairs), isl_dim_in, last, isl_dim_out, last));
  }
  carried = isl_union_map_intersect_domain_union_set(carried, isl_union_set_copy(instances));
  carried = isl_union_map_intersect_range_union_set(carried, isl_union_set_copy(instances));
  isl_bool none = isl_union_map_is_empty(carried);
  isl_union_map_free(carried);
  return none == isl_bool_true;
}

__isl_give isl_union_set_list *pollyufc_split_index_set(const struct pollyufc_scop *scop,
                                                        pollyufc_stmt_set set) {
  unsigned last = pollyufc_stmts_dominant(scop, set)->depth - 1;
  isl_set *points = NULL;
  for (pollyufc_stmt_set rest = set; rest && !points; rest = pollyufc_stmts_rest(rest))
    points = find_split_points(&scop->stmts[pollyufc_stmts_first(rest)]);
  if (!points)
    return NULL;
  isl_set *before =
      isl_set_subtract(earlier_in_run(isl_set_copy(points), last), isl_set_copy(points));
  isl_set *after = isl_set_complement(isl_set_union(isl_set_copy(before), isl_set_copy(points)));
  isl_union_set *parts[] = {instances_at(scop, set, before), instances_at(scop, set, points),
                            instances_at(scop, set, after)};
  bool frees =
      is_independent(scop, set, last, parts[0]) && is_independent(scop, set, last, parts[2]);
  isl_union_set_list *list = isl_union_set_list_alloc(scop->ctx, 3);
  for (unsigned p = 0; p < 3; p++)
    list = isl_union_set_list_add(list, parts[p]);
  return frees ? list : isl_union_set_list_free(list);
}
