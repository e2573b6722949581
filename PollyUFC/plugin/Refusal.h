// Why a loop nest is not modelled.
#ifndef POLLYUFC_PLUGIN_REFUSAL_H
#define POLLYUFC_PLUGIN_REFUSAL_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace pollyufc {

enum class Reason {
  Annotated,
  NotOptimized,
  Call,
  Synchronization,
  ControlFlow,
  TripCount,
  Bound,
  VaryingBase,
  Subscript,
  TooLarge,
  TooComplex,
  /// A loop around code that already has its calls. Users are not told.
  HoldsRegion,
};

struct Refusal {
  Reason Why;
  /// What the message is about, such as the function that is called.
  std::string Subject = {};

  /// A stable name, for remarks and the report.
  llvm::StringRef name() const;
  std::string message() const;
  llvm::StringRef hint() const;
};

} // namespace pollyufc

#endif
