/* Memory for code that also runs inside users' programs. memory.c takes it from malloc. The client
 * library defines both functions over an arena of its own, and so links without that file. */
#ifndef POLLYUFC_SUPPORT_MEMORY_H
#define POLLYUFC_SUPPORT_MEMORY_H

#include <stddef.h>

/* Zeroed; NULL without memory. */
void *pollyufc_allocate(size_t bytes);
void pollyufc_free(void *memory);

#endif
