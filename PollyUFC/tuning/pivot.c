#include "tuning/pivot.h"

/* The iterations, without a statement's name, that write an element which the whole run reads. */
static __isl_give isl_set *find_pivots(const struct pollyufc_subject *subject) {
  unsigned last = subject->depth - 1;
  const struct pollyufc_reference *first = subject->references;
  const struct pollyufc_reference *end = first + subject->body->operand_count;
  for (const struct pollyufc_reference *write = first; write < end; write++)
    for (const struct pollyufc_reference *read = first; read < write; read++)
      if (write->operand->is_write && write->steps[last] != 0 && read->steps[last] == 0 &&
          read->operand->storage == write->operand->storage && !write->is_irregular)
        return isl_set_reset_tuple_id(isl_map_domain(isl_map_intersect(
            isl_map_copy(write->operand->elements), isl_map_copy(read->operand->elements))));
  return NULL;
}

static __isl_give isl_set *earlier_in_run(__isl_take isl_set *iterations, unsigned last) {
  isl_map *earlier = isl_map_universe(isl_space_map_from_set(isl_set_get_space(iterations)));
  for (unsigned d = 0; d < last; d++)
    earlier = isl_map_equate(earlier, isl_dim_in, d, isl_dim_out, d);
  return isl_set_apply(iterations, isl_map_order_gt(earlier, isl_dim_in, last, isl_dim_out, last));
}

static __isl_give isl_union_set *instances_at(const struct pollyufc_study *study,
                                              pollyufc_group group,
                                              __isl_take isl_set *iterations) {
  isl_union_set *instances = isl_union_set_empty_ctx(study->ctx);
  for (; group; group = pollyufc_group_rest(group)) {
    isl_set *domain = study->subjects[pollyufc_group_first(group)].body->domain;
    isl_set *own = isl_set_set_tuple_id(isl_set_copy(iterations), isl_set_get_tuple_id(domain));
    own = isl_set_coalesce(isl_set_intersect(own, isl_set_copy(domain)));
    instances = isl_union_set_add_set(instances, own);
  }
  isl_set_free(iterations);
  return instances;
}

static bool is_independent(const struct pollyufc_study *study, pollyufc_group group, unsigned last,
                           __isl_keep isl_union_set *instances) {
  isl_union_map *carried = isl_union_map_empty_ctx(study->ctx);
  for (unsigned e = 0; e < study->edge_count; e++) {
    isl_map *pairs = pollyufc_edge_within(&study->edges[e], group, last);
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

__isl_give isl_union_set_list *pollyufc_split_at_pivot(const struct pollyufc_study *study,
                                                       pollyufc_group group) {
  unsigned last = pollyufc_group_leader(study, group)->depth - 1;
  isl_set *pivots = NULL;
  for (pollyufc_group rest = group; rest && !pivots; rest = pollyufc_group_rest(rest))
    pivots = find_pivots(&study->subjects[pollyufc_group_first(rest)]);
  if (!pivots)
    return NULL;
  isl_set *before =
      isl_set_subtract(earlier_in_run(isl_set_copy(pivots), last), isl_set_copy(pivots));
  isl_set *after = isl_set_complement(isl_set_union(isl_set_copy(before), isl_set_copy(pivots)));
  isl_union_set *parts[] = {instances_at(study, group, before), instances_at(study, group, pivots),
                            instances_at(study, group, after)};
  bool frees =
      is_independent(study, group, last, parts[0]) && is_independent(study, group, last, parts[2]);
  isl_union_set_list *list = isl_union_set_list_alloc(study->ctx, 3);
  for (unsigned p = 0; p < 3; p++)
    list = isl_union_set_list_add(list, parts[p]);
  return frees ? list : isl_union_set_list_free(list);
}
