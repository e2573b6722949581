/* The folder in which the processes of one run leave their traces. */
#ifndef POLLYUFC_TOOL_MEASURE_TRACE_FOLDER_H
#define POLLYUFC_TOOL_MEASURE_TRACE_FOLDER_H

#include "support/error.h"

#include <jansson.h>

/* Any user who is told its name may write to it, and no other. The caller frees the name. */
char *pollyufc_trace_folder_make(struct pollyufc_error *error);

/* The events of all its traces, in one array that the caller releases. Each process has an id of
 * its own there. Those whose trace is not whole are added to `missing` (untraced.h), and those that
 * left one after all are taken out. Removes the folder. */
json_t *pollyufc_trace_folder_collect(const char *folder, json_t *missing);

#endif
