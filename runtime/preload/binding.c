/* Bindings are read without a lock and never freed. After a dlclose each is checked again. */
// NOLINTBEGIN(performance-no-int-to-ptr)
#include "preload/binding.h"

#include "model/roofline/roofline.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_BINDINGS = 4096, EXIT_UNDEFINED_SYMBOL = 127 };

static const uint64_t FOR_GOOD = UINT64_MAX;

static struct pollyufc_binding bindings[MOST_BINDINGS];
static atomic_uint binding_count;

static _Atomic uint64_t generation = 1;
static atomic_uint closing_count;

/* They are taken from the routine's own object if it has any: a process may hold two libraries. */
static void queries_find(struct pollyufc_callee *callee, const struct pollyufc_routine *routine,
                         uintptr_t target) {
  bool has_any = false;
  for (unsigned round = 0; round < 2 && !has_any; round++)
    for (unsigned place = 0; place < POLLYUFC_MAX_QUERIES; place++) {
      const char *name = pollyufc_routine_query(routine, place);
      uintptr_t address = name ? pollyufc_definition_near(name, round ? 0 : target) : 0;
      callee->queries[place] = (void (*)(void))address;
      /* OpenBLAS's libblas has this mark too, and leaves its queries to libopenblas. */
      has_any |=
          address && place != POLLYUFC_QUERY_NETLIB && routine->family <= POLLYUFC_FAMILY_LAPACK;
    }
}

static struct pollyufc_binding *binding_make(struct pollyufc_symbol *symbol,
                                             struct pollyufc_definition definition) {
  struct pollyufc_routine routine;
  if (binding_count >= MOST_BINDINGS || !pollyufc_routine_find(symbol->name, &routine))
    return NULL;
  struct pollyufc_callee callee = {.symbol = symbol->name};
  queries_find(&callee, &routine, definition.address);
  for (struct pollyufc_binding *old = symbol->bindings; old; old = old->next)
    if (!memcmp(&old->definition, &definition, sizeof definition) &&
        !memcmp(old->callee.queries, callee.queries, sizeof callee.queries))
      return old;
  unsigned index = binding_count++;
  if (index >= MOST_BINDINGS)
    return NULL;
  struct pollyufc_binding *binding = &bindings[index];
  struct pollyufc_policy policy = pollyufc_policy_default();
  binding->definition = definition;
  binding->routine = routine;
  binding->word_count = strlen(routine.parameters);
  binding->callee = callee;
  binding->site = (struct pollyufc_site){.version = POLLYUFC_SITE_VERSION,
                                         .objective = policy.objective,
                                         .max_slowdown_percent = policy.max_slowdown_percent,
                                         .entry_phases = 1};
  binding->next = symbol->bindings;
  while (!atomic_compare_exchange_weak(&symbol->bindings, &binding->next, binding))
    continue;
  return binding;
}

/* What came with the program stays, but a query may be another object's. */
static struct pollyufc_binding *binding_renew(struct pollyufc_symbol *symbol, uintptr_t caller,
                                              uintptr_t *target) {
  int host_errno = errno;
  uint64_t before = generation;
  struct pollyufc_definition definition = pollyufc_definition_find(symbol->name, caller);
  struct pollyufc_binding *binding = definition.address ? binding_make(symbol, definition) : NULL;
  if (binding)
    binding->generation = definition.callers_start || pollyufc_routine_query(&binding->routine, 0)
                              ? before
                              : FOR_GOOD;
  *target = definition.address;
  errno = host_errno;
  return binding;
}

struct pollyufc_binding *pollyufc_binding_get(struct pollyufc_symbol *symbol, uintptr_t caller,
                                              uintptr_t *target) {
  uint64_t now = closing_count ? FOR_GOOD : generation;
  for (struct pollyufc_binding *binding = symbol->bindings; binding; binding = binding->next)
    if (binding->generation >= now && caller >= binding->definition.callers_start &&
        caller < binding->definition.callers_end) {
      *target = binding->definition.address;
      return binding;
    }
  struct pollyufc_binding *binding = binding_renew(symbol, caller, target);
  if (!*target) {
    dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
            program_invocation_name, symbol->name);
    _exit(EXIT_UNDEFINED_SYMBOL);
  }
  return binding;
}

__attribute__((visibility("default"))) int dlclose(void *handle) {
  int (*next)(void *) = (int (*)(void *))pollyufc_definition_find("dlclose", 0).address;
  closing_count++;
  int result = next(handle);
  generation++;
  closing_count--;
  return result;
}

/* A signal handler or the child of a fork may be the first to call the C library's functions. */
__attribute__((constructor)) static void libc_bind(void) {
  uintptr_t target;
  for (struct pollyufc_symbol *const *symbol = pollyufc_libc_symbols; *symbol; symbol++)
    binding_renew(*symbol, 0, &target);
  pollyufc_next_memcpy = pollyufc_definition_find("memcpy", 0).address;
  pollyufc_next_memmove = pollyufc_definition_find("memmove", 0).address;
  pollyufc_next_memset = pollyufc_definition_find("memset", 0).address;
}
// NOLINTEND(performance-no-int-to-ptr)
