/* A comparison: a grid of kernels by variants, what has been measured in it, and what follows. */
#ifndef POLLYUFC_TOOL_BENCH_COMPARISON_H
#define POLLYUFC_TOOL_BENCH_COMPARISON_H

#include "tool/bench/recipe.h"
#include "tool/bench/split.h"

enum pollyufc_cell_status {
  POLLYUFC_CELL_PENDING,
  POLLYUFC_CELL_OK,
  POLLYUFC_CELL_SKIPPED,
  POLLYUFC_CELL_WRONG, /* This and those below are failures. */
  POLLYUFC_CELL_FAILED,
  POLLYUFC_CELL_TIMEOUT,
  POLLYUFC_CELL_BUILD_FAILED,
  POLLYUFC_CELL_BUILD_TIMEOUT,
  POLLYUFC_CELL_STATUSES,
};

/* One kernel under one variant. Unknown figures are NAN. */
struct pollyufc_cell {
  const char *kernel;
  const char *variant;
  struct pollyufc_bench_recipe recipe;
  enum pollyufc_cell_status status;
  char *message;                 /* Why it has no time or no counts, or NULL. */
  char *output_hash;             /* Of the output that was found right, or NULL. */
  bool output_identical;         /* To the reference's, and not only close. */
  double compile_seconds;        /* Of CPU time; known once the program is built. */
  GArray *seconds;               /* Of doubles, one for each round so far. */
  struct pollyufc_counts counts; /* The kernel's own, as are the joules: means over the rounds. */
  double joules;
};

enum pollyufc_counts_source {
  POLLYUFC_COUNTS_FROM_NOWHERE,
  POLLYUFC_COUNTS_FROM_HARDWARE,
  POLLYUFC_COUNTS_FROM_VALGRIND,
};

/* What the user chose. It borrows its strings. */
struct pollyufc_bench_terms {
  struct pollyufc_recipe_basis basis;
  const char *size;
  const char *baseline;
  const char *reference;
  unsigned samples;
  double timeout_seconds;
  bool cpu_clock;
  enum pollyufc_counts_source counts_source;
  const char *valgrind; /* Its path, if it is the source. */
  char **launcher;      /* Words in front of each timed run; NULL-ended. */
};

struct pollyufc_comparison {
  struct pollyufc_bench_terms terms;
  struct pollyufc_bench_recipe preparation;
  unsigned kernel_count;
  unsigned variant_count;
  /* Rows have one more cell if the reference is not a variant to compare; it is not reported. */
  unsigned column_count;
  unsigned baseline_column;
  unsigned reference_column;
  struct pollyufc_cell *cells;
  bool keeps_results; /* Earlier ones stand in results.json, so the progress is saved beside. */
  char *fingerprint;  /* Equal for comparisons whose samples may be mixed. */
};

/* Chooses kernels and variants by comma-separated lists, and adds the baseline. The caller frees
 * the result. */
struct pollyufc_comparison *pollyufc_comparison_new(const struct pollyufc_bench_terms *terms,
                                                    const char *kernels, const char *variants,
                                                    struct pollyufc_error *error);
void pollyufc_comparison_free(struct pollyufc_comparison *comparison);

struct pollyufc_cell *pollyufc_comparison_cell(const struct pollyufc_comparison *comparison,
                                               unsigned row, unsigned column);

/* How many reported cells have a status from `first` to `last`. */
unsigned pollyufc_comparison_count(const struct pollyufc_comparison *comparison,
                                   enum pollyufc_cell_status first, enum pollyufc_cell_status last);

/* Ends the cell without a time. */
G_GNUC_PRINTF(3, 4)
void pollyufc_cell_drop(struct pollyufc_cell *cell, enum pollyufc_cell_status status,
                        const char *format, ...);

const char *pollyufc_cell_status_name(enum pollyufc_cell_status status);

/* The baseline's time over the variant's, paired by round. NAN unless both are OK. */
struct pollyufc_statistic pollyufc_comparison_speedup(const struct pollyufc_comparison *comparison,
                                                      unsigned row, unsigned column);

struct pollyufc_split pollyufc_comparison_split(const struct pollyufc_comparison *comparison,
                                                unsigned row, unsigned column);

/* Geometric means over the kernels for which both the variant and the baseline are OK. */
struct pollyufc_variant_summary {
  const char *name;
  const char *skipped; /* The reason, if every kernel was skipped for the same one. */
  unsigned kernel_count;
  /* Each round gives one mean, so the interval shows the noise, not how the kernels differ. */
  struct pollyufc_statistic speedup;
  double compile_ratio; /* The variant's compile time over the baseline's. */
};

struct pollyufc_variant_summary
pollyufc_comparison_summary(const struct pollyufc_comparison *comparison, unsigned column);

typedef struct pollyufc_comparison pollyufc_comparison;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pollyufc_comparison, pollyufc_comparison_free)

#endif
