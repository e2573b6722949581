#include "analysis/walk.h"

#include "analysis/encoder.h"
#include "analysis/quota.h"

#include <isl/schedule_node.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <stdlib.h>
#include <string.h>

struct walk {
  FILE *out;
  const struct pollyufc_nest *nest;
  bool is_lenient; /* Accesses that are no single affine function are simplified or left out. */
  unsigned piece_count, piece_limit;
  unsigned depth;
  unsigned shared_depth; /* The least depth since the last piece. */
  int loops_to_parallel; /* 1 if the next loop is divided among threads, and so on; else 0. */
  isl_pw_aff_list *members[POLLYUFC_MAX_LOOPS]; /* A function for each statement. */
  isl_map *extensions[POLLYUFC_MAX_STATEMENTS];

  /* Of the statement at hand. */
  unsigned statement;
  struct pollyufc_piece_loop loops[POLLYUFC_MAX_LOOPS];
  struct pollyufc_piece_access accesses[POLLYUFC_MAX_ACCESSES];
  struct pollyufc_matrix matrix;
};

/* The statement with this id, or the number of statements. */
static unsigned find_statement(const struct walk *walk, __isl_take isl_id *id) {
  unsigned index = 0;
  while (index < walk->nest->statement_count && walk->nest->statements[index].id != id)
    index++;
  isl_id_free(id);
  return index;
}

/* Disjoint convex parts, whose existential variables are all quotients. */
static __isl_give isl_basic_set_list *convex_parts(__isl_take isl_set *set) {
  if (isl_set_n_basic_set(set) > 1)
    set = isl_set_coalesce(set);
  set = isl_set_make_disjoint(isl_set_compute_divs(set));
  isl_basic_set_list *parts = isl_set_get_basic_set_list(set);
  isl_set_free(set);
  return parts;
}

static bool write_piece(struct walk *walk, struct pollyufc_piece *piece) {
  piece->shared_depth = walk->shared_depth;
  if (walk->piece_count >= walk->piece_limit ||
      !pollyufc_encode_piece(walk->out, &walk->matrix, piece))
    return false;
  walk->piece_count++;
  walk->shared_depth = walk->depth;
  return true;
}

/* Writes a piece for each part of the statement's extension, if it has one. */
static bool write_extended(struct walk *walk, struct pollyufc_piece *piece) {
  isl_map *extension = walk->extensions[walk->statement];
  if (!extension)
    return write_piece(walk, piece);
  isl_basic_set_list *parts = convex_parts(isl_map_wrap(isl_map_copy(extension)));
  bool ok = parts;
  for (int i = 0; ok && i < isl_basic_set_list_size(parts); i++) {
    piece->extension = isl_basic_set_unwrap(isl_basic_set_list_get_at(parts, i));
    ok = piece->extension && write_piece(walk, piece);
    isl_basic_map_free(piece->extension);
  }
  isl_basic_set_list_free(parts);
  return ok;
}

static bool write_pieces(struct walk *walk, __isl_take isl_set *instances, bool counts_instances,
                         const struct pollyufc_piece_access *accesses, unsigned access_count) {
  struct pollyufc_piece piece = {.statement = walk->statement,
                                 .counts_instances = counts_instances,
                                 .depth = walk->depth,
                                 .loops = walk->loops,
                                 .access_count = access_count,
                                 .accesses = accesses};
  isl_basic_set_list *parts = convex_parts(instances);
  bool ok = parts;
  for (int i = 0; ok && i < isl_basic_set_list_size(parts); i++) {
    piece.domain = isl_basic_set_list_get_at(parts, i);
    ok = write_extended(walk, &piece);
    isl_basic_set_free(piece.domain);
  }
  isl_basic_set_list_free(parts);
  return ok;
}

struct access_split {
  struct walk *walk;
  isl_set *instances;
  const struct pollyufc_access *access;
  isl_multi_aff *everywhere; /* The subscripts, if one function gives them for all instances. */
};

/* Subscripts that hold for only some instances get pieces of their own. */
static isl_stat split_access(__isl_take isl_set *where, __isl_take isl_multi_aff *subscripts,
                             void *user) {
  struct access_split *split = user;
  isl_bool covers = split->walk->is_lenient ? isl_bool_true : isl_set_plain_is_universe(where);
  if (covers == isl_bool_false)
    covers = isl_set_is_subset(split->instances, where);
  bool ok = covers >= 0;
  if (covers == isl_bool_true && !split->everywhere) {
    split->everywhere = isl_multi_aff_copy(subscripts);
  } else if (covers == isl_bool_false) {
    isl_set *some = isl_set_intersect(isl_set_copy(split->instances), isl_set_copy(where));
    ok = write_pieces(split->walk, some, false,
                      &(struct pollyufc_piece_access){split->access, subscripts}, 1);
  }
  isl_set_free(where);
  isl_multi_aff_free(subscripts);
  return ok ? isl_stat_ok : isl_stat_error;
}

static bool write_instances(struct walk *walk, __isl_keep isl_set *instances) {
  const struct pollyufc_statement *statement = &walk->nest->statements[walk->statement];
  bool ok = walk->is_lenient || statement->access_count <= POLLYUFC_MAX_ACCESSES;
  unsigned count = 0;
  for (unsigned i = 0; ok && i < statement->access_count && count < POLLYUFC_MAX_ACCESSES; i++) {
    struct access_split split = {walk, instances, &statement->accesses[i], NULL};
    if (pollyufc_access_is_scalar(split.access))
      continue;
    isl_map *elements = isl_map_copy(split.access->subscripts);
    isl_pw_multi_aff *function =
        isl_pw_multi_aff_from_map(split.access->is_wide ? isl_map_lexmin(elements) : elements);
    ok = isl_pw_multi_aff_foreach_piece(function, split_access, &split) >= 0 || walk->is_lenient;
    isl_pw_multi_aff_free(function);
    if (split.everywhere)
      walk->accesses[count++] = (struct pollyufc_piece_access){split.access, split.everywhere};
  }
  ok = ok && write_pieces(walk, isl_set_copy(instances), true, walk->accesses, count);
  while (count > 0)
    isl_multi_aff_free(walk->accesses[--count].subscripts);
  return ok;
}

/* The counter of the loop at `depth` as a function of the statement at hand. */
static __isl_give isl_pw_aff *find_member(const struct walk *walk, unsigned depth) {
  for (int i = 0; i < isl_pw_aff_list_size(walk->members[depth]); i++) {
    isl_pw_aff *member = isl_pw_aff_list_get_at(walk->members[depth], i);
    isl_id *id = isl_pw_aff_get_tuple_id(member, isl_dim_in);
    bool found = id == walk->nest->statements[walk->statement].id;
    isl_id_free(id);
    if (found)
      return member;
    isl_pw_aff_free(member);
  }
  return NULL;
}

struct member_split {
  struct walk *walk;
  isl_set *instances;
  unsigned depth;
  bool is_piecewise;
};

static bool split_members(struct walk *walk, __isl_keep isl_set *instances, unsigned depth);

static isl_stat split_member(__isl_take isl_set *where, __isl_take isl_aff *value, void *user) {
  struct member_split *split = user;
  isl_set *instances = isl_set_copy(split->instances);
  isl_bool is_empty = isl_bool_false;
  if (split->is_piecewise) {
    instances = isl_set_intersect(instances, isl_set_copy(where));
    is_empty = isl_set_is_empty(instances);
  }
  split->walk->loops[split->depth].value = value;
  bool ok = is_empty == isl_bool_true ||
            (is_empty == isl_bool_false && split_members(split->walk, instances, split->depth + 1));
  split->walk->loops[split->depth].value = NULL;
  isl_set_free(instances);
  isl_set_free(where);
  isl_aff_free(value);
  return ok ? isl_stat_ok : isl_stat_error;
}

/* Splits the instances until each loop from `depth` on has one affine function. */
static bool split_members(struct walk *walk, __isl_keep isl_set *instances, unsigned depth) {
  if (depth == walk->depth)
    return write_instances(walk, instances);
  isl_pw_aff *member = find_member(walk, depth);
  if (!member)
    return isl_set_is_empty(instances) == isl_bool_true;
  struct member_split split = {walk, instances, depth, isl_pw_aff_n_piece(member) > 1};
  bool ok = isl_pw_aff_foreach_piece(member, split_member, &split) >= 0;
  isl_pw_aff_free(member);
  return ok;
}

/* The instances of the statement at hand, or NULL if there are none. */
static __isl_give isl_set *find_instances(const struct walk *walk, __isl_keep isl_set_list *sets) {
  for (int i = 0; i < isl_set_list_size(sets); i++) {
    isl_set *set = isl_set_list_get_at(sets, i);
    isl_id *id = isl_set_has_tuple_id(set) == isl_bool_true ? isl_set_get_tuple_id(set) : NULL;
    bool found = id == walk->nest->statements[walk->statement].id;
    isl_id_free(id);
    if (found)
      return set;
    isl_set_free(set);
  }
  return NULL;
}

static bool walk_leaf(struct walk *walk, __isl_keep isl_union_set *live) {
  isl_set_list *sets = isl_union_set_get_set_list(live);
  bool ok = sets;
  for (unsigned i = 0; ok && i < walk->nest->statement_count; i++) {
    walk->statement = i;
    isl_set *instances = find_instances(walk, sets);
    isl_size outer = walk->extensions[i] ? isl_map_dim(walk->extensions[i], isl_dim_in) : 0;
    if (instances)
      ok = outer >= 0 && (unsigned)outer <= walk->depth && split_members(walk, instances, outer);
    isl_set_free(instances);
  }
  isl_set_list_free(sets);
  return ok;
}

static bool walk_node(struct walk *walk, __isl_keep isl_schedule_node *node,
                      __isl_keep isl_union_set *live);

static bool walk_children(struct walk *walk, __isl_keep isl_schedule_node *node,
                          __isl_keep isl_union_set *live) {
  isl_size count = isl_schedule_node_n_children(node);
  bool ok = count >= 0 && live;
  int loops_to_parallel = walk->loops_to_parallel;
  for (int i = 0; ok && i < count; i++) {
    isl_schedule_node *child = isl_schedule_node_get_child(node, i);
    walk->loops_to_parallel = loops_to_parallel;
    ok = walk_node(walk, child, live);
    isl_schedule_node_free(child);
  }
  walk->loops_to_parallel = 0;
  return ok;
}

static bool push_loop(struct walk *walk, __isl_keep isl_schedule_node *band,
                      __isl_keep isl_multi_union_pw_aff *schedule, int position) {
  if (walk->depth == POLLYUFC_MAX_LOOPS)
    return false;
  bool is_unrolled =
      isl_schedule_node_band_member_get_ast_loop_type(band, position) == isl_ast_loop_unroll ||
      isl_schedule_node_band_member_get_isolate_ast_loop_type(band, position) ==
          isl_ast_loop_unroll;
  walk->loops[walk->depth].flags = (walk->loops_to_parallel == 1 ? POLLYUFC_LOOP_PARALLEL : 0) |
                                   (is_unrolled ? POLLYUFC_LOOP_UNROLLED : 0);
  walk->loops_to_parallel -= walk->loops_to_parallel > 0;
  isl_union_pw_aff *member = isl_multi_union_pw_aff_get_at(schedule, position);
  walk->members[walk->depth] = isl_union_pw_aff_get_pw_aff_list(member);
  isl_union_pw_aff_free(member);
  return walk->members[walk->depth++];
}

static bool walk_band(struct walk *walk, __isl_keep isl_schedule_node *band,
                      __isl_keep isl_union_set *live) {
  unsigned outer = walk->depth;
  isl_multi_union_pw_aff *schedule = isl_schedule_node_band_get_partial_schedule(band);
  bool ok = schedule;
  for (int i = 0; ok && i < isl_schedule_node_band_n_member(band); i++)
    ok = push_loop(walk, band, schedule, i);
  isl_multi_union_pw_aff_free(schedule);
  ok = ok && walk_children(walk, band, live);
  while (walk->depth > outer)
    isl_pw_aff_list_free(walk->members[--walk->depth]);
  if (walk->shared_depth > outer)
    walk->shared_depth = outer;
  return ok;
}

static isl_stat note_extension(__isl_take isl_map *extension, void *user) {
  struct walk *walk = user;
  unsigned statement = find_statement(walk, isl_map_get_tuple_id(extension, isl_dim_out));
  if (statement == walk->nest->statement_count) {
    isl_map_free(extension);
    return isl_stat_ok;
  }
  isl_map_free(walk->extensions[statement]);
  walk->extensions[statement] = extension;
  return isl_stat_ok;
}

/* The instances that reach a node's children. Those of an extension are left unbounded here: each
 * piece takes the extension's constraints, which costs less than projecting them. */
static __isl_give isl_union_set *pass_down(struct walk *walk, __isl_keep isl_schedule_node *node,
                                           __isl_take isl_union_set *live) {
  if (isl_schedule_node_get_type(node) == isl_schedule_node_filter)
    return isl_union_set_intersect(live, isl_schedule_node_filter_get_filter(node));
  isl_union_map *extension = isl_schedule_node_extension_get_extension(node);
  if (isl_union_map_foreach_map(extension, note_extension, walk) < 0)
    live = isl_union_set_free(live);
  return isl_union_set_union(live, isl_union_map_range(isl_union_map_universe(extension)));
}

int pollyufc_parallel_member(__isl_keep isl_schedule_node *node) {
  if (isl_schedule_node_get_type(node) != isl_schedule_node_mark)
    return -1;
  isl_id *id = isl_schedule_node_mark_get_id(node);
  const char *name = isl_id_get_name(id);
  int loops = (int)(uintptr_t)isl_id_get_user(id);
  bool is_parallel = name && strcmp(name, POLLYUFC_PARALLEL_MARK) == 0;
  isl_id_free(id);
  return !is_parallel ? -1 : loops ? loops - 1 - isl_schedule_node_get_schedule_depth(node) : 0;
}

static bool walk_node(struct walk *walk, __isl_keep isl_schedule_node *node,
                      __isl_keep isl_union_set *live) {
  switch (isl_schedule_node_get_type(node)) {
  case isl_schedule_node_error:
  case isl_schedule_node_expansion:
    return false;
  case isl_schedule_node_leaf:
    return walk_leaf(walk, live);
  case isl_schedule_node_band:
    return walk_band(walk, node, live);
  case isl_schedule_node_filter:
  case isl_schedule_node_extension: {
    isl_union_set *passed = pass_down(walk, node, isl_union_set_copy(live));
    bool ok = walk_children(walk, node, passed);
    isl_union_set_free(passed);
    return ok;
  }
  case isl_schedule_node_mark:
    if (pollyufc_parallel_member(node) >= 0)
      walk->loops_to_parallel = pollyufc_parallel_member(node) + 1;
    return walk_children(walk, node, live);
  default:
    return walk_children(walk, node, live);
  }
}

static struct walk *walk_create(FILE *out, const struct pollyufc_nest *nest) {
  struct walk *walk = calloc(1, sizeof *walk);
  if (walk) {
    walk->out = out;
    walk->nest = walk->matrix.nest = nest;
    walk->piece_limit = POLLYUFC_MAX_PIECES;
  }
  return walk;
}

bool pollyufc_walk_schedule(FILE *out, const struct pollyufc_nest *nest) {
  struct walk *walk = walk_create(out, nest);
  if (!walk)
    return false;
  isl_schedule_node *root = isl_schedule_get_root(nest->schedule);
  isl_union_set *domain = isl_schedule_get_domain(nest->schedule);
  bool ok = walk_node(walk, root, domain);
  isl_union_set_free(domain);
  isl_schedule_node_free(root);
  for (unsigned i = 0; i < nest->statement_count; i++)
    isl_map_free(walk->extensions[i]);
  free(walk);
  /* A look-up that ran out of the quota looks like one that found nothing. */
  return ok && isl_ctx_last_error(isl_schedule_get_ctx(nest->schedule)) != isl_error_quota;
}

/* Writes all of the statement's pieces, or none. */
static bool try_instances(struct walk *walk, __isl_take isl_set *instances) {
  long position = ftell(walk->out);
  unsigned piece_count = walk->piece_count;
  bool ok = instances && write_instances(walk, instances);
  isl_set_free(instances);
  if (!ok) {
    fseek(walk->out, position, SEEK_SET);
    walk->piece_count = piece_count;
  }
  return ok;
}

/* Tries the statement's own domain, then a convex set around it. */
static void write_statement(struct walk *walk, __isl_keep isl_set *instances, unsigned long quota) {
  isl_ctx *ctx = isl_set_get_ctx(instances);
  walk->piece_limit = walk->piece_count + POLLYUFC_MAX_PIECES / walk->nest->statement_count;
  pollyufc_quota_renew(ctx, quota);
  if (try_instances(walk, isl_set_copy(instances)))
    return;
  pollyufc_quota_renew(ctx, quota);
  isl_basic_set *hull = isl_set_simple_hull(isl_set_remove_divs(isl_set_copy(instances)));
  if (!try_instances(walk, isl_set_from_basic_set(hull)))
    pollyufc_encode_unknown(walk->out, walk->statement);
  pollyufc_quota_renew(ctx, quota);
}

bool pollyufc_walk_statements(FILE *out, const struct pollyufc_nest *nest, unsigned long quota) {
  struct walk *walk = walk_create(out, nest);
  if (!walk)
    return false;
  walk->is_lenient = true;
  isl_ctx *ctx = isl_schedule_get_ctx(nest->schedule);
  pollyufc_quota_renew(ctx, quota);
  isl_union_set *domain = isl_schedule_get_domain(nest->schedule);
  isl_set_list *sets = isl_union_set_get_set_list(domain);
  for (unsigned i = 0; i < nest->statement_count; i++) {
    walk->statement = i;
    pollyufc_quota_renew(ctx, quota);
    isl_set *instances = find_instances(walk, sets);
    if (instances)
      write_statement(walk, instances, quota);
    isl_set_free(instances);
  }
  isl_set_list_free(sets);
  isl_union_set_free(domain);
  free(walk);
  return true;
}
