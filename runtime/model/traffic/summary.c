/* Reads a summary. Time and memory are linear in its length, whatever its bytes are. */
#include "model/traffic/summary.h"

#include "model/traffic/decoded.h"
#include "model/traffic/integers.h"
#include "support/memory.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* After a fault every number reads as 0, so that the reading ends by itself. */
struct reader {
  const uint8_t *next, *end;
  const char *fault;
  struct pollyufc_summary *summary;
  struct sum sums[POLLYUFC_MAX_SUMS]; /* Of the piece being read. */
};

static uint64_t refuse(struct reader *reader, const char *fault) {
  if (!reader->fault)
    reader->fault = fault;
  reader->next = reader->end;
  return 0;
}

static uint64_t read_number(struct reader *reader, uint64_t most) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 63; shift += 7) {
    if (reader->next == reader->end)
      return refuse(reader, "it ends too early");
    uint8_t byte = *reader->next++;
    number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return number <= most ? number : refuse(reader, "a number is out of range");
  }
  return refuse(reader, "a number is too long");
}

static int64_t read_signed(struct reader *reader, int64_t most) {
  uint64_t number = read_number(reader, 2 * (uint64_t)most);
  return number & 1 ? -(int64_t)(number / 2) - 1 : (int64_t)(number / 2);
}

static unsigned read_index(struct reader *reader, unsigned count) {
  return count ? read_number(reader, count - 1) : refuse(reader, "it refers to a missing part");
}

/* Cleared room for items that each take at least a byte of the input. Sets `count` to 0 when they
 * cannot be there. */
static void *take(struct reader *reader, unsigned *count, size_t item_bytes) {
  if (*count > (size_t)(reader->end - reader->next))
    *count = refuse(reader, "it ends too early");
  void *items = pollyufc_arena_take(&reader->summary->arena, *count, item_bytes);
  if (!items) {
    *count = refuse(reader, "there is no memory for it");
    return NULL;
  }
  return memset(items, 0, *count * item_bytes);
}

static void read_affine(struct reader *reader, const struct piece *piece, struct affine *affine) {
  unsigned columns = piece->variable_count + reader->summary->size_count;
  unsigned count = read_number(reader, columns);
  struct term *terms = take(reader, &count, sizeof *terms);
  *affine = (struct affine){.variables = {terms, 0}, .slot = NO_SLOT};
  for (unsigned i = 0, least = 0; i < count; i++) {
    unsigned column = read_index(reader, columns);
    int64_t coefficient = read_signed(reader, POLLYUFC_MAX_COEFFICIENT);
    if (column < least || coefficient == 0) {
      refuse(reader, "a function's terms are out of order or zero");
      return;
    }
    least = column + 1;
    bool is_variable = column < piece->variable_count;
    terms[i] = (struct term){coefficient, is_variable ? column : column - piece->variable_count};
    affine->variables.count += is_variable;
  }
  if (count > 0)
    affine->sizes =
        (struct terms){terms + affine->variables.count, count - affine->variables.count};
  affine->constant = read_signed(reader, POLLYUFC_MAX_CONSTANT);
}

static bool is_multiple(struct terms terms, int64_t scale, struct terms unit) {
  if (terms.count != unit.count)
    return false;
  for (unsigned i = 0; i < terms.count; i++)
    if (terms.items[i].index != unit.items[i].index ||
        terms.items[i].coefficient / scale != unit.items[i].coefficient)
      return false;
  return true;
}

/* The number of the sum that equals `terms` over `scale`, which is added if it is new. */
static unsigned find_sum(struct reader *reader, struct piece *piece, struct terms terms,
                         int64_t scale) {
  for (unsigned i = 0; i < piece->sum_count; i++)
    if (is_multiple(terms, scale, reader->sums[i].terms))
      return i;
  if (piece->sum_count == POLLYUFC_MAX_SUMS)
    return refuse(reader, "a piece has too many sums");
  struct term *items = pollyufc_arena_take(&reader->summary->arena, terms.count, sizeof *items);
  if (!items)
    return refuse(reader, "there is no memory for it");
  struct sum sum = {{items, terms.count}, {items, terms.count}, 0};
  for (unsigned i = 0; i < terms.count; i++) {
    items[i] = (struct term){terms.items[i].coefficient / scale, terms.items[i].index};
    sum.variables |= UINT32_C(1) << items[i].index;
  }
  reader->sums[piece->sum_count] = sum;
  return piece->sum_count++;
}

/* The factor that leaves the terms without a common divisor, and the first positive. */
static int64_t find_scale(struct terms terms) {
  int64_t scale = 0;
  for (unsigned i = 0; i < terms.count; i++)
    scale = gcd64(scale, terms.items[i].coefficient);
  return terms.items[0].coefficient < 0 ? -scale : scale;
}

static void read_slotted(struct reader *reader, struct piece *piece, struct affine *affine) {
  read_affine(reader, piece, affine);
  struct terms terms = affine->variables;
  if (terms.count == 0)
    return;
  affine->scale = find_scale(terms);
  affine->slot = terms.count == 1
                     ? terms.items[0].index
                     : piece->variable_count + find_sum(reader, piece, terms, affine->scale);
}

static void read_constraints(struct reader *reader, struct piece *piece) {
  piece->constraint_count = read_number(reader, POLLYUFC_MAX_CONSTRAINTS);
  piece->domain_constraint_count = read_number(reader, piece->constraint_count);
  piece->constraints = take(reader, &piece->constraint_count, sizeof *piece->constraints);
  for (unsigned i = 0; i < piece->constraint_count; i++) {
    read_slotted(reader, piece, &piece->constraints[i]);
    if (i >= piece->domain_constraint_count)
      continue;
    piece->domain_sum_count = piece->sum_count;
    struct terms terms = piece->constraints[i].variables;
    if (terms.count > 0 && terms.items[terms.count - 1].index >= piece->domain_variable_count)
      refuse(reader, "a domain uses a variable of the schedule");
  }
}

static void read_members(struct reader *reader, struct piece *piece, unsigned depth_before) {
  piece->shared_depth = read_number(reader, depth_before);
  piece->depth = read_number(reader, POLLYUFC_MAX_LOOPS);
  if (piece->depth < piece->shared_depth)
    refuse(reader, "a piece shares more loops than it has");
  piece->members = take(reader, &piece->depth, sizeof *piece->members);
  for (unsigned i = 0; i < piece->depth; i++) {
    struct member *member = &piece->members[i];
    member->flags = read_number(reader, POLLYUFC_LOOP_PARALLEL | POLLYUFC_LOOP_UNROLLED);
    member->moved = read_number(reader, (UINT64_C(1) << piece->variable_count) - 1);
    member->pitch = (int64_t)read_number(reader, POLLYUFC_MAX_COEFFICIENT);
    read_slotted(reader, piece, &member->value);
  }
}

static void read_access_flags(struct reader *reader, struct access *access) {
  unsigned flags = read_number(reader, 2 * POLLYUFC_ACCESS_INDIRECT - 1);
  access->is_write = flags & POLLYUFC_ACCESS_WRITE;
  access->is_streaming = flags & POLLYUFC_ACCESS_STREAMING;
  if (!(flags & POLLYUFC_ACCESS_INDIRECT))
    return;
  access->index_loops = read_number(reader, UINT32_MAX);
  access->locality = read_number(reader, reader->summary->size_count);
}

static void read_accesses(struct reader *reader, struct piece *piece) {
  piece->access_count = read_number(reader, POLLYUFC_MAX_ACCESSES);
  piece->accesses = take(reader, &piece->access_count, sizeof *piece->accesses);
  reader->summary->access_count += piece->access_count;
  for (unsigned i = 0; i < piece->access_count; i++) {
    struct access *access = &piece->accesses[i];
    access->array = read_index(reader, reader->summary->array_count);
    access->bytes = read_number(reader, POLLYUFC_MAX_ACCESS_BYTES);
    read_access_flags(reader, access);
    if (access->bytes == 0) {
      refuse(reader, "an access has no bytes");
      return;
    }
    unsigned rank = reader->summary->arrays[access->array].rank;
    access->subscripts = take(reader, &rank, sizeof *access->subscripts);
    for (unsigned k = 0; k < rank; k++)
      read_affine(reader, piece, &access->subscripts[k]);
  }
}

/* A tile of i + j bounds that sum, which the ranges of i and j cannot tell. So each long sum of the
 * schedule becomes a shorter sum and one more term. */
static void link_sums(struct reader *reader, struct piece *piece) {
  for (unsigned i = piece->domain_sum_count; i < piece->sum_count; i++) {
    struct terms terms = reader->sums[i].terms;
    if (terms.count < 3 || piece->sum_count == POLLYUFC_MAX_SUMS)
      continue;
    struct terms head = {terms.items, terms.count - 1};
    int64_t scale = find_scale(head);
    unsigned slot = piece->variable_count + find_sum(reader, piece, head, scale);
    struct term *links = pollyufc_arena_take(&reader->summary->arena, 2, sizeof *links);
    if (!links) {
      refuse(reader, "there is no memory for it");
      return;
    }
    links[0] = (struct term){scale, slot};
    links[1] = terms.items[head.count];
    reader->sums[i].links = (struct terms){links, 2};
  }
}

/* Moves the sums from the reader to the piece, and notes which slots they involve. */
static void keep_sums(struct reader *reader, struct piece *piece) {
  struct pollyufc_arena *arena = &reader->summary->arena;
  unsigned slot_count = piece->variable_count + piece->sum_count;
  piece->sums = pollyufc_arena_take(arena, piece->sum_count, sizeof *piece->sums);
  piece->sums_of = pollyufc_arena_take(arena, slot_count, sizeof *piece->sums_of);
  if (!piece->sums || !piece->sums_of) {
    refuse(reader, "there is no memory for it");
    return;
  }
  memset(piece->sums_of, 0, slot_count * sizeof *piece->sums_of);
  for (unsigned i = 0; i < piece->sum_count; i++) {
    struct sum sum = piece->sums[i] = reader->sums[i];
    piece->sums_of[piece->variable_count + i] |= UINT64_C(1) << i;
    for (unsigned k = 0; k < sum.links.count; k++)
      piece->sums_of[sum.links.items[k].index] |= UINT64_C(1) << i;
  }
}

static bool are_equal(struct terms a, struct terms b) {
  if (a.count != b.count)
    return false;
  for (unsigned i = 0; i < a.count; i++)
    if (a.items[i].index != b.items[i].index || a.items[i].coefficient != b.items[i].coefficient)
      return false;
  return true;
}

static bool share_domain(const struct piece *a, const struct piece *b) {
  if (a->domain_variable_count != b->domain_variable_count ||
      a->domain_constraint_count != b->domain_constraint_count)
    return false;
  for (unsigned i = 0; i < a->domain_constraint_count; i++) {
    const struct affine *x = &a->constraints[i], *y = &b->constraints[i];
    if (x->constant != y->constant || !are_equal(x->variables, y->variables) ||
        !are_equal(x->sizes, y->sizes))
      return false;
  }
  return true;
}

static void read_pieces(struct reader *reader) {
  struct pollyufc_summary *summary = reader->summary;
  struct piece **link = &summary->pieces;
  unsigned depth_before = 0;
  while (read_number(reader, summary->piece_count < POLLYUFC_MAX_PIECES)) {
    struct piece *piece = take(reader, &(unsigned){1}, sizeof *piece);
    if (reader->fault)
      return;
    piece->statement = read_index(reader, summary->statement_count);
    piece->counts_instances = read_number(reader, 1);
    piece->variable_count = read_number(reader, POLLYUFC_MAX_VARIABLES);
    piece->domain_variable_count = read_number(reader, piece->variable_count);
    read_constraints(reader, piece);
    read_members(reader, piece, depth_before);
    read_accesses(reader, piece);
    link_sums(reader, piece);
    keep_sums(reader, piece);
    depth_before = piece->depth;
    summary->piece_count++;
    *link = piece;
    link = &piece->next;
  }
}

static void read_array(struct reader *reader, struct array *array) {
  array->rank = read_number(reader, POLLYUFC_MAX_SUBSCRIPTS);
  array->strides = take(reader, &array->rank, sizeof *array->strides);
  for (unsigned i = 0; i < array->rank; i++) {
    struct stride *stride = &array->strides[i];
    stride->bytes = read_signed(reader, POLLYUFC_MAX_CONSTANT);
    unsigned count = read_number(reader, POLLYUFC_ROW_POINTER);
    stride->is_row_pointer = count == POLLYUFC_ROW_POINTER;
    stride->factor_count = stride->is_row_pointer ? 0 : count;
    for (unsigned k = 0; k < stride->factor_count; k++)
      stride->factors[k] = read_index(reader, reader->summary->size_count);
  }
}

static void read_statement(struct reader *reader, struct statement *statement) {
  statement->flops = read_number(reader, UINT_MAX);
  statement->phase = read_index(reader, reader->summary->phase_count);
  unsigned flags = read_number(reader, 2 * POLLYUFC_STATEMENT_CONDITIONAL - 1);
  statement->starts_phase = flags & POLLYUFC_STATEMENT_STARTS_PHASE;
  if (!(flags & POLLYUFC_STATEMENT_CONDITIONAL))
    return;
  statement->condition.depth = read_number(reader, POLLYUFC_MAX_LOOPS);
  statement->condition.share = read_number(reader, reader->summary->size_count);
  statement->condition.is_else = read_number(reader, 1);
  statement->condition.halvings = read_number(reader, POLLYUFC_MAX_HALVINGS);
}

static void read_body(struct reader *reader) {
  struct pollyufc_summary *summary = reader->summary;
  unsigned flags = read_number(reader, 2 * POLLYUFC_SUMMARY_MEANS - 1);
  summary->is_coarse = flags & POLLYUFC_SUMMARY_COARSE;
  summary->mean_sizes = flags & POLLYUFC_SUMMARY_MEANS ? read_number(reader, UINT32_MAX) : 0;
  summary->size_count = read_number(reader, POLLYUFC_MAX_SIZES);
  if ((uint64_t)summary->mean_sizes >> summary->size_count)
    summary->mean_sizes = refuse(reader, "it refers to a missing part");
  summary->array_count = read_number(reader, POLLYUFC_MAX_ARRAYS);
  summary->statement_count = read_number(reader, POLLYUFC_MAX_STATEMENTS);
  summary->phase_count = read_number(reader, POLLYUFC_MAX_PHASES);
  summary->arrays = take(reader, &summary->array_count, sizeof *summary->arrays);
  for (unsigned i = 0; i < summary->array_count; i++)
    read_array(reader, &summary->arrays[i]);
  summary->statements = take(reader, &summary->statement_count, sizeof *summary->statements);
  for (unsigned i = 0; i < summary->statement_count; i++)
    read_statement(reader, &summary->statements[i]);
  read_pieces(reader);
  if (reader->next != reader->end)
    refuse(reader, "bytes follow its end");
  for (struct piece *piece = summary->pieces; !reader->fault && piece && piece->next;
       piece = piece->next)
    piece->next->repeats_domain = share_domain(piece, piece->next);
}

struct pollyufc_summary *pollyufc_summary_read(const uint8_t *bytes, size_t byte_count,
                                               struct pollyufc_error *error) {
  if (byte_count == 0 || byte_count > POLLYUFC_MAX_SUMMARY_BYTES) {
    pollyufc_fail(error, "the region's summary has %zu bytes; it needs from 1 to %d", byte_count,
                  POLLYUFC_MAX_SUMMARY_BYTES);
    return NULL;
  }
  struct reader reader = {.next = bytes, .end = bytes + byte_count};
  uint64_t version = read_number(&reader, UINT64_MAX);
  if (!reader.fault && (version == 0 || version > POLLYUFC_SUMMARY_VERSION)) {
    pollyufc_fail(error, "the region's summary has version %" PRIu64 "; this release reads 1 to %d",
                  version, POLLYUFC_SUMMARY_VERSION);
    return NULL;
  }
  reader.summary = pollyufc_allocate(sizeof *reader.summary);
  if (reader.summary)
    read_body(&reader);
  else
    refuse(&reader, "there is no memory for it");
  if (!reader.fault)
    return reader.summary;
  pollyufc_fail(error, "cannot read the region's summary: %s", reader.fault);
  pollyufc_summary_free(reader.summary);
  return NULL;
}

void pollyufc_summary_free(struct pollyufc_summary *summary) {
  if (summary)
    pollyufc_arena_release(&summary->arena);
  pollyufc_free(summary);
}

unsigned pollyufc_summary_size_count(const struct pollyufc_summary *summary) {
  return summary->size_count;
}

unsigned pollyufc_summary_array_count(const struct pollyufc_summary *summary) {
  return summary->array_count;
}

unsigned pollyufc_summary_statement_count(const struct pollyufc_summary *summary) {
  return summary->statement_count;
}

unsigned pollyufc_summary_phase_count(const struct pollyufc_summary *summary) {
  return summary->phase_count;
}

unsigned pollyufc_summary_statement_phase(const struct pollyufc_summary *summary,
                                          unsigned statement) {
  return summary->statements[statement].phase;
}

bool pollyufc_summary_statement_starts_phase(const struct pollyufc_summary *summary,
                                             unsigned statement) {
  return summary->statements[statement].starts_phase;
}

bool pollyufc_summary_is_coarse(const struct pollyufc_summary *summary) {
  return summary->is_coarse;
}
