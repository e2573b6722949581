#include "model/library/routine.h"

#include <string.h>

static const struct row {
  enum pollyufc_family family;
  enum pollyufc_formula formula;
  const char *parameters;
  const char *names; /* With a comma and a space between them. */
} rows[] = {
#define ROUTINE(family, formula, parameters, ...)                                                  \
  {POLLYUFC_FAMILY_##family, POLLYUFC_FORMULA_##formula, parameters, #__VA_ARGS__},
#include "model/library/routines.def"
#undef ROUTINE
};

static const struct spelling {
  enum pollyufc_family family;
  enum pollyufc_interface interface;
  const char *prefix;
  const char *suffix;
} spellings[] = {
#define SPELLING(family, prefix, suffix, interface)                                                \
  {POLLYUFC_FAMILY_##family, POLLYUFC_INTERFACE_##interface, prefix, suffix},
#include "model/library/spellings.def"
#undef SPELLING
};

/* The place of a name among a row's, or -1. */
static int row_column(const struct row *row, const char *name, size_t length) {
  const char *names = row->names;
  for (int column = 0; *names; column++) {
    size_t width = strcspn(names, ",");
    if (width == length && !strncmp(names, name, length))
      return column;
    names += width + strspn(names + width, ", ");
  }
  return -1;
}

/* C passes real numbers in registers of their own, and complex ones by reference. */
static bool parameter_is_word(const struct pollyufc_routine *routine, char letter) {
  if (pollyufc_routine_is_fortran(routine))
    return letter != 'L';
  return !strchr(routine->is_complex ? "WwQr" : "WwQrab", letter);
}

static struct pollyufc_routine routine_make(const struct row *row, const struct spelling *spelling,
                                            int column) {
  static const uint8_t element_bytes[] = {4, 8, 8, 16};
  bool has_type = row->family <= POLLYUFC_FAMILY_GFORTRAN && row->family != POLLYUFC_FAMILY_STRING;
  struct pollyufc_routine routine = {.family = row->family,
                                     .formula = row->formula,
                                     .interface = spelling->interface,
                                     .element_bytes = has_type ? element_bytes[column] : 1,
                                     .is_complex = has_type && column >= 2};
  char *kept = routine.parameters;
  for (const char *letter = row->parameters; *letter; letter++)
    if (parameter_is_word(&routine, *letter))
      *kept++ = *letter;
  return routine;
}

static bool spelling_find(const struct spelling *spelling, const char *symbol, size_t length,
                          struct pollyufc_routine *routine) {
  size_t before = strlen(spelling->prefix), after = strlen(spelling->suffix);
  /* One letter is no name, but the mark of a missing one. */
  if (length < before + 2 + after || strncmp(symbol, spelling->prefix, before) != 0 ||
      strcmp(symbol + length - after, spelling->suffix) != 0)
    return false;
  for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
    int column = row->family == spelling->family
                     ? row_column(row, symbol + before, length - before - after)
                     : -1;
    if (column >= 0) {
      *routine = routine_make(row, spelling, column);
      return true;
    }
  }
  return false;
}

bool pollyufc_routine_find(const char *symbol, struct pollyufc_routine *routine) {
  size_t length = strlen(symbol);
  for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
    if (spelling_find(&spellings[i], symbol, length, routine))
      return true;
  return false;
}

/* MPI is asked by its profiling names, so that no tool sees a call that the program did not make.
 */
const char *pollyufc_routine_query(const struct pollyufc_routine *routine, unsigned place) {
  static const char *const algebra[POLLYUFC_MAX_QUERIES] = {
      "flexiblas_get_num_threads",         "openblas_get_num_threads",
      "openblas_get_num_threads64_",       "scipy_openblas_get_num_threads",
      "scipy_openblas_get_num_threads64_", "MKL_Get_Max_Threads",
      "bli_thread_get_num_threads",        [POLLYUFC_QUERY_NETLIB] = "ddotsub_"};
  static const char *const mpi[POLLYUFC_MAX_QUERIES] = {"PMPI_Type_size", "PMPI_Comm_size",
                                                        "PMPI_Comm_rank", "PMPI_Comm_test_inter",
                                                        "ompi_mpi_datatype_null"};
  static const char *const mpi_fortran[POLLYUFC_MAX_QUERIES] = {
      "pmpi_type_size_", "pmpi_comm_size_", "pmpi_comm_rank_", "pmpi_comm_test_inter_"};
  switch (routine->family) {
  case POLLYUFC_FAMILY_BLAS:
  case POLLYUFC_FAMILY_LAPACK:
    return algebra[place];
  case POLLYUFC_FAMILY_MPI:
    return mpi[place];
  case POLLYUFC_FAMILY_MPI_FORTRAN:
    return mpi_fortran[place];
  default:
    return NULL;
  }
}
