/* Quotes the source of a region. */
#ifndef POLLYUFC_TOOL_PAGE_EXCERPT_H
#define POLLYUFC_TOOL_PAGE_EXCERPT_H

#include <glib.h>

/* A table for the lines of the files that were read so far. The caller unrefs it. */
GHashTable *pollyufc_excerpt_cache_new(void);

/* The numbered lines of the nest that starts at `line` of `file`, or NULL. A page gets passed on,
 * so a file outside `folder` is never quoted, whatever a report names. The caller frees the result.
 */
char *pollyufc_excerpt(GHashTable *cache, const char *folder, const char *file, double line);

#endif
