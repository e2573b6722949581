#include "model/core/libm.h"

#include "model/core/family.h"

#include <string.h>

/* Measured by test/core/Inputs/libm_cycles.c, with glibc 2.36 and arguments from 0 to 1: the least
 * of six runs. A square root is an instruction; its call is there only to set errno. */
static const struct {
  const char *name;
  struct pollyufc_call_cost costs[POLLYUFC_LIBM_COLUMNS];
} functions[] = {
    {"acos", {{21, 52}, {12, 52}}},     {"acosf", {{17, 60}, {14, 57}}},
    {"asin", {{19, 49}, {12, 49}}},     {"asinf", {{17, 49}, {11, 47}}},
    {"atan", {{29, 51}, {29, 54}}},     {"atanf", {{20, 60}, {15, 59}}},
    {"atan2", {{50, 74}, {40, 76}}},    {"atan2f", {{45, 86}, {31, 86}}},
    {"cbrt", {{45, 90}, {32, 91}}},     {"cbrtf", {{40, 76}, {29, 78}}},
    {"cos", {{31, 42}, {30, 41}}},      {"cosf", {{11, 27}, {6, 26}}},
    {"cosh", {{26, 59}, {19, 58}}},     {"coshf", {{26, 60}, {19, 58}}},
    {"erf", {{15, 40}, {9, 38}}},       {"erff", {{16, 49}, {10, 49}}},
    {"erfc", {{16, 42}, {10, 39}}},     {"erfcf", {{14, 52}, {11, 51}}},
    {"exp", {{20, 33}, {11, 33}}},      {"expf", {{12, 29}, {6, 28}}},
    {"exp2", {{13, 30}, {7, 28}}},      {"exp2f", {{13, 27}, {8, 25}}},
    {"expm1", {{20, 62}, {13, 59}}},    {"expm1f", {{22, 82}, {17, 77}}},
    {"floor", {{11, 4}, {5, 3}}},       {"floorf", {{10, 5}, {7, 3}}},
    {"fmax", {{12, 6}, {7, 2}}},        {"fmaxf", {{12, 6}, {7, 2}}},
    {"fmod", {{20, 17}, {14, 15}}},     {"fmodf", {{23, 18}, {14, 14}}},
    {"hypot", {{20, 62}, {14, 60}}},    {"hypotf", {{13, 33}, {9, 32}}},
    {"lgamma", {{39, 66}, {26, 62}}},   {"lgammaf", {{35, 65}, {25, 60}}},
    {"log", {{16, 45}, {10, 41}}},      {"logf", {{14, 35}, {7, 34}}},
    {"log10", {{25, 66}, {18, 65}}},    {"log10f", {{22, 56}, {15, 56}}},
    {"log1p", {{22, 68}, {15, 62}}},    {"log1pf", {{24, 80}, {19, 76}}},
    {"log2", {{16, 41}, {10, 43}}},     {"log2f", {{12, 34}, {6, 33}}},
    {"pow", {{44, 90}, {33, 87}}},      {"powf", {{19, 61}, {13, 56}}},
    {"round", {{12, 9}, {6, 9}}},       {"roundf", {{12, 12}, {7, 12}}},
    {"sin", {{30, 42}, {30, 41}}},      {"sinf", {{13, 26}, {7, 26}}},
    {"sinh", {{39, 87}, {27, 84}}},     {"sinhf", {{44, 101}, {29, 98}}},
    {"tan", {{33, 61}, {32, 61}}},      {"tanf", {{27, 78}, {23, 75}}},
    {"tanh", {{39, 101}, {27, 99}}},    {"tanhf", {{42, 115}, {30, 113}}},
    {"tgamma", {{92, 114}, {69, 112}}}, {"tgammaf", {{86, 107}, {62, 105}}},
    {"sqrt", {{0, 0}, {0, 0}}},         {"sqrtf", {{0, 0}, {0, 0}}},
};

struct pollyufc_call_cost pollyufc_libm_cost(const char *cpu, const char *function) {
  /* Assumed: a call and a return are taken branches, of two cycles each. */
  if (strcmp(function, POLLYUFC_EMPTY_FUNCTION) == 0)
    return (struct pollyufc_call_cost){4, 4};
  for (unsigned i = 0; i < sizeof functions / sizeof *functions; i++)
    if (strcmp(functions[i].name, function) == 0)
      return functions[i].costs[pollyufc_core_family_nearest(cpu)->libm];
  return pollyufc_libm_cost(cpu, "sin");
}
