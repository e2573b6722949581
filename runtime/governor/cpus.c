#include "governor/cpus.h"

#include <ctype.h>
#include <stdlib.h>

enum { WORD_COUNT = POLLYUFC_MAX_CPUS / 64 };

void pollyufc_cpus_add(struct pollyufc_cpus *cpus, unsigned cpu) {
  if (cpu < POLLYUFC_MAX_CPUS)
    cpus->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

void pollyufc_cpus_unite(struct pollyufc_cpus *cpus, const struct pollyufc_cpus *more) {
  for (unsigned i = 0; i < WORD_COUNT; i++)
    cpus->words[i] |= more->words[i];
}

bool pollyufc_cpus_meet(const struct pollyufc_cpus *a, const struct pollyufc_cpus *b) {
  for (unsigned i = 0; i < WORD_COUNT; i++)
    if (a->words[i] & b->words[i])
      return true;
  return false;
}

bool pollyufc_cpus_cover(const struct pollyufc_cpus *cpus, const struct pollyufc_cpus *part) {
  for (unsigned i = 0; i < WORD_COUNT; i++)
    if (part->words[i] & ~cpus->words[i])
      return false;
  return true;
}

int pollyufc_cpus_first(const struct pollyufc_cpus *cpus) {
  for (int i = 0; i < WORD_COUNT; i++)
    if (cpus->words[i])
      return 64 * i + __builtin_ctzll(cpus->words[i]);
  return -1;
}

bool pollyufc_cpus_parse(const char *text, struct pollyufc_cpus *cpus) {
  *cpus = (struct pollyufc_cpus){0};
  for (char *end; isdigit((unsigned char)*text); text = end + 1) {
    unsigned long first = strtoul(text, &end, 10);
    unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
    if (last < first || last >= POLLYUFC_MAX_CPUS)
      return false;
    for (unsigned long cpu = first; cpu <= last; cpu++)
      pollyufc_cpus_add(cpus, cpu);
    if (*end != ',')
      return *end == '\0' || *end == '\n';
  }
  return false;
}
