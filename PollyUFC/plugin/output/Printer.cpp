// The text of print<pollyufc>.
#include "plugin/output/Figures.h"

#include "llvm/Support/Format.h"

using namespace llvm;
using namespace pollyufc;

static void printPlace(raw_ostream &Out, const Place &Start) {
  Out << Start.Function << " at " << Start.File;
  if (Start.Location)
    Out << ":" << Start.Location.getLine();
}

static void printTraffic(raw_ostream &Out, const StageFigures &Figures, unsigned LevelCount) {
  Out << format("  flops: %.0f\n", Figures.Stage->roofline.flops);
  for (unsigned Level = 0; Level < LevelCount; ++Level) {
    const pollyufc_level_traffic &Lines = Figures.Total.caches[Level];
    Out << format("  L%u: %.0f misses (%.0f compulsory, %.0f capacity, %.0f conflict), "
                  "%.0f write-backs\n",
                  Level + 1, Lines.misses, Lines.compulsory, Lines.capacity, Lines.conflict,
                  Lines.writebacks);
  }
  Out << format("  DRAM bytes: %.0f\n", Figures.Stage->roofline.dram_bytes);
  Out << format("  seconds: %.3g, limited by %s\n", Figures.Stage->uncapped.seconds,
                Figures.Stage->uncapped.limit);
}

void pollyufc::printFigures(raw_ostream &Out, const Session &State, ArrayRef<StageFigures> Stages) {
  for (const StageFigures &Figures : Stages) {
    const pollyufc_stage &Stage = *Figures.Stage;
    if (Stage.first_phase == 0) {
      Out << "region in ";
      printPlace(Out, Figures.Region->Start);
      Out << "\n" << Figures.Region->Description;
    }
    Out << "predicted for phases " << Stage.first_phase << " to "
        << Stage.first_phase + Stage.phase_count - 1 << ":\n";
    if (Figures.Needs.empty())
      printTraffic(Out, Figures, State.Options.Machine.hierarchy.level_count);
    Out << "  " << describeDecision(Figures, State.Options) << "\n";
  }
  for (const SkippedNest &Skipped : State.Skipped) {
    Out << "nest in ";
    printPlace(Out, Skipped.Start);
    Out << " is not modelled: " << Skipped.Cause.message() << "\n";
  }
}
