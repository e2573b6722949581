/* The environment in which a command runs a program. */
#ifndef POLLYUFC_TOOL_MEASURE_ENVIRONMENT_H
#define POLLYUFC_TOOL_MEASURE_ENVIRONMENT_H

#include "client/settings.h"

/* The profile of the user who called sudo, which changes HOME and drops the variables; or NULL.
 * Root reads it only when asked to. The caller frees the result. */
char *pollyufc_sudo_user_profile(void);

/* Passes --simulate and --machine (or NULL) on as variables, and reads them all as the program
 * will. Says so if sudo hides the user's profile. */
bool pollyufc_environment_prepare(bool simulate, const char *machine,
                                  struct pollyufc_settings *settings, struct pollyufc_error *error);

/* Adds libPollyUFCPreload.so to LD_PRELOAD. */
bool pollyufc_environment_preload(struct pollyufc_error *error);

#endif
