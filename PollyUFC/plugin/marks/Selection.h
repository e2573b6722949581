// Which of the long work gets a mark, and which loops count their iterations.
//
// A mark that is off still costs a few instructions. So marks go around the loops over data, and
// around the steps of the loops that drive them, but not into what runs once for each element.
#ifndef POLLYUFC_PLUGIN_MARKS_SELECTION_H
#define POLLYUFC_PLUGIN_MARKS_SELECTION_H

#include "plugin/marks/LongWork.h"

namespace pollyufc {

struct Selected {
  /// An outer one comes before those in it.
  llvm::SmallVector<const WorkItem *> Marks;
  /// Modelled loops whose progress counts.
  llvm::SmallVector<const WorkItem *> Modelled;
  /// Each thread of an OpenMP team runs the function.
  bool IsInTeam = false;
};

/// Only \p Eligible functions get anything. With \p InlinesLater, a link-time optimizer is to come.
llvm::MapVector<llvm::Function *, Selected> selectMarks(const ModuleWork &Work,
                                                        llvm::ArrayRef<llvm::Function *> Eligible,
                                                        llvm::FunctionAnalysisManager &FAM,
                                                        bool InlinesLater);

} // namespace pollyufc

#endif
