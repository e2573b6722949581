/* ccache knows a compiler by its file, which for a wrapper says nothing of what makes the object.
 * It also watches every file that the preprocessor names, so the wrapper names these there. */
#ifndef POLLYUFC_TOOL_COMPILE_CACHE_H
#define POLLYUFC_TOOL_COMPILE_CACHE_H

#include "support/error.h"
#include "tool/compile/line.h"

/* Whether ccache started this process. */
bool pollyufc_cache_is_caller(void);

/* The files, beside the sources, on which the line's object depends: the compiler `program`, the
 * plugin and a profile. The caller frees the result. */
GStrv pollyufc_cache_dependencies(const struct pollyufc_line *line, const char *program);

/* Appends those files and their checksums to what the line has just preprocessed. */
bool pollyufc_cache_stamp(const struct pollyufc_line *line, const char *program,
                          struct pollyufc_error *error);

#endif
