#include "tuning/legality.h"

#include "analysis/walk.h"

#include <isl/aff.h>
#include <isl/schedule_node.h>
#include <isl/union_set.h>

/* Each function here takes the dependences that the nodes above have left unordered. `parallel`
 * is the member of the next band that threads divide, if it is not negative. */
static bool orders(__isl_take isl_schedule_node *node, __isl_take isl_union_map *open,
                   int parallel);

static bool is_none(__isl_take isl_union_map *pairs) {
  isl_bool empty = isl_union_map_is_empty(pairs);
  isl_union_map_free(pairs);
  return empty == isl_bool_true;
}

static bool band_orders(__isl_keep isl_schedule_node *band, __isl_take isl_union_map *open,
                        int parallel) {
  isl_multi_union_pw_aff *members = isl_schedule_node_band_get_partial_schedule(band);
  bool legal = members;
  for (int m = 0; legal && m < isl_multi_union_pw_aff_size(members); m++) {
    isl_multi_union_pw_aff *member =
        isl_multi_union_pw_aff_from_union_pw_aff(isl_multi_union_pw_aff_get_at(members, m));
    legal = is_none(isl_union_map_lex_gt_at_multi_union_pw_aff(
        isl_union_map_copy(open), isl_multi_union_pw_aff_copy(member)));
    if (m == parallel)
      legal &= is_none(isl_union_map_lex_lt_at_multi_union_pw_aff(
          isl_union_map_copy(open), isl_multi_union_pw_aff_copy(member)));
    open = isl_union_map_eq_at_multi_union_pw_aff(open, member);
  }
  isl_multi_union_pw_aff_free(members);
  return orders(isl_schedule_node_get_child(band, 0), open, -1) && legal;
}

/* The children of a sequence must divide its instances, and nothing may lead back to an earlier
 * one. Those of a set may run in any order. */
static bool children_order(__isl_keep isl_schedule_node *node, __isl_take isl_union_map *open) {
  bool in_any_order = isl_schedule_node_get_type(node) == isl_schedule_node_set, legal = true;
  isl_union_set *left = isl_schedule_node_get_domain(node);
  isl_union_set *earlier = isl_union_set_empty_ctx(isl_schedule_node_get_ctx(node));
  for (int c = 0; legal && c < isl_schedule_node_n_children(node); c++) {
    isl_schedule_node *child = isl_schedule_node_get_child(node, c);
    isl_union_set *own = isl_schedule_node_filter_get_filter(child);
    isl_union_map *from =
        isl_union_map_intersect_domain_union_set(isl_union_map_copy(open), isl_union_set_copy(own));
    isl_union_map *inside =
        isl_union_map_intersect_range_union_set(isl_union_map_copy(from), isl_union_set_copy(own));
    legal = isl_union_set_is_disjoint(own, earlier) == isl_bool_true &&
            (!in_any_order || isl_union_map_is_subset(from, inside) == isl_bool_true);
    legal &= is_none(isl_union_map_intersect_range_union_set(from, isl_union_set_copy(earlier)));
    legal &= orders(child, inside, -1);
    earlier = isl_union_set_union(earlier, own);
  }
  legal = legal && isl_union_set_is_subset(left, earlier) == isl_bool_true;
  isl_union_set_free(left);
  isl_union_set_free(earlier);
  isl_union_map_free(open);
  return legal;
}

static bool orders(__isl_take isl_schedule_node *node, __isl_take isl_union_map *open,
                   int parallel) {
  bool legal = false;
  switch (isl_schedule_node_get_type(node)) {
  case isl_schedule_node_band:
    legal = band_orders(node, open, parallel);
    break;
  case isl_schedule_node_sequence:
  case isl_schedule_node_set:
    legal = children_order(node, open);
    break;
  case isl_schedule_node_domain:
  case isl_schedule_node_filter:
  case isl_schedule_node_mark:
    legal = orders(isl_schedule_node_get_child(node, 0), open,
                   parallel < 0 ? pollyufc_parallel_member(node) : parallel);
    break;
  case isl_schedule_node_leaf:
    legal = is_none(open);
    break;
  default:
    isl_union_map_free(open);
  }
  isl_schedule_node_free(node);
  return legal;
}

bool pollyufc_schedule_is_legal(__isl_keep isl_schedule *schedule,
                                __isl_keep isl_union_map *dependences) {
  isl_union_set *statements = isl_union_set_universe(isl_schedule_get_domain(schedule));
  isl_union_map *open = isl_union_map_copy(dependences);
  open = isl_union_map_intersect_domain_union_set(open, isl_union_set_copy(statements));
  open = isl_union_map_intersect_range_union_set(open, statements);
  return orders(isl_schedule_get_root(schedule), open, -1);
}
