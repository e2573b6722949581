/* The measurements of a proof. Each is made by a subcommand in a process of its own, as a user
 * would make it. */
#ifndef POLLYUFC_TOOL_PROVE_EXPERIMENT_H
#define POLLYUFC_TOOL_PROVE_EXPERIMENT_H

#include "model/profile/machine.h"

#include <jansson.h>

struct pollyufc_experiment {
  const char *program;                    /* programs/programs.c, built. */
  const struct pollyufc_machine *machine; /* As POLLYUFC_MACHINE names it. */
  bool is_quick;
};

/* Runs this command with the NULL-ended `words`, whose stderr is ours. `setting` changes the
 * environment, and may be NULL. Returns the stdout, which the caller frees, or NULL. */
char *pollyufc_subcommand_run(const char *const *words, const char *setting,
                              struct pollyufc_error *error);

/* Sweeps one kind of program, and compares no cap, the best single cap and ours. Returns its item
 * of the proof's "programs", which the caller releases, or NULL. */
json_t *pollyufc_experiment_run(const struct pollyufc_experiment *experiment, const char *kind,
                                struct pollyufc_error *error);

#endif
