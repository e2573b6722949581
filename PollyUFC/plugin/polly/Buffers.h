// Keeps the buffers of new schedules off the stack.
#ifndef POLLYUFC_PLUGIN_POLLY_BUFFERS_H
#define POLLYUFC_PLUGIN_POLLY_BUFFERS_H

#include "llvm/ADT/ArrayRef.h"

namespace polly {
class Scop;
class ScopArrayInfo;
} // namespace polly

namespace pollyufc {

/// Replaces what Polly allocated for \p Buffers by slots of a static pool. The source's version of
/// \p S runs when the pool has none left.
void moveToPool(polly::Scop &S, llvm::ArrayRef<polly::ScopArrayInfo *> Buffers);

} // namespace pollyufc

#endif
