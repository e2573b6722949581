/* Text from a file or a program, on its way to a terminal that it must not steer. */
#ifndef POLLYUFC_TOOL_SUPPORT_TERMINAL_H
#define POLLYUFC_TOOL_SUPPORT_TERMINAL_H

#include <glib.h>
#include <stdio.h>

/* A copy with '?' for each control character, mark of direction and byte that is not UTF-8. The
 * caller frees it with g_free. */
char *pollyufc_printable(const char *text);

/* Prints one printable line on stdout. */
G_GNUC_PRINTF(1, 2) void pollyufc_line_print(const char *format, ...);

/* Prints a child's captured output on stderr, with its lines and tabs. */
void pollyufc_captured_print(const char *text);

#endif
