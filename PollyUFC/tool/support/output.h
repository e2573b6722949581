/* The file in which a long measurement ends. */
#ifndef POLLYUFC_TOOL_SUPPORT_OUTPUT_H
#define POLLYUFC_TOOL_SUPPORT_OUTPUT_H

#include "support/error.h"

/* Fails before any time is spent if the file could not be written. Creates nothing. */
bool pollyufc_output_check(const char *path, struct pollyufc_error *error);

/* Creates the folders that lead to the file. */
bool pollyufc_output_save(const char *path, const char *text, struct pollyufc_error *error);

#endif
