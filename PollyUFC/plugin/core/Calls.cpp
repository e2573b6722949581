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

/// Measured by test/core/Inputs/libm_cycles.c, with glibc 2.36 on Zen 5 and arguments from 0 to 1.
constexpr Callee Libm[] = {
    {"acos", {22, 53}},   {"acosf", {20, 57}},   {"asin", {20, 50}},    {"asinf", {16, 48}},
    {"atan", {31, 55}},   {"atanf", {21, 60}},   {"atan2", {62, 80}},   {"atan2f", {52, 90}},
    {"cbrt", {54, 98}},   {"cbrtf", {47, 85}},   {"cos", {35, 44}},     {"cosf", {12, 28}},
    {"cosh", {33, 62}},   {"coshf", {32, 62}},   {"erf", {16, 40}},     {"erff", {20, 52}},
    {"erfc", {17, 41}},   {"erfcf", {18, 53}},   {"exp", {20, 34}},     {"expf", {11, 30}},
    {"exp2", {12, 29}},   {"exp2f", {11, 26}},   {"expm1", {25, 62}},   {"expm1f", {29, 80}},
    {"floor", {7, 3}},    {"floorf", {9, 3}},    {"fmax", {9, 3}},      {"fmaxf", {9, 3}},
    {"fmod", {21, 17}},   {"fmodf", {27, 22}},   {"hypot", {23, 63}},   {"hypotf", {13, 34}},
    {"lgamma", {46, 66}}, {"lgammaf", {41, 63}}, {"log", {20, 43}},     {"logf", {14, 35}},
    {"log10", {31, 67}},  {"log10f", {27, 58}},  {"log1p", {26, 64}},   {"log1pf", {30, 78}},
    {"log2", {15, 46}},   {"log2f", {13, 35}},   {"pow", {48, 90}},     {"powf", {20, 60}},
    {"round", {10, 9}},   {"roundf", {9, 13}},   {"sin", {34, 43}},     {"sinf", {11, 27}},
    {"sinh", {28, 89}},   {"sinhf", {30, 102}},  {"tan", {33, 64}},     {"tanf", {23, 77}},
    {"tanh", {27, 102}},  {"tanhf", {30, 117}},  {"tgamma", {72, 116}}, {"tgammaf", {65, 108}},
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
