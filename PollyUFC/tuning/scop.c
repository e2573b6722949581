#include "tuning/scop.h"

#include "tuning/sizes.h"

#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/schedule_node.h>
#include <isl/union_set.h>
#include <isl/val.h>
#include <math.h>
#include <string.h>

/* Stands for the step of an address that is not affine: far, and no multiple of anything. */
static const double IRREGULAR_STEP_BYTES = 100003;

__isl_give isl_aff *pollyufc_stmt_coordinate(const struct pollyufc_stmt *stmt, unsigned dimension) {
  isl_local_space *space = isl_local_space_from_space(isl_set_get_space(stmt->domain));
  isl_aff *coordinate = isl_aff_var_on_domain(space, isl_dim_set, dimension);
  for (unsigned e = 0; e < dimension; e++)
    coordinate = isl_aff_set_coefficient_si(coordinate, isl_dim_in, e, stmt->skew[dimension][e]);
  return coordinate;
}

void pollyufc_stmt_unskew(const struct pollyufc_stmt *stmt, int step[MAX_DEPTH]) {
  for (unsigned d = stmt->depth; d-- > 0;)
    for (unsigned e = 0; e < d; e++)
      step[d] += stmt->skew[d][e] * step[e];
}

bool pollyufc_stmt_is_repeated(const struct pollyufc_stmt *stmt) {
  for (unsigned o = 0; o < stmt->source->access_count; o++)
    if (stmt->source->accesses[o].is_write && stmt->references[o].steps[0] != 0)
      return false;
  return true;
}

double pollyufc_reference_step(const struct pollyufc_reference *reference,
                               const int step[MAX_DEPTH]) {
  double bytes = 0;
  for (unsigned d = 0; d < MAX_DEPTH; d++)
    bytes += reference->steps[d] * step[d];
  return bytes;
}

bool pollyufc_reference_is_parallel(const struct pollyufc_reference *a,
                                    const struct pollyufc_reference *b) {
  for (unsigned d = 0; d < MAX_DEPTH; d++)
    if (a->steps[d] != b->steps[d])
      return false;
  return a->access->array == b->access->array;
}

__isl_give isl_union_set *pollyufc_stmts_domain(const struct pollyufc_scop *scop,
                                                pollyufc_stmt_set set) {
  isl_union_set *domain = isl_union_set_empty_ctx(scop->ctx);
  for (; set; set = pollyufc_stmts_rest(set))
    domain =
        isl_union_set_add_set(domain, isl_set_copy(scop->stmts[pollyufc_stmts_first(set)].domain));
  return domain;
}

pollyufc_stmt_set pollyufc_stmts_at(const struct pollyufc_scop *scop,
                                    __isl_keep isl_schedule_node *node) {
  isl_union_set *instances = isl_schedule_node_get_domain(node);
  pollyufc_stmt_set set = 0;
  for (unsigned s = 0; s < scop->stmt_count; s++) {
    isl_space *space = isl_set_get_space(scop->stmts[s].domain);
    if (isl_union_set_contains(instances, space) == isl_bool_true)
      set |= pollyufc_stmts_of(s);
    isl_space_free(space);
  }
  isl_union_set_free(instances);
  return set;
}

const struct pollyufc_stmt *pollyufc_stmts_dominant(const struct pollyufc_scop *scop,
                                                    pollyufc_stmt_set set) {
  const struct pollyufc_stmt *dominant = &scop->stmts[pollyufc_stmts_first(set)];
  for (; set; set = pollyufc_stmts_rest(set)) {
    const struct pollyufc_stmt *stmt = &scop->stmts[pollyufc_stmts_first(set)];
    if (stmt->depth > dominant->depth ||
        (stmt->depth == dominant->depth && stmt->instances > dominant->instances))
      dominant = stmt;
  }
  return dominant;
}

pollyufc_stmt_set pollyufc_stmts_in_loop(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                                         unsigned statement, unsigned level) {
  pollyufc_stmt_set found = pollyufc_stmts_of(statement);
  for (unsigned s = 0; s < scop->stmt_count; s++)
    if (pollyufc_stmts_has(set, s) && scop->stmts[s].depth > level &&
        scop->stmts[s].loops[level] == scop->stmts[statement].loops[level])
      found |= pollyufc_stmts_of(s);
  return found;
}

bool pollyufc_stmts_is_perfect(const struct pollyufc_scop *scop, pollyufc_stmt_set set) {
  const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(scop, set);
  return dominant->depth > 0 &&
         pollyufc_stmts_in_loop(scop, set, dominant - scop->stmts, dominant->depth - 1) == set;
}

bool pollyufc_stmts_writes(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                           unsigned array) {
  for (; set; set = pollyufc_stmts_rest(set)) {
    const struct pollyufc_statement *source = scop->stmts[pollyufc_stmts_first(set)].source;
    for (unsigned o = 0; o < source->access_count; o++)
      if (source->accesses[o].is_write && source->accesses[o].array == array)
        return true;
  }
  return false;
}

/* The loops around a place in the original schedule. */
struct loop_path {
  unsigned depth;
  unsigned loops[MAX_DEPTH];
};

static void add_stmts_at_leaf(struct pollyufc_scop *scop, __isl_keep isl_schedule_node *leaf,
                              const struct loop_path *place) {
  isl_union_set *instances = isl_schedule_node_get_domain(leaf);
  for (unsigned b = 0; b < scop->input->nest->statement_count; b++) {
    const struct pollyufc_statement *source = &scop->input->nest->statements[b];
    isl_space *space = isl_set_get_space(source->domain);
    if (isl_union_set_contains(instances, space) == isl_bool_true &&
        isl_space_dim(space, isl_dim_set) == (int)place->depth &&
        scop->stmt_count < MAX_STATEMENTS) {
      struct pollyufc_stmt *stmt = &scop->stmts[scop->stmt_count++];
      stmt->source = source;
      stmt->domain = source->domain;
      stmt->depth = place->depth;
      memcpy(stmt->loops, place->loops, sizeof place->loops);
    }
    isl_space_free(space);
  }
  isl_union_set_free(instances);
}

/* Lists the statements in the order of the source, and numbers the loops around them from 1. */
static void add_stmts(struct pollyufc_scop *scop, __isl_take isl_schedule_node *node,
                      struct loop_path place, unsigned *loop_count) {
  enum isl_schedule_node_type type = isl_schedule_node_get_type(node);
  if (type == isl_schedule_node_leaf)
    add_stmts_at_leaf(scop, node, &place);
  int members = type == isl_schedule_node_band ? isl_schedule_node_band_n_member(node) : 0;
  for (; members > 0 && place.depth < MAX_DEPTH; members--)
    place.loops[place.depth++] = ++*loop_count;
  for (int c = 0; c < isl_schedule_node_n_children(node); c++)
    add_stmts(scop, isl_schedule_node_get_child(node, c), place, loop_count);
  isl_schedule_node_free(node);
}

static void evaluate_sizes(struct pollyufc_scop *scop) {
  const struct pollyufc_nest *nest = scop->input->nest;
  for (unsigned s = 0; s < nest->size_count; s++) {
    isl_set *sizes = isl_set_copy(scop->sizes);
    isl_pw_aff *size =
        nest->derived_sizes[s]
            ? isl_pw_aff_intersect_params(isl_pw_aff_copy(nest->derived_sizes[s]), sizes)
            : isl_pw_aff_param_on_domain_id(sizes, isl_id_copy(nest->sizes[s]));
    double value = pollyufc_val_to_double(isl_pw_aff_max_val(size));
    scop->values[s] = fabs(value) < 0x1p62 ? (int64_t)value : 0;
  }
}

static double stride_bytes(const struct pollyufc_scop *scop, const struct pollyufc_stride *stride) {
  double bytes = (double)stride->bytes;
  for (unsigned f = 0; f < stride->factor_count; f++)
    bytes *= fmin(fmax((double)scop->values[stride->factors[f]], 1), INT32_MAX);
  return bytes;
}

static isl_stat keep_piece(__isl_take isl_set *where, __isl_take isl_multi_aff *piece, void *user) {
  isl_multi_aff **kept = user;
  isl_set_free(where);
  isl_multi_aff_free(*kept);
  *kept = piece;
  return isl_stat_ok;
}

/* One piece of an access's subscripts at the assumed sizes; NULL if they are no function. */
static __isl_give isl_multi_aff *find_subscripts(const struct pollyufc_scop *scop,
                                                 const struct pollyufc_access *access) {
  isl_set *pairs =
      pollyufc_sizes_apply(scop->sizes, isl_map_wrap(isl_map_copy(access->subscripts)));
  isl_map *elements = isl_set_unwrap(pairs);
  isl_multi_aff *subscripts = NULL;
  if (isl_map_is_single_valued(elements) == isl_bool_true) {
    isl_pw_multi_aff *function = isl_pw_multi_aff_from_map(isl_map_copy(elements));
    isl_pw_multi_aff_foreach_piece(function, keep_piece, &subscripts);
    isl_pw_multi_aff_free(function);
  }
  isl_map_free(elements);
  return subscripts;
}

static void add_subscript(struct pollyufc_reference *reference, __isl_take isl_aff *subscript,
                          double bytes) {
  bool divides = isl_aff_dim(subscript, isl_dim_div) > 0;
  reference->is_irregular |= divides;
  reference->offset += bytes * pollyufc_val_to_double(isl_aff_get_constant_val(subscript));
  for (int d = 0; d < isl_aff_dim(subscript, isl_dim_in); d++) {
    double weight = pollyufc_val_to_double(isl_aff_get_coefficient_val(subscript, isl_dim_in, d));
    bool involved = isl_aff_involves_dims(subscript, isl_dim_in, d, 1) == isl_bool_true;
    reference->steps[d] += divides ? involved * IRREGULAR_STEP_BYTES : weight * bytes;
  }
  isl_aff_free(subscript);
}

/* The steps are those of the iterators, until `unskew_loop` has run. */
static struct pollyufc_reference make_reference(const struct pollyufc_scop *scop,
                                                const struct pollyufc_access *access,
                                                unsigned depth) {
  struct pollyufc_reference reference = {
      .access = access, .bytes = access->bytes, .is_scalar = pollyufc_access_is_scalar(access)};
  if (reference.is_scalar)
    return reference;
  isl_multi_aff *subscripts = find_subscripts(scop, access);
  reference.is_irregular = !subscripts;
  for (unsigned d = 0; !subscripts && d < depth; d++)
    reference.steps[d] = IRREGULAR_STEP_BYTES;
  const struct pollyufc_array *array = &scop->input->nest->arrays[access->array];
  for (unsigned d = 0; subscripts && d < array->rank; d++)
    add_subscript(&reference, isl_multi_aff_get_at(subscripts, d),
                  stride_bytes(scop, &array->strides[d]));
  isl_multi_aff_free(subscripts);
  return reference;
}

/* Bit e of the result is set if some bound ties dimension `d` to dimension e, and bit MAX_DEPTH if
 * one ties it to a parameter. */
static unsigned find_ties(__isl_keep isl_set *domain, unsigned d) {
  isl_constraint_list *bounds = pollyufc_set_constraints(isl_set_copy(domain));
  int parameters = isl_set_dim(domain, isl_dim_param);
  unsigned ties = 0;
  for (int c = 0; c < isl_constraint_list_size(bounds); c++) {
    isl_constraint *bound = isl_constraint_list_get_at(bounds, c);
    if (pollyufc_constraint_coefficient(bound, isl_dim_set, d) != 0) {
      for (int e = 0; e < isl_set_dim(domain, isl_dim_set); e++)
        ties |= (unsigned)(pollyufc_constraint_coefficient(bound, isl_dim_set, e) != 0) << e;
      if (isl_constraint_involves_dims(bound, isl_dim_param, 0, parameters) == isl_bool_true)
        ties |= 1u << MAX_DEPTH;
    }
    isl_constraint_free(bound);
  }
  isl_constraint_list_free(bounds);
  return ties & ~(1u << d);
}

/* How many addresses in the set would not move with coordinate `outer`, if coordinate `inner`
 * had this `skew` by it. */
static unsigned count_still(const struct pollyufc_scop *scop, pollyufc_stmt_set set, unsigned inner,
                            unsigned outer, int skew) {
  unsigned still = 0;
  for (; set; set = pollyufc_stmts_rest(set)) {
    const struct pollyufc_stmt *stmt = &scop->stmts[pollyufc_stmts_first(set)];
    for (unsigned o = 0; o < stmt->source->access_count; o++)
      still += stmt->references[o].steps[outer] == skew * stmt->references[o].steps[inner];
  }
  return still;
}

static void skew_by(struct pollyufc_scop *scop, pollyufc_stmt_set set, unsigned inner,
                    unsigned outer, int skew) {
  for (; set; set = pollyufc_stmts_rest(set)) {
    struct pollyufc_stmt *stmt = &scop->stmts[pollyufc_stmts_first(set)];
    stmt->skew[inner][outer] += skew;
    for (unsigned e = 0; e < outer; e++)
      stmt->skew[inner][e] += skew * stmt->skew[outer][e];
    for (unsigned o = 0; o < stmt->source->access_count; o++)
      stmt->references[o].steps[outer] -= skew * stmt->references[o].steps[inner];
  }
}

/* Gives the loop at `level` around the set the coordinate that makes its addresses simplest. */
static void unskew_loop(struct pollyufc_scop *scop, pollyufc_stmt_set set, unsigned level) {
  unsigned ties = find_ties(pollyufc_stmts_dominant(scop, set)->domain, level);
  for (unsigned outer = level; outer-- > 0;)
    for (int skew = 1; (ties >> outer & 1) && skew >= -1; skew -= 2)
      if (count_still(scop, set, level, outer, skew) > count_still(scop, set, level, outer, 0))
        skew_by(scop, set, level, outer, skew);
}

static void unskew_loops(struct pollyufc_scop *scop) {
  for (unsigned level = 1; level < MAX_DEPTH; level++)
    for (unsigned s = 0; s < scop->stmt_count; s++) {
      pollyufc_stmt_set set = pollyufc_stmts_in_loop(scop, UINT64_MAX, s, level);
      if (scop->stmts[s].depth > level && pollyufc_stmts_first(set) == s)
        unskew_loop(scop, set, level);
    }
}

/* A loop whose bounds involve another loop is taken to cover half of its bounding box. */
static void measure(const struct pollyufc_scop *scop, struct pollyufc_stmt *stmt) {
  isl_space *space = isl_space_map_from_set(isl_set_get_space(stmt->domain));
  isl_multi_aff *coordinates = isl_multi_aff_identity(space);
  for (unsigned d = 0; d < stmt->depth; d++)
    coordinates = isl_multi_aff_set_at(coordinates, d, pollyufc_stmt_coordinate(stmt, d));
  isl_set *points = isl_set_copy(stmt->domain);
  points = isl_set_apply(points, isl_map_from_multi_aff(coordinates));
  isl_set *sized = pollyufc_sizes_apply(scop->sizes, isl_set_copy(points));
  stmt->instances = isl_set_is_empty(sized) == isl_bool_false;
  for (unsigned d = 0; d < stmt->depth; d++) {
    double lowest = pollyufc_set_lowest(sized, d);
    unsigned ties = find_ties(points, d);
    stmt->extents[d] = fmin(fmax(pollyufc_set_highest(sized, d) - lowest + 1, 1), 0x1p40);
    stmt->is_fixed[d] = !ties && lowest == 0;
    stmt->trips[d] = fmax(stmt->extents[d] / (ties % (1u << MAX_DEPTH) ? 2 : 1), 1);
    stmt->instances *= ties % (1u << d) ? stmt->trips[d] : stmt->extents[d];
  }
  isl_set_free(sized);
  isl_set_free(points);
}

static void measure_references(const struct pollyufc_scop *scop, struct pollyufc_stmt *stmt) {
  const struct pollyufc_hierarchy *caches = &scop->input->machine->hierarchy;
  for (unsigned o = 0; o < stmt->source->access_count; o++) {
    struct pollyufc_reference *reference = &stmt->references[o];
    double span_bytes = 0;
    for (unsigned d = 0; d < stmt->depth; d++)
      span_bytes += fabs(reference->steps[d]) * (stmt->extents[d] - 1);
    while (reference->outgrown_levels < caches->level_count &&
           span_bytes > (double)caches->levels[reference->outgrown_levels].bytes)
      reference->outgrown_levels++;
  }
}

static __isl_give isl_map *unless_empty(__isl_take isl_map *pairs) {
  return isl_map_is_empty(pairs) == isl_bool_false ? pairs : isl_map_free(pairs);
}

static void add_edge(struct pollyufc_scop *scop, unsigned source, unsigned target) {
  const struct pollyufc_stmt *from = &scop->stmts[source], *to = &scop->stmts[target];
  isl_space *space = isl_space_map_from_domain_and_range(isl_set_get_space(from->domain),
                                                         isl_set_get_space(to->domain));
  isl_map *pairs = unless_empty(isl_union_map_extract_map(scop->input->dependences, space));
  if (!pairs)
    return;
  struct pollyufc_edge *edge = &scop->edges[scop->edge_count++];
  *edge = (struct pollyufc_edge){.source = source, .target = target, .pairs = {pairs}};
  for (unsigned d = 0; d < from->depth && from->loops[d] == to->loops[d] && edge->pairs[d]; d++)
    edge->pairs[d + 1] =
        unless_empty(isl_map_equate(isl_map_copy(edge->pairs[d]), isl_dim_in, d, isl_dim_out, d));
}

static bool add_references(struct pollyufc_scop *scop) {
  for (unsigned s = 0; s < scop->stmt_count; s++) {
    struct pollyufc_stmt *stmt = &scop->stmts[s];
    stmt->references =
        pollyufc_arena_take(scop->arena, stmt->source->access_count, sizeof *stmt->references);
    if (!stmt->references)
      return false;
    for (unsigned o = 0; o < stmt->source->access_count; o++)
      stmt->references[o] = make_reference(scop, &stmt->source->accesses[o], stmt->depth);
  }
  return true;
}

unsigned pollyufc_window_side(const struct pollyufc_target *target) {
  enum { MULTIPLE = 48 }; /* The rows and the columns of a micro-kernel's block divide it. */
  return (unsigned)sqrt((double)target->buffer_bytes / sizeof(double)) / MULTIPLE * MULTIPLE;
}

static void find_windows(struct pollyufc_scop *scop) {
  for (unsigned s = 0; s < scop->stmt_count; s++) {
    if (!(scop->input->window_users >> (scop->stmts[s].source - scop->input->nest->statements) & 1))
      continue;
    for (pollyufc_stmt_set rest = pollyufc_stmts_in_loop(scop, UINT64_MAX, s, 0); rest;
         rest = pollyufc_stmts_rest(rest))
      scop->stmts[pollyufc_stmts_first(rest)].window = pollyufc_window_side(&scop->input->target);
  }
}

static bool is_within_limits(const struct pollyufc_nest *nest) {
  for (unsigned s = 0; s < nest->statement_count; s++)
    if (isl_set_dim(nest->statements[s].domain, isl_dim_set) > MAX_DEPTH)
      return false;
  return nest->statement_count > 0 && nest->statement_count <= MAX_STATEMENTS &&
         nest->size_count <= POLLYUFC_MAX_SIZES;
}

struct pollyufc_scop *pollyufc_scop_make(const struct pollyufc_tuning_input *input,
                                         struct pollyufc_arena *arena) {
  unsigned count = input->nest->statement_count;
  struct pollyufc_scop *scop =
      is_within_limits(input->nest) ? pollyufc_arena_take(arena, 1, sizeof *scop) : NULL;
  if (!scop)
    return NULL;
  scop->input = input;
  scop->arena = arena;
  scop->core = pollyufc_core_describe(input->machine->cpu, input->machine->core_limits);
  scop->ctx = isl_schedule_get_ctx(input->nest->schedule);
  scop->sizes = pollyufc_sizes_assume(input);
  evaluate_sizes(scop);
  scop->edges = pollyufc_arena_take(arena, count, count * sizeof *scop->edges);
  add_stmts(scop, isl_schedule_get_root(input->nest->schedule), (struct loop_path){0},
            &(unsigned){0});
  if (!scop->sizes || !scop->edges || scop->stmt_count != count || !add_references(scop)) {
    pollyufc_scop_clear(scop);
    return NULL;
  }
  unskew_loops(scop);
  find_windows(scop);
  for (unsigned s = 0; s < scop->stmt_count; s++) {
    measure(scop, &scop->stmts[s]);
    measure_references(scop, &scop->stmts[s]);
    for (unsigned t = 0; t < scop->stmt_count; t++)
      add_edge(scop, s, t);
  }
  return scop;
}

void pollyufc_scop_clear(struct pollyufc_scop *scop) {
  if (!scop)
    return;
  for (unsigned e = 0; e < scop->edge_count; e++)
    for (unsigned d = 0; d <= MAX_DEPTH; d++)
      isl_map_free(scop->edges[e].pairs[d]);
  isl_set_free(scop->sizes);
}
