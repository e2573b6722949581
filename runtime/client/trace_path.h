/* The placeholders in the path of a trace. */
#ifndef POLLYUFC_CLIENT_TRACE_PATH_H
#define POLLYUFC_CLIENT_TRACE_PATH_H

#include "support/error.h"

/* Replaces %h by the host, %r by the rank, %p by the process id and %% by a percent sign. The
 * caller frees the result. */
char *pollyufc_trace_path_expand(const char *pattern, unsigned rank, bool *has_process_id,
                                 struct pollyufc_error *error);

#endif
