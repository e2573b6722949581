#include "support/memory.h"

#include <stdlib.h>

void *pollyufc_allocate(size_t bytes) { return calloc(1, bytes); }

void pollyufc_free(void *memory) { free(memory); }
