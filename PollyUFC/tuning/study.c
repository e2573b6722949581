#include "tuning/study.h"

#include "tuning/sizes.h"

#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/schedule_node.h>
#include <isl/union_set.h>
#include <isl/val.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Stands for the step of an address that is not affine: far, and no multiple of anything. */
static const double IRREGULAR_STEP_BYTES = 100003;

__isl_give isl_aff *pollyufc_subject_coordinate(const struct pollyufc_subject *subject,
                                                unsigned dimension) {
  isl_local_space *space = isl_local_space_from_space(isl_set_get_space(subject->body->domain));
  isl_aff *coordinate = isl_aff_var_on_domain(space, isl_dim_set, dimension);
  for (unsigned e = 0; e < dimension; e++)
    coordinate = isl_aff_set_coefficient_si(coordinate, isl_dim_in, e, subject->lean[dimension][e]);
  return coordinate;
}

void pollyufc_subject_straighten(const struct pollyufc_subject *subject, int step[MAX_DEPTH]) {
  for (unsigned d = subject->depth; d-- > 0;)
    for (unsigned e = 0; e < d; e++)
      step[d] += subject->lean[d][e] * step[e];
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
  return a->operand->storage == b->operand->storage;
}

__isl_give isl_union_set *pollyufc_group_domain(const struct pollyufc_study *study,
                                                pollyufc_group group) {
  isl_union_set *domain = isl_union_set_empty_ctx(study->ctx);
  for (; group; group = pollyufc_group_rest(group))
    domain = isl_union_set_add_set(
        domain, isl_set_copy(study->subjects[pollyufc_group_first(group)].body->domain));
  return domain;
}

const struct pollyufc_subject *pollyufc_group_leader(const struct pollyufc_study *study,
                                                     pollyufc_group group) {
  const struct pollyufc_subject *leader = &study->subjects[pollyufc_group_first(group)];
  for (; group; group = pollyufc_group_rest(group)) {
    const struct pollyufc_subject *subject = &study->subjects[pollyufc_group_first(group)];
    if (subject->depth > leader->depth ||
        (subject->depth == leader->depth && subject->instances > leader->instances))
      leader = subject;
  }
  return leader;
}

pollyufc_group pollyufc_group_in_loop(const struct pollyufc_study *study, pollyufc_group group,
                                      unsigned statement, unsigned level) {
  pollyufc_group found = pollyufc_group_of(statement);
  for (unsigned s = 0; s < study->subject_count; s++)
    if (pollyufc_group_has(group, s) && study->subjects[s].depth > level &&
        study->subjects[s].loops[level] == study->subjects[statement].loops[level])
      found |= pollyufc_group_of(s);
  return found;
}

bool pollyufc_group_is_perfect(const struct pollyufc_study *study, pollyufc_group group) {
  const struct pollyufc_subject *leader = pollyufc_group_leader(study, group);
  return leader->depth > 0 &&
         pollyufc_group_in_loop(study, group, leader - study->subjects, leader->depth - 1) == group;
}

bool pollyufc_group_writes(const struct pollyufc_study *study, pollyufc_group group,
                           unsigned storage) {
  for (; group; group = pollyufc_group_rest(group)) {
    const struct pollyufc_body *body = study->subjects[pollyufc_group_first(group)].body;
    for (unsigned o = 0; o < body->operand_count; o++)
      if (body->operands[o].is_write && body->operands[o].storage == storage)
        return true;
  }
  return false;
}

/* The loops around a place in the original schedule. */
struct place {
  unsigned depth;
  unsigned loops[MAX_DEPTH];
};

static void add_subjects_at_leaf(struct pollyufc_study *study, __isl_keep isl_schedule_node *leaf,
                                 const struct place *place) {
  isl_union_set *instances = isl_schedule_node_get_domain(leaf);
  for (unsigned b = 0; b < study->problem->body_count; b++) {
    const struct pollyufc_body *body = &study->problem->bodies[b];
    isl_space *space = isl_set_get_space(body->domain);
    if (isl_union_set_contains(instances, space) == isl_bool_true &&
        isl_space_dim(space, isl_dim_set) == (int)place->depth &&
        study->subject_count < MAX_STATEMENTS) {
      struct pollyufc_subject *subject = &study->subjects[study->subject_count++];
      subject->body = body;
      subject->depth = place->depth;
      memcpy(subject->loops, place->loops, sizeof place->loops);
    }
    isl_space_free(space);
  }
  isl_union_set_free(instances);
}

/* Lists the statements in the order of the source, and numbers the loops around them from 1. */
static void add_subjects(struct pollyufc_study *study, __isl_take isl_schedule_node *node,
                         struct place place, unsigned *loop_count) {
  enum isl_schedule_node_type type = isl_schedule_node_get_type(node);
  if (type == isl_schedule_node_leaf)
    add_subjects_at_leaf(study, node, &place);
  int members = type == isl_schedule_node_band ? isl_schedule_node_band_n_member(node) : 0;
  for (; members > 0 && place.depth < MAX_DEPTH; members--)
    place.loops[place.depth++] = ++*loop_count;
  for (int c = 0; c < isl_schedule_node_n_children(node); c++)
    add_subjects(study, isl_schedule_node_get_child(node, c), place, loop_count);
  isl_schedule_node_free(node);
}

double pollyufc_study_stride_bytes(const struct pollyufc_study *study, unsigned storage,
                                   unsigned dimension) {
  const struct pollyufc_storage *array = &study->problem->storages[storage];
  double bytes = array->element_bytes;
  for (unsigned d = dimension + 1; d < array->rank; d++) {
    isl_pw_aff *length = isl_pw_aff_copy(array->lengths[d]);
    length = isl_pw_aff_intersect_params(length, isl_set_copy(study->sizes));
    bytes *= fmin(fmax(pollyufc_val_to_double(isl_pw_aff_max_val(length)), 1), INT32_MAX);
  }
  return bytes;
}

static isl_stat keep_piece(__isl_take isl_set *where, __isl_take isl_multi_aff *piece, void *user) {
  isl_multi_aff **kept = user;
  isl_set_free(where);
  isl_multi_aff_free(*kept);
  *kept = piece;
  return isl_stat_ok;
}

/* One piece of an operand's subscripts at the assumed sizes; NULL if they are no function. */
static __isl_give isl_multi_aff *find_subscripts(const struct pollyufc_study *study,
                                                 const struct pollyufc_operand *operand) {
  isl_set *pairs =
      pollyufc_sizes_apply(study->sizes, isl_map_wrap(isl_map_copy(operand->elements)));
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
                          double stride_bytes) {
  bool divides = isl_aff_dim(subscript, isl_dim_div) > 0;
  reference->is_irregular |= divides;
  reference->offset += stride_bytes * pollyufc_val_to_double(isl_aff_get_constant_val(subscript));
  for (int d = 0; d < isl_aff_dim(subscript, isl_dim_in); d++) {
    double weight = pollyufc_val_to_double(isl_aff_get_coefficient_val(subscript, isl_dim_in, d));
    bool involved = isl_aff_involves_dims(subscript, isl_dim_in, d, 1) == isl_bool_true;
    reference->steps[d] += divides ? involved * IRREGULAR_STEP_BYTES : weight * stride_bytes;
  }
  isl_aff_free(subscript);
}

/* The steps are those of the iterators, until `straighten_loop` has run. */
static struct pollyufc_reference make_reference(const struct pollyufc_study *study,
                                                const struct pollyufc_operand *operand,
                                                unsigned depth) {
  const struct pollyufc_storage *storage = &study->problem->storages[operand->storage];
  struct pollyufc_reference reference = {
      .operand = operand, .bytes = storage->element_bytes, .is_scalar = storage->rank == 0};
  if (reference.is_scalar)
    return reference;
  isl_multi_aff *subscripts = find_subscripts(study, operand);
  reference.is_irregular = !subscripts;
  for (unsigned d = 0; !subscripts && d < depth; d++)
    reference.steps[d] = IRREGULAR_STEP_BYTES;
  for (unsigned d = 0; subscripts && d < storage->rank; d++)
    add_subscript(&reference, isl_multi_aff_get_at(subscripts, d),
                  pollyufc_study_stride_bytes(study, operand->storage, d));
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

/* How many addresses in the group would not move with coordinate `outer`, if coordinate `inner`
 * leant on it by `lean`. */
static unsigned count_still(const struct pollyufc_study *study, pollyufc_group group,
                            unsigned inner, unsigned outer, int lean) {
  unsigned still = 0;
  for (; group; group = pollyufc_group_rest(group)) {
    const struct pollyufc_subject *subject = &study->subjects[pollyufc_group_first(group)];
    for (unsigned o = 0; o < subject->body->operand_count; o++)
      still += subject->references[o].steps[outer] == lean * subject->references[o].steps[inner];
  }
  return still;
}

static void lean_on(struct pollyufc_study *study, pollyufc_group group, unsigned inner,
                    unsigned outer, int lean) {
  for (; group; group = pollyufc_group_rest(group)) {
    struct pollyufc_subject *subject = &study->subjects[pollyufc_group_first(group)];
    subject->lean[inner][outer] += lean;
    for (unsigned e = 0; e < outer; e++)
      subject->lean[inner][e] += lean * subject->lean[outer][e];
    for (unsigned o = 0; o < subject->body->operand_count; o++)
      subject->references[o].steps[outer] -= lean * subject->references[o].steps[inner];
  }
}

/* Gives the loop at `level` around the group the coordinate that makes its addresses simplest. */
static void straighten_loop(struct pollyufc_study *study, pollyufc_group group, unsigned level) {
  unsigned ties = find_ties(pollyufc_group_leader(study, group)->body->domain, level);
  for (unsigned outer = level; outer-- > 0;)
    for (int lean = 1; (ties >> outer & 1) && lean >= -1; lean -= 2)
      if (count_still(study, group, level, outer, lean) >
          count_still(study, group, level, outer, 0))
        lean_on(study, group, level, outer, lean);
}

static void straighten_loops(struct pollyufc_study *study) {
  for (unsigned level = 1; level < MAX_DEPTH; level++)
    for (unsigned s = 0; s < study->subject_count; s++) {
      pollyufc_group group = pollyufc_group_in_loop(study, UINT64_MAX, s, level);
      if (study->subjects[s].depth > level && pollyufc_group_first(group) == s)
        straighten_loop(study, group, level);
    }
}

/* A loop whose bounds involve another loop is taken to cover half of its bounding box. */
static void measure(const struct pollyufc_study *study, struct pollyufc_subject *subject) {
  isl_space *space = isl_space_map_from_set(isl_set_get_space(subject->body->domain));
  isl_multi_aff *coordinates = isl_multi_aff_identity(space);
  for (unsigned d = 0; d < subject->depth; d++)
    coordinates = isl_multi_aff_set_at(coordinates, d, pollyufc_subject_coordinate(subject, d));
  isl_set *points = isl_set_copy(subject->body->domain);
  points = isl_set_apply(points, isl_map_from_multi_aff(coordinates));
  isl_set *sized = pollyufc_sizes_apply(study->sizes, isl_set_copy(points));
  subject->instances = isl_set_is_empty(sized) == isl_bool_false;
  for (unsigned d = 0; d < subject->depth; d++) {
    double lowest = pollyufc_set_lowest(sized, d);
    unsigned ties = find_ties(points, d);
    subject->extents[d] = fmin(fmax(pollyufc_set_highest(sized, d) - lowest + 1, 1), 0x1p40);
    subject->is_fixed[d] = !ties && lowest == 0;
    subject->trips[d] = fmax(subject->extents[d] / (ties % (1u << MAX_DEPTH) ? 2 : 1), 1);
    subject->instances *= ties % (1u << d) ? subject->trips[d] : subject->extents[d];
  }
  isl_set_free(sized);
  isl_set_free(points);
}

static void measure_references(const struct pollyufc_study *study,
                               struct pollyufc_subject *subject) {
  const struct pollyufc_hierarchy *caches = &study->problem->machine->hierarchy;
  for (unsigned o = 0; o < subject->body->operand_count; o++) {
    struct pollyufc_reference *reference = &subject->references[o];
    double span_bytes = 0;
    for (unsigned d = 0; d < subject->depth; d++)
      span_bytes += fabs(reference->steps[d]) * (subject->extents[d] - 1);
    reference->outgrows_l2 = span_bytes > caches->levels[caches->level_count > 1].bytes;
  }
}

static __isl_give isl_map *unless_empty(__isl_take isl_map *pairs) {
  return isl_map_is_empty(pairs) == isl_bool_false ? pairs : isl_map_free(pairs);
}

static void add_edge(struct pollyufc_study *study, unsigned source, unsigned target) {
  const struct pollyufc_subject *from = &study->subjects[source], *to = &study->subjects[target];
  isl_space *space = isl_space_map_from_domain_and_range(isl_set_get_space(from->body->domain),
                                                         isl_set_get_space(to->body->domain));
  isl_map *pairs = unless_empty(isl_union_map_extract_map(study->problem->dependences, space));
  if (!pairs)
    return;
  struct pollyufc_edge *edge = &study->edges[study->edge_count++];
  *edge = (struct pollyufc_edge){.source = source, .target = target, .pairs = {pairs}};
  for (unsigned d = 0; d < from->depth && from->loops[d] == to->loops[d] && edge->pairs[d]; d++)
    edge->pairs[d + 1] =
        unless_empty(isl_map_equate(isl_map_copy(edge->pairs[d]), isl_dim_in, d, isl_dim_out, d));
}

static bool add_references(struct pollyufc_study *study) {
  for (unsigned s = 0; s < study->subject_count; s++) {
    struct pollyufc_subject *subject = &study->subjects[s];
    subject->references = calloc(subject->body->operand_count + 1, sizeof *subject->references);
    if (!subject->references)
      return false;
    for (unsigned o = 0; o < subject->body->operand_count; o++)
      subject->references[o] = make_reference(study, &subject->body->operands[o], subject->depth);
  }
  return true;
}

static bool is_within_limits(const struct pollyufc_problem *problem) {
  for (unsigned b = 0; b < problem->body_count; b++)
    if (isl_set_dim(problem->bodies[b].domain, isl_dim_set) > MAX_DEPTH)
      return false;
  return problem->body_count > 0 && problem->body_count <= MAX_STATEMENTS;
}

struct pollyufc_study *pollyufc_study_make(const struct pollyufc_problem *problem) {
  struct pollyufc_study *study = is_within_limits(problem) ? calloc(1, sizeof *study) : NULL;
  if (!study)
    return NULL;
  study->problem = problem;
  study->ctx = isl_schedule_get_ctx(problem->original);
  study->sizes = pollyufc_sizes_assume(problem);
  study->edges = calloc(problem->body_count * problem->body_count + 1, sizeof *study->edges);
  add_subjects(study, isl_schedule_get_root(problem->original), (struct place){0}, &(unsigned){0});
  if (!study->sizes || !study->edges || study->subject_count != problem->body_count ||
      !add_references(study)) {
    pollyufc_study_free(study);
    return NULL;
  }
  straighten_loops(study);
  for (unsigned s = 0; s < study->subject_count; s++) {
    measure(study, &study->subjects[s]);
    measure_references(study, &study->subjects[s]);
    for (unsigned t = 0; t < study->subject_count; t++)
      add_edge(study, s, t);
  }
  return study;
}

void pollyufc_study_free(struct pollyufc_study *study) {
  if (!study)
    return;
  for (unsigned s = 0; s < study->subject_count; s++)
    free(study->subjects[s].references);
  for (unsigned e = 0; e < study->edge_count; e++)
    for (unsigned d = 0; d <= MAX_DEPTH; d++)
      isl_map_free(study->edges[e].pairs[d]);
  free(study->edges);
  isl_set_free(study->sizes);
  free(study);
}
