#include "model/core/family.h"

#include "support/text.h"

enum { MAX_MEMBERS = 10 };

/* From LLVM 22's X86.td. The order of the rows lies in users' objects: add only at the end. */
static const char *const members[POLLYUFC_CORE_FAMILIES][MAX_MEMBERS] = {
    {"sandybridge", "ivybridge"},
    {"haswell"},
    {"broadwell"},
    {"skylake"},
    {"skylake-avx512", "cascadelake", "cooperlake", "cannonlake"},
    {"icelake-server", "icelake-client", "tigerlake", "rocketlake"},
    {"sapphirerapids", "emeraldrapids", "graniterapids", "graniterapids-d", "diamondrapids"},
    {"alderlake", "raptorlake", "meteorlake", "arrowlake", "arrowlake-s", "pantherlake",
     "sierraforest", "grandridge", "clearwaterforest"},
    {"znver2"},
    {"znver3"},
    {"znver4"},
    {"znver5"},
};

int pollyufc_core_family_find(const char *cpu) {
  for (int family = 0; cpu && family < POLLYUFC_CORE_FAMILIES; family++)
    for (int i = 0; i < MAX_MEMBERS && members[family][i]; i++)
      if (pollyufc_name_is(cpu, members[family][i]))
        return family;
  return -1;
}

const char *pollyufc_core_family_name(unsigned family) { return members[family][0]; }
