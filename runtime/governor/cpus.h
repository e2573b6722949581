/* Sets of CPUs. */
#ifndef POLLYUFC_GOVERNOR_CPUS_H
#define POLLYUFC_GOVERNOR_CPUS_H

#include <stdbool.h>
#include <stdint.h>

enum { POLLYUFC_MAX_CPUS = 8192 }; /* The most that Linux supports. */

/* Laid out as the kernel's masks are. Empty when zeroed. */
struct pollyufc_cpus {
  uint64_t words[POLLYUFC_MAX_CPUS / 64];
};

void pollyufc_cpus_add(struct pollyufc_cpus *cpus, unsigned cpu);
void pollyufc_cpus_unite(struct pollyufc_cpus *cpus, const struct pollyufc_cpus *more);
bool pollyufc_cpus_meet(const struct pollyufc_cpus *a, const struct pollyufc_cpus *b);
bool pollyufc_cpus_cover(const struct pollyufc_cpus *cpus, const struct pollyufc_cpus *part);

/* The lowest client, or -1. */
int pollyufc_cpus_first(const struct pollyufc_cpus *cpus);

/* Reads a list such as "0-3,8". An empty one fails. */
bool pollyufc_cpus_parse(const char *text, struct pollyufc_cpus *cpus);

#endif
