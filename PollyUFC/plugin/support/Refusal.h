// Why a loop nest is not modelled.
#ifndef POLLYUFC_PLUGIN_SUPPORT_REFUSAL_H
#define POLLYUFC_PLUGIN_SUPPORT_REFUSAL_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace pollyufc {

enum class Reason {
  Annotated,
  NotOptimized,
  CallingConvention,
  VectorLibrary,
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
  /// For Reason::Call.
  std::string Callee = {};
  /// The loop is a frame around nests that are regions.
  bool IsFrame = false;

  /// A stable name, for remarks and the report.
  llvm::StringRef name() const;
  std::string message() const;
  llvm::StringRef hint() const;
};

} // namespace pollyufc

#endif
