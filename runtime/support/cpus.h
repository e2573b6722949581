/* Sets of CPUs: libc's cpu_set_t, made large enough for any machine. */
#ifndef POLLYUFC_SUPPORT_CPUS_H
#define POLLYUFC_SUPPORT_CPUS_H

#include <sched.h>
#include <stdbool.h>

enum { POLLYUFC_MAX_CPUS = 8192 }; /* The most that Linux supports. */

/* Empty when zeroed. For sched_getaffinity, give the struct's size and `sets`. */
struct pollyufc_cpus {
  cpu_set_t sets[POLLYUFC_MAX_CPUS / CPU_SETSIZE];
};

void pollyufc_cpus_add(struct pollyufc_cpus *cpus, unsigned cpu);
void pollyufc_cpus_unite(struct pollyufc_cpus *cpus, const struct pollyufc_cpus *more);
bool pollyufc_cpus_has(const struct pollyufc_cpus *cpus, unsigned cpu);
unsigned pollyufc_cpus_count(const struct pollyufc_cpus *cpus);
unsigned pollyufc_cpus_count_common(const struct pollyufc_cpus *a, const struct pollyufc_cpus *b);
bool pollyufc_cpus_meet(const struct pollyufc_cpus *a, const struct pollyufc_cpus *b);
bool pollyufc_cpus_cover(const struct pollyufc_cpus *cpus, const struct pollyufc_cpus *part);

/* The lowest member, and the lowest one above `cpu`; -1 if there is none. */
int pollyufc_cpus_first(const struct pollyufc_cpus *cpus);
int pollyufc_cpus_next(const struct pollyufc_cpus *cpus, int cpu);

/* Reads a list such as "0-3,8". An empty one fails. */
bool pollyufc_cpus_parse(const char *text, struct pollyufc_cpus *cpus);

#endif
