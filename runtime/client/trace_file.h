/* The trace's file. It is valid JSON after every write, so a program that is killed or calls exec
 * leaves a good one. All but the first function run in a detour, or in the child of a fork. */
#ifndef POLLYUFC_CLIENT_TRACE_FILE_H
#define POLLYUFC_CLIENT_TRACE_FILE_H

#include "support/error.h"

#include <stddef.h>

/* Notes the time. A file that is written after it is another process's, and is not replaced. */
void pollyufc_trace_file_note_load(void);

/* `pattern` may have the placeholders of trace_path.h. Where another process has that file, this
 * one's gets a dot and the process id added. */
bool pollyufc_trace_file_open(const char *pattern, unsigned rank, struct pollyufc_error *error);

/* Appends events, each of which starts with a comma. */
void pollyufc_trace_file_append(const char *events, size_t byte_count);

/* Leaves the file to the parent. The child opens its own at its first event. */
void pollyufc_trace_file_after_fork(void);

void pollyufc_trace_file_finish(void);

#endif
