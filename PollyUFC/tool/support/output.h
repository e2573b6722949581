/* The files that commands write. */
#ifndef POLLYUFC_TOOL_SUPPORT_OUTPUT_H
#define POLLYUFC_TOOL_SUPPORT_OUTPUT_H

#include "support/error.h"

/* Fails before any time is spent if the file could not be written, or if under any name it is one
 * of `inputs`, a NULL-ended list or NULL. Creates nothing. */
bool pollyufc_output_check(const char *path, const char *const *inputs,
                           struct pollyufc_error *error);

/* The same for a command that runs a program: its file and its arguments count as inputs, and so
 * do stdin and the profiles that the environment names. */
bool pollyufc_output_check_program(const char *path, const char *const *argv,
                                   struct pollyufc_error *error);

/* Writes the text whole, and then puts it in place: a failure or a kill leaves the old file. A
 * link is followed, the old file's mode and owner are kept, and missing folders are made. A device,
 * a pipe or a name such as /dev/stdout is appended to. */
bool pollyufc_output_save(const char *path, const char *text, struct pollyufc_error *error);

#endif
