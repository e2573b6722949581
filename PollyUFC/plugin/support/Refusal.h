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
  /// Of a function in another file; of the system's; of one with loops; of any other in this file.
  Call,
  SystemCall,
  Kernel,
  Uncountable,
  /// OpenMP's parallel construct, and its others.
  Fork,
  Construct,
  Synchronization,
  ControlFlow,
  TripCount,
  Bound,
  Subscript,
  TooLarge,
  TooComplex,
  /// A loop around code that already has its calls. Users are not told.
  HoldsRegion,
};

struct Refusal {
  Reason Why;
  /// For the reasons that are calls.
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
