/* A machine profile. */
#ifndef POLLYUFC_MODEL_PROFILE_MACHINE_H
#define POLLYUFC_MODEL_PROFILE_MACHINE_H

#include "model/traffic/hierarchy.h"

/* Plain data, which may be copied. */
struct pollyufc_machine {
  char name[64];
  char cpu[32]; /* LLVM's name for it, which picks a scheduling model; may be empty. */
  /* Set for the generic profile of a host that has none: fit for a report, never for a cap. */
  bool uncalibrated;
  unsigned cores;
  uint32_t uncore_min_khz;
  uint32_t uncore_max_khz;
  uint32_t uncore_step_khz;
  struct pollyufc_hierarchy hierarchy;
};

/* Reads the text of a profile. Errors name `origin` and the line. */
bool pollyufc_machine_parse(const char *text, const char *origin, struct pollyufc_machine *machine,
                            struct pollyufc_error *error);

/* The text of a built-in profile or of an INI file, which the caller frees. */
char *pollyufc_machine_read_text(const char *name_or_path, struct pollyufc_error *error);

/* The named profile or, for NULL, this host's: the user's or the site's calibrated one, else the
 * built-in one for its CPU, else an uncalibrated one. */
bool pollyufc_machine_load(const char *name_or_path, struct pollyufc_machine *machine,
                           struct pollyufc_error *error);

/* Replaces the caches, and keeps the figures of L1, the last level and DRAM in their places. */
void pollyufc_machine_set_hierarchy(struct pollyufc_machine *machine,
                                    const struct pollyufc_hierarchy *hierarchy);

#endif
