/* The one-word names of the wrappers, which are links to `pollyufc`. */
#ifndef POLLYUFC_TOOL_COMPILE_NAME_H
#define POLLYUFC_TOOL_COMPILE_NAME_H

/* "cc", "c++", "fc" or "scan-deps" if `path` has a wrapper's name, or is a link that leads through
 * one, such as a `cc` on a site's PATH. Otherwise NULL. */
const char *pollyufc_wrapper_command(const char *path);

#endif
