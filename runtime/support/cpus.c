#include "support/cpus.h"

#include "support/text.h"

enum { BYTES = sizeof(struct pollyufc_cpus) };

void pollyufc_cpus_add(struct pollyufc_cpus *cpus, unsigned cpu) {
  CPU_SET_S(cpu, BYTES, cpus->sets);
}

void pollyufc_cpus_unite(struct pollyufc_cpus *cpus, const struct pollyufc_cpus *more) {
  CPU_OR_S(BYTES, cpus->sets, cpus->sets, more->sets);
}

bool pollyufc_cpus_has(const struct pollyufc_cpus *cpus, unsigned cpu) {
  return CPU_ISSET_S(cpu, BYTES, cpus->sets);
}

unsigned pollyufc_cpus_count(const struct pollyufc_cpus *cpus) {
  return (unsigned)CPU_COUNT_S(BYTES, cpus->sets);
}

unsigned pollyufc_cpus_count_common(const struct pollyufc_cpus *a, const struct pollyufc_cpus *b) {
  struct pollyufc_cpus common;
  CPU_AND_S(BYTES, common.sets, a->sets, b->sets);
  return pollyufc_cpus_count(&common);
}

bool pollyufc_cpus_meet(const struct pollyufc_cpus *a, const struct pollyufc_cpus *b) {
  return pollyufc_cpus_count_common(a, b) > 0;
}

bool pollyufc_cpus_cover(const struct pollyufc_cpus *cpus, const struct pollyufc_cpus *part) {
  return pollyufc_cpus_count_common(cpus, part) == pollyufc_cpus_count(part);
}

int pollyufc_cpus_first(const struct pollyufc_cpus *cpus) { return pollyufc_cpus_next(cpus, -1); }

int pollyufc_cpus_next(const struct pollyufc_cpus *cpus, int cpu) {
  while (++cpu < POLLYUFC_MAX_CPUS)
    if (pollyufc_cpus_has(cpus, (unsigned)cpu))
      return cpu;
  return -1;
}

bool pollyufc_cpus_parse(const char *text, struct pollyufc_cpus *cpus) {
  *cpus = (struct pollyufc_cpus){0};
  do {
    uint32_t first;
    if (!pollyufc_text_scan_number(&text, &first))
      return false;
    uint32_t last = first;
    if ((pollyufc_text_skip(&text, "-") && !pollyufc_text_scan_number(&text, &last)) ||
        last < first || last >= POLLYUFC_MAX_CPUS)
      return false;
    for (uint32_t cpu = first; cpu <= last; cpu++)
      pollyufc_cpus_add(cpus, cpu);
  } while (pollyufc_text_skip(&text, ","));
  return *text == '\0' || *text == '\n';
}
