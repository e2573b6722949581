// A factor that a product reads only a few times is not worth its packed copy. At those sizes the
// copy is left out, and the new code selects the element where it lies.
#ifndef POLLYUFC_PLUGIN_POLLY_INPLACE_H
#define POLLYUFC_PLUGIN_POLLY_INPLACE_H

#include "llvm/ADT/ArrayRef.h"
#include "isl/isl-noexceptions.h"

namespace polly {
class MemoryAccess;
class Scop;
} // namespace polly

namespace pollyufc {

/// Metadata of such a select, and of the load for its second choice.
constexpr char InPlaceKind[] = "pollyufc.in_place";

struct InPlaceRead {
  polly::MemoryAccess *Access;
  /// The sizes at which there is a copy.
  isl::set Packed;
};

/// For an access that has not yet been sent to its buffer.
bool canReadInPlace(polly::MemoryAccess &Access);

/// These go before and after Polly's code generator.
void markInPlaceReads(llvm::ArrayRef<InPlaceRead> Reads);
void emitInPlaceReads(polly::Scop &S, llvm::ArrayRef<InPlaceRead> Reads);

} // namespace pollyufc

#endif
