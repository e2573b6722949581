// The one limit around all that Polly does.
#ifndef POLLYUFC_PLUGIN_POLLY_LIMIT_H
#define POLLYUFC_PLUGIN_POLLY_LIMIT_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>
#include <string>

namespace llvm {
class raw_ostream;
}

namespace pollyufc {

/// isl's quotas do not nest, and the SCoP builder has none. So Polly runs in a child process, which
/// can be ended anywhere, and whose crash is not the compiler's. This is the child's view.
class Limit {
public:
  /// Gives the work on \p Started, which is a number of the caller's, its own \p CpuSeconds.
  void start(std::optional<int> Started, double CpuSeconds);
  void stop();

  /// Ends the child, for the \p Given reason, a positive number of the caller's.
  [[noreturn]] void giveUp(int Given);

  /// What the child had reached when it ended.
  std::optional<int> Step;
  int Reason = 0;
};

struct LimitedRun {
  /// What the work wrote, if it came to its end.
  std::optional<std::string> Output;
  bool RanOutOfTime = false;
  Limit Reached;
  /// Otherwise the first thing that it printed, or the signal that ended it.
  std::string Cause;
};

/// Runs \p Work on a copy of this process. Nothing that it changes is seen here, but every object
/// that exists now has the same address there.
LimitedRun runWithinLimit(llvm::function_ref<void(Limit &, llvm::raw_ostream &)> Work);

} // namespace pollyufc

#endif
