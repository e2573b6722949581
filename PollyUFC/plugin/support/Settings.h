// The plugin's options, checked.
#ifndef POLLYUFC_PLUGIN_SUPPORT_SETTINGS_H
#define POLLYUFC_PLUGIN_SUPPORT_SETTINGS_H

#include "plugin/support/Model.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace pollyufc {

enum class TransformKind { None, Polly, Tuned };

/// How an object may refer to what its source does not name: the runtime, and libc.
enum class LinkKind {
  Strong, ///< The link has both.
  Weak,   ///< The link may lack either: see weakenCallee.
  None,   ///< Not at all, as in freestanding code and on other targets.
};

struct Settings {
  pollyufc_machine Machine;
  /// The profile that objects carry; empty unless one was named.
  std::string MachineText;
  pollyufc_policy Policy;
  TransformKind Transform;
  LinkKind Link;
  /// Whether code that is not modelled is marked, and loops count their progress.
  bool Learns;
  /// For parallel loops, in the report.
  unsigned Threads;
  /// Run-time sizes by source name, for the report only.
  llvm::StringMap<int64_t> Params;
  std::string ReportPath;
  unsigned long AnalysisQuota;
  /// The CPU time that Polly may take over one SCoP.
  double PollySeconds;

  static llvm::Expected<Settings> read();
};

} // namespace pollyufc

#endif
