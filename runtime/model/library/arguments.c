#include "model/library/arguments.h"

#include <string.h>

/* From cblas.h. */
enum { CBLAS_ROW_MAJOR = 101, CBLAS_NO_TRANSPOSE = 111, CBLAS_LEFT = 141 };

enum { LOWEST_ADDRESS = 1 << 16 };

/* Addresses are rounded to it: the next row of a matrix by columns finds its lines warm. */
enum { LINE_BYTES = 64 };

static const char SIZE_LETTERS[] = "mnklxy";

void pollyufc_arguments_sort(struct pollyufc_arguments *arguments,
                             const struct pollyufc_routine *routine, const uint64_t *words) {
  uint64_t letters = 0;
  for (const char *letter = routine->parameters; *letter; letter++) {
    letters |= UINT64_C(1) << (*letter - 'A');
    arguments->words[*letter - 'A'] = *words++;
  }
  arguments->routine = routine;
  arguments->letters = letters;
}

const void *pollyufc_arguments_pointer(const struct pollyufc_arguments *arguments, char letter) {
  uint64_t word = pollyufc_arguments_word(arguments, letter);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (int64_t)word < LOWEST_ADDRESS ? NULL : (const void *)(uintptr_t)word;
}

int64_t pollyufc_arguments_integer(const struct pollyufc_arguments *arguments, char letter) {
  bool is_wide = pollyufc_routine_is_wide(arguments->routine);
  if (!pollyufc_routine_is_fortran(arguments->routine)) {
    uint64_t word = pollyufc_arguments_word(arguments, letter);
    return is_wide ? (int64_t)word : (int32_t)word;
  }
  const void *place = pollyufc_arguments_pointer(arguments, letter);
  return !place ? 0 : is_wide ? *(const int64_t *)place : *(const int32_t *)place;
}

/* Whether there is such an option, and it is neither this letter nor this value of CBLAS's. */
static bool option_differs(const struct pollyufc_arguments *arguments, char letter, char usual,
                           int32_t cblas_usual) {
  if (!pollyufc_arguments_have(arguments, letter))
    return false;
  uint64_t word = pollyufc_arguments_word(arguments, letter);
  if (pollyufc_routine_is_fortran(arguments->routine)) {
    const unsigned char *text = pollyufc_arguments_pointer(arguments, letter);
    word = text ? *text : 0;
  } else if (arguments->routine->family == POLLYUFC_FAMILY_BLAS) {
    return (int32_t)word != cblas_usual;
  }
  return (char)(word | ' ') != usual;
}

/* By the bits of its real part. */
static bool beta_is_one(const struct pollyufc_arguments *arguments, uint64_t beta) {
  const struct pollyufc_routine *routine = arguments->routine;
  bool is_double = routine->element_bytes >> routine->is_complex == sizeof(double);
  const void *place = pollyufc_arguments_pointer(arguments, 'b');
  if (place && is_double)
    memcpy(&beta, place, sizeof(double));
  else if (place)
    memcpy(&beta, place, sizeof(float));
  return is_double ? beta == UINT64_C(0x3ff0000000000000) : (uint32_t)beta == 0x3f800000;
}

static int64_t options_read(const struct pollyufc_arguments *arguments, uint64_t beta) {
  enum pollyufc_formula formula = arguments->routine->formula;
  bool has_beta = formula >= POLLYUFC_FORMULA_GEMM && formula <= POLLYUFC_FORMULA_SYR2K;
  return option_differs(arguments, 't', 'n', CBLAS_NO_TRANSPOSE) * POLLYUFC_CALL_TRANSPOSED |
         option_differs(arguments, 's', 'l', CBLAS_LEFT) * POLLYUFC_CALL_FROM_RIGHT |
         option_differs(arguments, 'j', 'n', 0) * POLLYUFC_CALL_WITH_VECTORS |
         ((int32_t)pollyufc_arguments_word(arguments, 'L') == CBLAS_ROW_MAJOR) *
             POLLYUFC_CALL_ROW_MAJOR |
         (has_beta && !beta_is_one(arguments, beta)) * POLLYUFC_CALL_SCALES_C;
}

/* Fortran's CFI_cdesc_t as flang lays it out, and gfortran's descriptor since version 8. */
struct flang_array {
  int64_t address, element_bytes;
  int32_t version;
  uint8_t rank;
  struct {
    int64_t lower, extent, stride;
  } dimensions[];
};

struct gfortran_array {
  int64_t address, offset, element_bytes;
  int32_t version;
  uint8_t rank;
  int64_t span;
  struct {
    int64_t stride, lower, upper;
  } dimensions[];
};

struct matrix {
  int64_t address, rows, elements;
};

static struct matrix matrix_read(const struct pollyufc_arguments *arguments, char letter) {
  const struct flang_array *flang = pollyufc_arguments_pointer(arguments, letter);
  const struct gfortran_array *gnu = (const void *)flang;
  bool is_flang = arguments->routine->family == POLLYUFC_FAMILY_FLANG;
  unsigned rank = !flang ? 0 : is_flang ? flang->rank : gnu->rank;
  if (rank < 1 || rank > 2)
    return (struct matrix){0};
  int64_t extents[] = {1, 1}, elements;
  for (unsigned i = 0; i < rank; i++)
    extents[i] = is_flang ? flang->dimensions[i].extent
                          : gnu->dimensions[i].upper - gnu->dimensions[i].lower + 1;
  if (extents[0] <= 0 || __builtin_mul_overflow(extents[0], extents[1], &elements))
    return (struct matrix){0};
  return (struct matrix){flang->address, extents[0], elements};
}

/* The second factor's rows are the sum's length, whether the first is transposed or a vector. */
static bool matmul_read(const struct pollyufc_arguments *arguments, int64_t *values) {
  struct matrix x = matrix_read(arguments, 'X'), y = matrix_read(arguments, 'Y');
  if (x.elements <= 0 || y.elements <= 0)
    return false;
  values[POLLYUFC_CALL_M] = x.elements / y.rows;
  values[POLLYUFC_CALL_N] = y.elements / y.rows;
  values[POLLYUFC_CALL_K] = y.rows;
  values[POLLYUFC_CALL_SIZES] = x.address;
  values[POLLYUFC_CALL_SIZES + 1] = y.address;
  if (arguments->routine->family == POLLYUFC_FAMILY_FLANG)
    values[POLLYUFC_CALL_OPTIONS] |= POLLYUFC_CALL_UNBLOCKED;
  return true;
}

bool pollyufc_arguments_read(const struct pollyufc_arguments *arguments, uint64_t beta,
                             int64_t values[POLLYUFC_CALL_VALUES]) {
  for (unsigned i = 0; i < POLLYUFC_CALL_OPTIONS; i++) {
    bool is_given = pollyufc_arguments_have(arguments, SIZE_LETTERS[i]);
    int64_t size = is_given ? pollyufc_arguments_integer(arguments, SIZE_LETTERS[i]) : 0;
    if (i >= POLLYUFC_CALL_X && size < 0)
      size = size == INT64_MIN ? INT64_MAX : -size;
    if (size < 0 || (is_given && !size && i <= POLLYUFC_CALL_N))
      return false;
    values[i] = size;
  }
  values[POLLYUFC_CALL_OPTIONS] = options_read(arguments, beta);
  for (unsigned i = 0; i < POLLYUFC_CALL_ARRAYS; i++)
    values[POLLYUFC_CALL_SIZES + i] =
        (int64_t)pollyufc_arguments_word(arguments, "ABC"[i]) & -LINE_BYTES;
  if (arguments->routine->formula == POLLYUFC_FORMULA_MATMUL)
    return matmul_read(arguments, values);
  return !pollyufc_arguments_have(arguments, 'w') || pollyufc_arguments_integer(arguments, 'w') > 0;
}

const char *pollyufc_routine_size_name(const struct pollyufc_routine *routine, unsigned size) {
  static const char *const names[POLLYUFC_CALL_SIZES] = {"m", "n", "k", "ku", "incx", "incy"};
  static const char *const fft_names[POLLYUFC_CALL_SIZES] = {"transforms", "points", "rank"};
  if (routine->formula == POLLYUFC_FORMULA_FFT)
    return fft_names[size];
  if (routine->formula == POLLYUFC_FORMULA_MATMUL)
    return size <= POLLYUFC_CALL_K ? names[size] : NULL;
  if (!names[size] || !strchr(routine->parameters, SIZE_LETTERS[size]))
    return NULL;
  if (size == POLLYUFC_CALL_Y && !strchr(routine->parameters, 'x'))
    return names[POLLYUFC_CALL_X];
  return routine->family == POLLYUFC_FAMILY_STRING ? "bytes" : names[size];
}
