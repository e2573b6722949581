/* The commands that build and run one kernel under one variant, with every {name} replaced. */
#ifndef POLLYUFC_TOOL_BENCH_RECIPE_H
#define POLLYUFC_TOOL_BENCH_RECIPE_H

#include "tool/bench/suite.h"

/* What all the recipes of a comparison share. The lists are NULL-ended and never NULL. */
struct pollyufc_recipe_basis {
  const struct pollyufc_suite *suite;
  const char *folder; /* Absolute. Builds go below it. */
  char **flags;       /* The target and the back end's options. */
  char **defines;     /* The sizes. */
  char **arguments;   /* For each run. */
  bool runtime_sizes;
};

struct pollyufc_bench_recipe {
  char *folder;       /* Where the commands run. */
  char *lack;         /* Why it cannot be built here, or NULL. */
  GPtrArray *compile; /* Of GStrv: the steps that count as compile time. */
  GStrv link;         /* This and the next three are NULL where the suite has no such command. */
  GStrv run;
  GStrv dump; /* Prints the outputs in full. */
  GStrv skip; /* Does all that `run` does but the kernel. */
  GStrv environment;
  double tolerance;
};

/* Fails on a mistake in the suite; a missing tool only sets `lack`. With neither kernel nor variant
 * it gives the steps that prepare what all programs share. Clear the recipe in either case. */
bool pollyufc_bench_recipe_make(struct pollyufc_bench_recipe *recipe,
                                const struct pollyufc_recipe_basis *basis,
                                const struct pollyufc_section *kernel,
                                const struct pollyufc_section *variant,
                                struct pollyufc_error *error);
void pollyufc_bench_recipe_clear(struct pollyufc_bench_recipe *recipe);

/* Adds the commands, and the size and age of each file outside `folder` that they name. */
void pollyufc_bench_recipe_hash(const struct pollyufc_bench_recipe *recipe, const char *folder,
                                GChecksum *checksum);

/* The program that POLLYUFC_BENCH_NAME names, else `program` from the plugin's LLVM or from PATH.
 * NULL, with the reason, if there is none. The caller frees the result. */
char *pollyufc_bench_tool_find(const char *name, const char *program, struct pollyufc_error *lack);

#endif
