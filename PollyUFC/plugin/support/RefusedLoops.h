// A loop that is not modelled carries the reason through the vectoriser, as a loop property.
#ifndef POLLYUFC_PLUGIN_SUPPORT_REFUSEDLOOPS_H
#define POLLYUFC_PLUGIN_SUPPORT_REFUSEDLOOPS_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace llvm {
class Loop;
} // namespace llvm

namespace pollyufc {

struct Refusal;

/// Why code is not modelled, and what would change that.
struct Explanation {
  llvm::StringRef Cause, Advice;
};

void noteRefusal(const llvm::Loop &L, const Refusal &Cause);

/// The texts live as long as the loop's context.
std::optional<Explanation> findRefusal(const llvm::Loop &L);

} // namespace pollyufc

#endif
