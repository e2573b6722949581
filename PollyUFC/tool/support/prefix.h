/* Where this installation lies. A build tree has the same shape. */
#ifndef POLLYUFC_TOOL_SUPPORT_PREFIX_H
#define POLLYUFC_TOOL_SUPPORT_PREFIX_H

/* The absolute path of the running command, which the caller frees with g_free. */
char *pollyufc_executable_path(void);

/* The absolute path of a part such as "lib/libPollyUFC.so", which need not exist. The caller frees
 * it with g_free. */
char *pollyufc_prefix_path(const char *relative);

#endif
