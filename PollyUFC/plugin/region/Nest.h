// A region's description for the analysis and the tuner, and the IR that its parts stand for.
#ifndef POLLYUFC_PLUGIN_REGION_NEST_H
#define POLLYUFC_PLUGIN_REGION_NEST_H

#include "plugin/support/Analysis.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/DebugLoc.h"
#include "isl/isl-noexceptions.h"

#include <deque>

namespace llvm {
class Instruction;
class SCEV;
} // namespace llvm

namespace pollyufc {

/// Owns what a pollyufc_nest points to. That struct says what the fields mean.
class Nest {
public:
  struct Access {
    unsigned Array;
    unsigned Bytes;
    bool IsWrite;
    isl::map Subscripts;
    bool IsWide = false;
    pollyufc_operations Path{};
    bool IsStreaming = false;
    uint32_t IndexLoops = 0;
    unsigned Locality = 0;
  };

  struct Statement {
    isl::id Id;
    unsigned Flops = 0;
    unsigned Phase = 0;
    bool StartsPhase = false;
    std::vector<Access> Accesses;
    llvm::DebugLoc Location;
    isl::set Domain;
    pollyufc_operations Operations{};
    bool Branches = false;
    bool MayReassociate = false;
    pollyufc_condition Condition{};
  };

  struct Array {
    std::string Name;
    std::vector<pollyufc_stride> Strides;
    /// Where it starts, or null if that is not known on entry.
    const llvm::SCEV *Address = nullptr;
  };

  /// What a size measures, if it comes from the data and not from the program's variables.
  enum class Estimate { None, Length, Share, Locality };

  /// The value of such a size until there is a sample.
  static int64_t guess(Estimate Kind);

  struct Size {
    isl::id Id;
    const llvm::SCEV *Value;
    isl::pw_aff Derivation{};
    Estimate Kind = Estimate::None;
  };

  isl::schedule Schedule;
  std::vector<Size> Sizes;
  std::vector<Array> Arrays;
  unsigned ScalarCount = 0;
  std::vector<Statement> Statements;
  /// Where each phase starts in the source.
  std::vector<llvm::DebugLoc> Phases;
  bool IsParallel = false;
  /// Whether code was counted that may not run.
  bool IsUpperBound = false;
  /// Whether its addresses, lengths or conditions depend on data.
  bool IsEstimate = false;

  /// The number of the size that stands for \p Value, which is added if it is new.
  unsigned findSize(const llvm::SCEV *Value, isl::ctx Ctx);

  /// Whether it has no more parts than a summary can hold.
  bool fitsSummary() const;

  /// Valid until this nest changes or the next call.
  const pollyufc_nest &view() const;

private:
  struct View {
    pollyufc_nest Whole;
    std::vector<isl_id *> Sizes;
    std::vector<isl_pw_aff *> DerivedSizes;
    std::vector<pollyufc_array> Arrays;
    std::vector<pollyufc_statement> Statements;
    std::deque<std::vector<pollyufc_access>> Accesses;
  };
  mutable View Cached{};
};

/// Adds \p I to its kind.
void countOperation(const llvm::Instruction &I, pollyufc_operations &Counts);

/// Floating-point operations of \p I. A fused multiply-add is two, and a root or a call to libm is
/// one; comparing, negating and converting are none.
unsigned countFlops(const llvm::Instruction &I);

/// Whether \p V, which may be null, is a store that goes past the caches.
bool isStreamingStore(const llvm::Value *V);

} // namespace pollyufc

#endif
