// What the model predicts for a module's regions, at the report's sizes.
#ifndef POLLYUFC_PLUGIN_OUTPUT_FIGURES_H
#define POLLYUFC_PLUGIN_OUTPUT_FIGURES_H

#include "plugin/region/Session.h"

namespace pollyufc {

/// One entry of the report: phases of a region under one cap.
struct StageFigures {
  const RegionRecord *Region;
  /// Null for a loop nest. A library call has no summary.
  const CallRecord *Call;
  std::shared_ptr<const pollyufc_summary> Summary;
  std::shared_ptr<const pollyufc_plan> Plan;
  const pollyufc_stage *Stage;
  /// The sizes that were not given. If there are any, the figures mean nothing.
  std::vector<std::string> Needs;
  pollyufc_work Total;
  /// At the cap, which an annotation may have fixed.
  pollyufc_prediction Capped;
  /// The region's schedule. The chosen candidate has this stage's time, and the others theirs in
  /// proportion.
  ScheduleChoice Schedule;
  /// This stage's share of the region's.
  double AnalysisSeconds;

  const Place &place() const { return Region->Phases[Stage->first_phase]; }
  llvm::DebugLoc location() const { return place().Location; }
  bool isCoarse() const { return Call || pollyufc_summary_is_coarse(Summary.get()); }
  const char *bound() const { return Stage->roofline.compute_bound ? "compute" : "bandwidth"; }
};

/// Nests in the order of the source, without those that will not run; then library calls.
std::vector<StageFigures> computeFigures(const Session &State);

void emitRemarks(llvm::Module &M, const Session &State, llvm::ArrayRef<StageFigures> Stages);
bool wantsRemarks(const llvm::Module &M);

llvm::Error writeReport(const llvm::Module &M, const Session &State,
                        llvm::ArrayRef<StageFigures> Stages);

/// For print<pollyufc>.
void printFigures(llvm::raw_ostream &Out, const Session &State,
                  llvm::ArrayRef<StageFigures> Stages);

/// The sentence of a stage's remark.
std::string describeDecision(const StageFigures &Figures, const Settings &Options);

} // namespace pollyufc

#endif
