#include "model/core/family.h"

#include "support/text.h"

enum { MAX_MEMBERS = 12 };

/* From LLVM 22's X86.td. The order of the rows lies in users' objects: add only at the end. The
 * names of the built-in profiles count too, since people take one for the other. */
static const char *const members[POLLYUFC_CORE_FAMILIES][MAX_MEMBERS] = {
    {"sandybridge", "ivybridge"},
    {"haswell", "core-avx2", "haswell-ep"},
    {"broadwell", "broadwell-de"},
    {"skylake"},
    {"skylake-avx512", "cascadelake", "cooperlake", "cannonlake", "skx", "skylake-sp"},
    {"icelake-server", "icelake-client", "tigerlake", "rocketlake", "icelake-sp", "icelake-d"},
    {"sapphirerapids", "emeraldrapids", "graniterapids", "graniterapids-d", "diamondrapids"},
    {"alderlake", "raptorlake", "meteorlake", "arrowlake", "arrowlake-s", "pantherlake",
     "sierraforest", "grandridge", "clearwaterforest", "gracemont", "wildcatlake", "novalake"},
    {"znver2"},
    {"znver3"},
    {"znver4", "genoa", "bergamo"},
    {"znver5", "turin", "turin-dense"},
    {"znver1"},
    {"lunarlake"},
};

int pollyufc_core_family_find(const char *cpu) {
  for (int family = 0; cpu && family < POLLYUFC_CORE_FAMILIES; family++)
    for (int i = 0; i < MAX_MEMBERS && members[family][i]; i++)
      if (pollyufc_name_is(cpu, members[family][i]))
        return family;
  return -1;
}

const char *pollyufc_core_family_name(unsigned family) { return members[family][0]; }
