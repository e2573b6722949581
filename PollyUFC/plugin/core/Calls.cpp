// The cycles of calls, whose code the compiler does not see.
#include "plugin/core/Trip.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

using namespace llvm;

namespace pollyufc::core {
namespace {

struct Callee {
  StringLiteral Name;
  CallCost Cost;
};

/// Measured by test/core/Inputs/libm_cycles.c, with glibc 2.36 on Zen 5 and arguments from 0 to 1:
/// the least of six runs.
constexpr Callee Libm[] = {
    {"acos", {12, 52}},   {"acosf", {14, 57}},   {"asin", {12, 49}},    {"asinf", {11, 47}},
    {"atan", {29, 54}},   {"atanf", {15, 59}},   {"atan2", {40, 76}},   {"atan2f", {31, 86}},
    {"cbrt", {32, 91}},   {"cbrtf", {29, 78}},   {"cos", {30, 41}},     {"cosf", {6, 26}},
    {"cosh", {19, 58}},   {"coshf", {19, 58}},   {"erf", {9, 38}},      {"erff", {10, 49}},
    {"erfc", {10, 39}},   {"erfcf", {11, 51}},   {"exp", {11, 33}},     {"expf", {6, 28}},
    {"exp2", {7, 28}},    {"exp2f", {8, 25}},    {"expm1", {13, 59}},   {"expm1f", {17, 77}},
    {"floor", {5, 3}},    {"floorf", {7, 3}},    {"fmax", {7, 2}},      {"fmaxf", {7, 2}},
    {"fmod", {14, 15}},   {"fmodf", {14, 14}},   {"hypot", {14, 60}},   {"hypotf", {9, 32}},
    {"lgamma", {26, 62}}, {"lgammaf", {25, 60}}, {"log", {10, 41}},     {"logf", {7, 34}},
    {"log10", {18, 65}},  {"log10f", {15, 56}},  {"log1p", {15, 62}},   {"log1pf", {19, 76}},
    {"log2", {10, 43}},   {"log2f", {6, 33}},    {"pow", {33, 87}},     {"powf", {13, 56}},
    {"round", {6, 9}},    {"roundf", {7, 12}},   {"sin", {30, 41}},     {"sinf", {7, 26}},
    {"sinh", {27, 84}},   {"sinhf", {29, 98}},   {"tan", {32, 61}},     {"tanf", {23, 75}},
    {"tanh", {27, 99}},   {"tanhf", {30, 113}},  {"tgamma", {69, 112}}, {"tgammaf", {62, 105}},
};

const Callee *findCallee(StringRef Name) {
  const Callee *Found = find_if(Libm, [&](const Callee &C) { return C.Name == Name; });
  return Found == std::end(Libm) ? nullptr : Found;
}

/// The function of the table whose code is most like that of a variant. A call of a vector variant
/// is taken to cost what one scalar call does.
StringRef scalarName(StringRef Name) {
  if (Name.starts_with("_ZGV"))
    Name = Name.rsplit('_').second;
  if (Name.consume_back("_finite"))
    Name.consume_front("__");
  if (Name.starts_with("fmin"))
    return "fmax";
  for (StringRef Rounding : {"ceil", "trunc", "rint", "nearbyint"})
    if (Name.starts_with(Rounding))
      return "floor";
  return Name;
}

} // namespace

/// A square root is an instruction; its call is there only to set errno. Any other function that
/// is not in the table is taken for a sine.
CallCost costOfCall(StringRef Name) {
  if (Name == "sqrt" || Name == "sqrtf")
    return {0, 0};
  const Callee *Found = findCallee(scalarName(Name));
  return (Found ? Found : findCallee("sin"))->Cost;
}

} // namespace pollyufc::core
