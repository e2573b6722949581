/* The command that a wrapper runs: the user's line, and what it needs of PolyUFC. */
#ifndef POLLYUFC_TOOL_COMPILE_COMMAND_H
#define POLLYUFC_TOOL_COMPILE_COMMAND_H

#include "tool/compile/line.h"
#include "tool/support/compiler.h"

bool pollyufc_command_loads_plugin(const struct pollyufc_line *line);

/* Fails unless the files that the line needs are installed. */
bool pollyufc_command_check_tree(const struct pollyufc_line *line, struct pollyufc_error *error);

/* `program` and its arguments. The caller frees the result. */
GStrv pollyufc_command_make(const struct pollyufc_compiler *compiler, const char *program,
                            const struct pollyufc_line *line);

/* Adds the options by which clang finds pollyufc.h. */
void pollyufc_command_add_header(GStrvBuilder *command);

#endif
