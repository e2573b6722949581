/* Response files: an argument @FILE stands for the words in FILE. */
#ifndef POLLYUFC_TOOL_COMPILE_RESPONSE_H
#define POLLYUFC_TOOL_COMPILE_RESPONSE_H

#include <glib.h>

/* `arguments` with each response file replaced by its words, as clang reads them. One that cannot
 * be read or includes itself stays, for clang to report. The caller frees the result. */
GStrv pollyufc_response_expand(char *const *arguments);

/* The words of one of clang's configuration files, which has comments and continued lines too.
 * None if it cannot be read. The caller frees the result. */
GStrv pollyufc_response_read_config(const char *path);

/* An argument that stands for all of `arguments` in a program that this process becomes by exec.
 * The caller frees the result. NULL on failure, with errno set. */
char *pollyufc_response_pack(char *const *arguments);

#endif
