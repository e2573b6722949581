/* Where a symbol would have bound without this library. */
#ifndef POLLYUFC_PRELOAD_OBJECTS_H
#define POLLYUFC_PRELOAD_OBJECTS_H

#include <stdint.h>

struct pollyufc_definition {
  uintptr_t address; /* 0 if there is none. */
  /* The return addresses of the callers for which it holds. */
  uintptr_t callers_start;
  uintptr_t callers_end;
};

struct pollyufc_definition pollyufc_definition_find(const char *name, uintptr_t caller);

/* In the object that holds `place`, or in any for 0. Gives 0 if there is none. */
uintptr_t pollyufc_definition_near(const char *name, uintptr_t place);

#endif
