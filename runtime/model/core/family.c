#include "model/core/family.h"

#include "support/text.h"

#include <math.h>

enum { SKYLAKE = 3 };

/* Members are from LLVM 22's X86.td, with the names of the built-in profiles, since people take one
 * for the other. Figures are from its scheduling models, as llvm-mca prints them, and the window is
 * half of the reorder buffer. Where a model is implausible, a figure is that of a near family:
 * divisions since Sapphire Rapids, Lunar Lake's loads and products, and Zen 2's loads and stores.
 * Zen 1 takes a vector in halves, and Zen 5 issues 8. The order of the rows lies in users' objects:
 * add only at the end. */
// clang-format off
static const struct pollyufc_core_family families[POLLYUFC_CORE_FAMILIES] = {
    {{4, 84}, {0.5, 1, 1, 1, 22, 44, 5, 22}, POLLYUFC_LIBM_ZEN3, {"sandybridge", "ivybridge"}},
    {{4, 96}, {0.5, 1, 0.5, 1, 14, 28, 5, 20}, POLLYUFC_LIBM_ZEN3, {"haswell", "core-avx2", "haswell-ep"}},
    {{4, 96}, {0.5, 1, 0.5, 1, 4, 16, 5, 14}, POLLYUFC_LIBM_ZEN3, {"broadwell", "broadwell-de"}},
    {{6, 112}, {0.5, 1, 0.5, 1, 4, 8, 4, 14}, POLLYUFC_LIBM_ZEN3, {"skylake"}},
    {{6, 112}, {0.5, 1, 0.5, 1, 4, 8, 4, 14}, POLLYUFC_LIBM_ZEN3,
     {"skylake-avx512", "cascadelake", "cooperlake", "cannonlake", "skx", "skylake-sp"}},
    {{6, 176}, {0.5, 0.5, 0.5, 1, 4, 8, 4, 14}, POLLYUFC_LIBM_ZEN3,
     {"icelake-server", "icelake-client", "tigerlake", "rocketlake", "icelake-sp", "icelake-d"}},
    {{6, 256}, {0.33, 0.5, 0.5, 1, 4, 8, 4, 14}, POLLYUFC_LIBM_ZEN3,
     {"sapphirerapids", "emeraldrapids", "graniterapids", "graniterapids-d", "diamondrapids"}},
    {{6, 256}, {0.33, 0.5, 0.5, 1, 4, 8, 4, 14}, POLLYUFC_LIBM_ZEN3,
     {"alderlake", "raptorlake", "meteorlake", "arrowlake", "arrowlake-s", "pantherlake",
      "sierraforest", "grandridge", "clearwaterforest", "gracemont", "wildcatlake", "novalake"}},
    {{4, 96}, {0.5, 1, 0.5, 0.5, 6, 6, 5, 13}, POLLYUFC_LIBM_ZEN3, {"znver2"}},
    {{6, 128}, {0.5, 1, 0.5, 0.5, 5, 5, 4, 13}, POLLYUFC_LIBM_ZEN3, {"znver3"}},
    {{6, 160}, {0.5, 1, 0.5, 0.5, 5, 5, 4, 13}, POLLYUFC_LIBM_ZEN3, {"znver4", "genoa", "bergamo"}},
    {{8, 160}, {0.5, 1, 0.5, 0.5, 5, 5, 4, 13}, POLLYUFC_LIBM_ZEN5, {"znver5", "turin", "turin-dense"}},
    {{4, 96}, {1, 2, 1, 1, 5, 9, 5, 13}, POLLYUFC_LIBM_ZEN3, {"znver1"}},
    {{8, 396}, {0.33, 0.5, 0.5, 0.5, 5, 5, 4, 10}, POLLYUFC_LIBM_ZEN5, {"lunarlake"}},
};
// clang-format on

int pollyufc_core_family_find(const char *cpu) {
  for (int family = 0; cpu && family < POLLYUFC_CORE_FAMILIES; family++)
    for (int i = 0; i < POLLYUFC_FAMILY_MAX_CPUS && families[family].names[i]; i++)
      if (pollyufc_name_is(cpu, families[family].names[i]))
        return family;
  return -1;
}

const char *pollyufc_core_family_name(unsigned family) { return families[family].names[0]; }

const struct pollyufc_core_family *pollyufc_core_family_nearest(const char *cpu) {
  int family = pollyufc_core_family_find(cpu);
  return &families[family < 0 ? SKYLAKE : family];
}

struct pollyufc_core_limits pollyufc_core_limits_complete(const char *cpu,
                                                          struct pollyufc_core_limits limits) {
  const double *usual = pollyufc_core_family_nearest(cpu)->figures;
  for (unsigned f = 0; f < POLLYUFC_CORE_FIGURES; f++)
    limits.figures[f] = limits.figures[f] > 0 ? limits.figures[f] : usual[f];
  return limits;
}

static double ratio(const char *cpu, const struct pollyufc_core_limits *limits, unsigned figure) {
  double own = limits->figures[figure];
  return own > 0 ? own / pollyufc_core_family_nearest(cpu)->figures[figure] : 1;
}

struct pollyufc_core_speed pollyufc_core_speed_scale(const char *cpu,
                                                     struct pollyufc_core_limits limits,
                                                     struct pollyufc_core_speed speed) {
  float ports = (float)cbrt(ratio(cpu, &limits, POLLYUFC_LOAD_CYCLES) *
                            ratio(cpu, &limits, POLLYUFC_STORE_CYCLES) *
                            ratio(cpu, &limits, POLLYUFC_ARITHMETIC_CYCLES));
  float chain = (float)ratio(cpu, &limits, POLLYUFC_ARITHMETIC_LATENCY);
  /* A chain that holds nothing up goes at the pace of the ports. */
  speed.chain_cycles *= speed.chain_cycles > speed.cycles ? chain : ports;
  speed.cycles *= ports;
  return speed;
}
