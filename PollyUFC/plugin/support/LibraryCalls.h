// The calls to routines of the model's table.
#ifndef POLLYUFC_PLUGIN_SUPPORT_LIBRARYCALLS_H
#define POLLYUFC_PLUGIN_SUPPORT_LIBRARYCALLS_H

#include "plugin/support/Model.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace llvm {
class CallBase;
class Function;
class Value;
} // namespace llvm

namespace pollyufc {

struct LibraryCall {
  llvm::CallBase *Call;
  llvm::StringRef Symbol;
  pollyufc_routine Routine;
  /// One for each of the routine's parameters.
  llvm::SmallVector<llvm::Value *> Words;
  /// The second real argument, or null.
  llvm::Value *Beta = nullptr;
};

class LibraryCallFinder {
public:
  /// A name counts only if the program does not define it here, and the arguments are of the
  /// routine's kinds. Copies are not found: the loop stage makes each a nest.
  llvm::SmallVector<LibraryCall> findAll(llvm::Function &F);

private:
  std::optional<LibraryCall> find(llvm::CallBase &Call);

  llvm::DenseMap<const llvm::Function *, std::optional<pollyufc_routine>> Routines;
};

} // namespace pollyufc

#endif
