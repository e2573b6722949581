/* What the writer of traces and their readers share. */
#ifndef POLLYUFC_CLIENT_TRACE_PATH_H
#define POLLYUFC_CLIENT_TRACE_PATH_H

#include "support/error.h"

#include <limits.h>

enum {
  POLLYUFC_TRACE_FORMAT = 1,
  /* Added to a thread's id for its merged events. No real id is this high. */
  POLLYUFC_MERGED_TRACK = 1 << 22,
};

/* Replaces %h by the host, %r by the rank, %p by the process id and %% by a percent sign, and makes
 * the path absolute with `folder`, unless that is NULL. */
bool pollyufc_trace_path_expand(char path[PATH_MAX], const char *folder, const char *pattern,
                                unsigned rank, bool *has_process_id, struct pollyufc_error *error);

#endif
