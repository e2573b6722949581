/* What the commands that deal with the governor have in common. */
#ifndef POLLYUFC_TOOL_GOVERN_OPTIONS_H
#define POLLYUFC_TOOL_GOVERN_OPTIONS_H

#include "protocol/endpoint.h"
#include "tool/support/cli.h"

/* Reads the options of a command without operands: its own, which may be NULL, and --backend. Then
 * makes the endpoint from them and the environment. Returns 0, or the exit status after a message.
 */
int pollyufc_govern_options_parse(const char *summary, const GOptionEntry *own, int argc,
                                  char **argv, struct pollyufc_endpoint *endpoint);

#endif
