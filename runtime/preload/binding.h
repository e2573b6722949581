/* What a stub's symbol stands for. Libraries that were opened with RTLD_LOCAL may each bring their
 * own definition, so that depends on the caller. */
#ifndef POLLYUFC_PRELOAD_BINDING_H
#define POLLYUFC_PRELOAD_BINDING_H

#include "client/abi.h"
#include "model/library/routine.h"
#include "preload/objects.h"
#include "preload/stubs.h"

struct pollyufc_binding {
  struct pollyufc_binding *next;
  _Atomic uint64_t generation; /* In which it was last found to hold. */
  struct pollyufc_definition definition;
  struct pollyufc_routine routine;
  unsigned word_count;
  struct pollyufc_callee callee;
  struct pollyufc_site site;
};

/* Keeps errno. Without memory it gives NULL, and only the target. Where nothing defines the symbol,
 * it ends the process as the loader would have. */
struct pollyufc_binding *pollyufc_binding_get(struct pollyufc_symbol *symbol, uintptr_t caller,
                                              uintptr_t *target);

#endif
