/* How the plugin gets into the linker of a line with LTO. */
#ifndef POLLYUFC_TOOL_COMPILE_LINKER_H
#define POLLYUFC_TOOL_COMPILE_LINKER_H

#include "tool/compile/line.h"

/* The linker's option that takes the plugin's path. NULL unless `compiler`, a path, is sure to run
 * a linker that can load it: the link must not fail for the plugin's sake. */
const char *pollyufc_linker_plugin_option(const char *compiler, const struct pollyufc_line *line);

#endif
