#include "analysis/encoder.h"

#include "model/traffic/integers.h"

#include <stdlib.h>

_Static_assert((int)POLLYUFC_MAX_RANK <= (int)POLLYUFC_MAX_SUBSCRIPTS &&
                   (int)POLLYUFC_MAX_STRIDE_FACTORS <= (int)POLLYUFC_MAX_FACTORS,
               "the format holds every array of a nest");

static void put(FILE *out, uint64_t number) {
  for (; number >= 0x80; number >>= 7)
    putc_unlocked((int)(number & 0x7f) | 0x80, out);
  putc_unlocked((int)number, out);
}

static void put_signed(FILE *out, int64_t number) {
  put(out, number < 0 ? 2 * ~(uint64_t)number + 1 : 2 * (uint64_t)number);
}

static void put_row(FILE *out, const struct pollyufc_matrix *matrix,
                    const struct pollyufc_row *row) {
  unsigned count = 0;
  for (unsigned i = 0; i < CONSTANT_COLUMN; i++)
    count += row->at[i] != 0;
  put(out, count);
  for (unsigned i = 0; i < CONSTANT_COLUMN; i++) {
    if (row->at[i] == 0)
      continue;
    put(out, i < FIRST_SIZE_COLUMN ? i : i - FIRST_SIZE_COLUMN + matrix->variable_count);
    put_signed(out, row->at[i]);
  }
  put_signed(out, row->at[CONSTANT_COLUMN]);
}

static void put_array(FILE *out, const struct pollyufc_array *array) {
  put(out, array->rank);
  for (unsigned i = 0; i < array->rank; i++) {
    const struct pollyufc_stride *stride = &array->strides[i];
    put_signed(out, max64(-POLLYUFC_MAX_CONSTANT, min64(stride->bytes, POLLYUFC_MAX_CONSTANT)));
    put(out, stride->is_row_pointer ? POLLYUFC_ROW_POINTER : stride->factor_count);
    for (unsigned k = 0; !stride->is_row_pointer && k < stride->factor_count; k++)
      put(out, stride->factors[k]);
  }
}

static void put_statement(FILE *out, const struct pollyufc_statement *statement) {
  const struct pollyufc_condition *condition = &statement->condition;
  bool is_conditional = condition->share || condition->halvings;
  put(out, statement->flops);
  put(out, statement->phase);
  put(out, (statement->starts_phase ? POLLYUFC_STATEMENT_STARTS_PHASE : 0) |
               (is_conditional ? POLLYUFC_STATEMENT_CONDITIONAL : 0));
  if (!is_conditional)
    return;
  put(out, min64(condition->depth, POLLYUFC_MAX_LOOPS));
  put(out, condition->share);
  put(out, condition->is_else);
  put(out, min64(condition->halvings, POLLYUFC_MAX_HALVINGS));
}

void pollyufc_encode_header(FILE *out, const struct pollyufc_nest *nest, bool is_coarse) {
  put(out, POLLYUFC_SUMMARY_VERSION);
  put(out,
      (is_coarse ? POLLYUFC_SUMMARY_COARSE : 0) | (nest->mean_sizes ? POLLYUFC_SUMMARY_MEANS : 0));
  if (nest->mean_sizes)
    put(out, nest->mean_sizes);
  put(out, nest->size_count);
  put(out, nest->array_count);
  put(out, nest->statement_count);
  put(out, nest->phase_count);
  for (unsigned i = 0; i < nest->array_count; i++)
    put_array(out, &nest->arrays[i]);
  for (unsigned i = 0; i < nest->statement_count; i++)
    put_statement(out, &nest->statements[i]);
}

/* Fills a row for each loop, and returns their number. */
static unsigned read_loops(struct pollyufc_matrix *matrix, const struct pollyufc_piece *piece,
                           struct pollyufc_row *rows) {
  uint32_t covered = 0;
  for (unsigned i = 0; i < piece->depth; i++) {
    if (piece->loops[i].value)
      rows[i] = pollyufc_matrix_read(matrix, piece->loops[i].value);
    else if (matrix->iterator_count + i < matrix->domain_variable_count)
      rows[i].at[matrix->iterator_count + i] = 1;
    for (unsigned k = 0; k < matrix->iterator_count; k++)
      covered |= (uint32_t)(rows[i].at[k] != 0) << k;
  }
  unsigned depth = piece->depth;
  for (unsigned k = 0; k < matrix->iterator_count; k++) {
    if (covered >> k & 1)
      continue;
    if (depth == POLLYUFC_MAX_LOOPS)
      matrix->failed = true;
    else
      rows[depth++].at[k] = 1;
  }
  return depth;
}

static unsigned rank_of(const struct pollyufc_matrix *matrix,
                        const struct pollyufc_piece_access *access) {
  return matrix->nest->arrays[access->access->array].rank;
}

static void read_subscripts(struct pollyufc_matrix *matrix, const struct pollyufc_piece *piece,
                            struct pollyufc_row *rows) {
  for (unsigned i = 0; i < piece->access_count; i++)
    for (unsigned k = 0; k < rank_of(matrix, &piece->accesses[i]); k++) {
      isl_aff *subscript = isl_multi_aff_get_at(piece->accesses[i].subscripts, (int)k);
      *rows++ = pollyufc_matrix_read_subscript(matrix, subscript);
      isl_aff_free(subscript);
    }
}

static void put_access(FILE *out, const struct pollyufc_access *access) {
  put(out, access->array);
  put(out, max64(1, min64(access->bytes, POLLYUFC_MAX_ACCESS_BYTES)));
  put(out, (access->is_write ? POLLYUFC_ACCESS_WRITE : 0) |
               (access->is_streaming ? POLLYUFC_ACCESS_STREAMING : 0) |
               (access->index_loops ? POLLYUFC_ACCESS_INDIRECT : 0));
  if (!access->index_loops)
    return;
  put(out, access->index_loops);
  put(out, access->locality);
}

static void put_piece(FILE *out, const struct pollyufc_matrix *matrix,
                      const struct pollyufc_piece *piece, unsigned depth,
                      const struct pollyufc_row *rows) {
  put(out, 1);
  put(out, piece->statement);
  put(out, piece->counts_instances);
  put(out, matrix->variable_count);
  put(out, matrix->domain_variable_count);
  put(out, matrix->constraint_count);
  put(out, matrix->domain_constraint_count);
  for (unsigned i = 0; i < matrix->constraint_count; i++)
    put_row(out, matrix, &matrix->constraints[i]);
  put(out, piece->shared_depth);
  put(out, depth);
  for (unsigned i = 0; i < depth; i++) {
    uint32_t moved = 0;
    int64_t pitch = 0;
    pollyufc_matrix_motion(matrix, rows, &moved, &pitch);
    /* Quotients and remainders move with the iterators that they are made from. */
    for (unsigned k = matrix->iterator_count; k < matrix->variable_count; k++)
      if (matrix->variables[k].denominator != 0 && (matrix->variables[k].moved & moved))
        moved |= UINT32_C(1) << k;
    put(out, i < piece->depth ? piece->loops[i].flags : 0);
    put(out, moved);
    put(out, pitch);
    put_row(out, matrix, rows++);
  }
  put(out, piece->access_count);
  for (unsigned i = 0; i < piece->access_count; i++) {
    put_access(out, piece->accesses[i].access);
    for (unsigned k = 0; k < rank_of(matrix, &piece->accesses[i]); k++)
      put_row(out, matrix, rows++);
  }
}

bool pollyufc_encode_piece(FILE *out, struct pollyufc_matrix *matrix,
                           const struct pollyufc_piece *piece) {
  pollyufc_matrix_start(matrix, piece->domain, piece->extension);
  size_t row_count = piece->depth + matrix->iterator_count + 1;
  for (unsigned i = 0; i < piece->access_count; i++)
    row_count += rank_of(matrix, &piece->accesses[i]);
  struct pollyufc_row *rows = calloc(row_count, sizeof *rows);
  if (!rows)
    return false;
  unsigned depth = read_loops(matrix, piece, rows);
  read_subscripts(matrix, piece, rows + depth);
  if (!matrix->failed)
    put_piece(out, matrix, piece, depth, rows);
  free(rows);
  return !matrix->failed;
}

void pollyufc_encode_unknown(FILE *out, unsigned statement) {
  static const struct pollyufc_matrix empty;
  put_piece(out, &empty, &(struct pollyufc_piece){.statement = statement, .counts_instances = true},
            0, NULL);
}

void pollyufc_encode_end(FILE *out) { put(out, 0); }
