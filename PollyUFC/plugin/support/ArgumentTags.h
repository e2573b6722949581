// flang tells a routine's arguments apart by alias tags. Once the routine is inlined, they hold for
// only one of its calls: the next may read through one argument what this one wrote through
// another.
#ifndef POLLYUFC_PLUGIN_SUPPORT_ARGUMENTTAGS_H
#define POLLYUFC_PLUGIN_SUPPORT_ARGUMENTTAGS_H

#include "llvm/IR/ValueHandle.h"

#include <vector>

namespace llvm {
class Function;
class Instruction;
class MDNode;
} // namespace llvm

namespace pollyufc {

bool isOfInlinedArgument(const llvm::Instruction &Access);

/// While it lasts, the tags of a function hold across its inlined calls.
class WidenedTags {
public:
  explicit WidenedTags(llvm::Function &F);
  WidenedTags(const WidenedTags &) = delete;
  WidenedTags &operator=(const WidenedTags &) = delete;
  ~WidenedTags();

private:
  std::vector<std::pair<llvm::WeakVH, llvm::MDNode *>> Own;
};

} // namespace pollyufc

#endif
