// Finds the bounds of phases in the code that Polly generates.
#ifndef POLLYUFC_PLUGIN_POLLY_PHASEMARKERS_H
#define POLLYUFC_PLUGIN_POLLY_PHASEMARKERS_H

#include "isl/isl-noexceptions.h"

#include <vector>

namespace llvm {
class Instruction;
}

namespace polly {
class Scop;
class ScopArrayInfo;
} // namespace polly

namespace pollyufc {

/// A phase may become several loops, or a call to threads, so no loop of the generated code marks
/// its start. A statement of its own does: each marker copies a byte of an array that only it uses.
class PhaseMarkers {
public:
  /// Puts a marker before each phase of \p Schedule and one after the last, and makes that the
  /// schedule of \p S.
  PhaseMarkers(polly::Scop &S, const isl::schedule &Schedule,
               const std::vector<isl::union_set> &Phases);

  /// After code generation, removes the markers and returns the instruction that followed each.
  /// Returns nothing if Polly generated no code.
  std::vector<llvm::Instruction *> takePlaces();

private:
  isl::schedule addMarker(polly::Scop &S);

  std::vector<polly::ScopArrayInfo *> Arrays;
};

} // namespace pollyufc

#endif
