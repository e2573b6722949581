/* The trace's file. It is valid JSON after every write, so a program that is killed or calls exec
 * leaves a good one, and it never replaces another. For the slow path. */
#ifndef POLLYUFC_CLIENT_TRACE_FILE_H
#define POLLYUFC_CLIENT_TRACE_FILE_H

#include "support/error.h"

#include <stddef.h>

/* The first event has room of its own, in which it is rewritten as things become known. */
enum { POLLYUFC_TRACE_HEADER_BYTES = 1400 };

/* `pattern` may have the placeholders of trace_path.h. Fails if it names no possible file. Where
 * the system only refuses this process, it warns, and the writes do nothing. */
bool pollyufc_trace_file_open(const char *pattern, unsigned rank, struct pollyufc_error *error);

/* Appends events, each of which starts with a comma, and then replaces the header. */
void pollyufc_trace_file_write(const char *header, const char *events, size_t byte_count);

/* Ends the trace early, with a warning. */
void pollyufc_trace_file_stop(const char *reason);

/* Leaves the file to the parent. The child makes its own at its first write. */
void pollyufc_trace_file_after_fork(void);

void pollyufc_trace_file_close(bool removes);

#endif
