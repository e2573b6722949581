// One remark for each decision, and one for each nest that stays out.
#include "plugin/output/Figures.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace pollyufc;

static constexpr char PassName[] = "pollyufc";

/// Three digits and a prefix, as in "2.64 G".
static std::string scale(double Value) {
  static constexpr StringLiteral Prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
  size_t Index = 3;
  for (; Value >= 999.5 && Index + 1 < std::size(Prefixes); ++Index)
    Value /= 1000;
  for (; Value > 0 && Value < 0.9995 && Index > 0; --Index)
    Value *= 1000;
  return formatv("{0} {1}", format("%.3g", Value), Prefixes[Index]);
}

static std::string describeChange(double Before, double After) {
  return formatv("{0}", format("%+.1f%%", Before > 0 ? 100 * (After / Before - 1) : 0));
}

static std::string describeCap(const StageFigures &Figures, const pollyufc_machine &Machine) {
  const pollyufc_prediction &Uncapped = Figures.Stage->uncapped, &Capped = Figures.Capped;
  if (Machine.uncalibrated)
    return "no cap, as this CPU is uncalibrated (run pollyufc calibrate, or name a profile with "
           "-pollyufc-machine)";
  if (Capped.uncore_khz >= Machine.uncore_max_khz)
    return formatv("no cap on {0} ({1:f1} GHz)", Machine.name, Machine.uncore_max_khz / 1e6);
  return formatv("{0}cap {1:f1} GHz on {2}, predicted {3} time and {4} energy{5}",
                 Figures.Region->FixedCapKHz ? "annotated " : "", Capped.uncore_khz / 1e6,
                 Machine.name, describeChange(Uncapped.seconds, Capped.seconds),
                 describeChange(Uncapped.joules, Capped.joules),
                 !Figures.Region->HasCalls ? " (too short to call the runtime)"
                 : pollyufc_change_pays(&Machine, Figures.Plan->seconds)
                     ? ""
                     : " (so short that it is capped only when it repeats)");
}

static StringRef labelEstimate(const StageFigures &Figures) {
  return Figures.Region->IsEstimate ? "; an estimate, as the work depends on data" : "";
}

/// A name such as size0 or grid.20 is of the plugin's making, and means nothing to a user.
static std::string describeNeeds(const StageFigures &Figures) {
  auto HasOffset = [](StringRef Name) { return Regex("\\.-?[0-9]").match(Name); };
  auto IsNumbered = [](StringRef Name) { return Regex("^size[0-9]+$").match(Name); };
  const DebugLoc &Start = Figures.location();
  const DICompileUnit *Unit = Start ? Start->getScope()->getSubprogram()->getUnit() : nullptr;
  bool HasNames = Unit && Unit->getEmissionKind() == DICompileUnit::FullDebug;
  if (Figures.Call && !Figures.Call->TakesParams)
    return ", from " + join(Figures.Needs, ", ");
  if (none_of(Figures.Needs, HasOffset) && none_of(Figures.Needs, IsNumbered))
    return formatv(", from {0}; -pollyufc-params={1}=... shows them here",
                   join(Figures.Needs, ", "), join(Figures.Needs, "=...,"));
  if (!HasNames)
    return "; -g names its sizes";
  bool IsCxx = dwarf::isCPlusPlus(dwarf::SourceLanguage(
      Unit->getSourceLanguage().hasVersionedName() ? 0 : Unit->getSourceLanguage().getName()));
  return IsCxx && any_of(Figures.Needs, HasOffset) ? "; -fstandalone-debug names its sizes" : "";
}

std::string pollyufc::describeDecision(const StageFigures &Figures, const Settings &Options) {
  std::string Start = Figures.Call
                          ? "region: library call " + Figures.Call->Symbol + ", an estimate: "
                          : "region: ";
  if (Options.Link == LinkKind::None)
    return Start + "no cap, as the runtime cannot be linked here";
  if (!Figures.Needs.empty())
    return Start + "its intensity, class and cap are decided at run time" + describeNeeds(Figures) +
           labelEstimate(Figures).str();
  const pollyufc_class &Roofline = Figures.Stage->roofline;
  return formatv("{0}{1}-bound, intensity {2} flop/byte; {3}{4}", Start, Figures.bound(),
                 format("%.3g", Roofline.intensity), describeCap(Figures, Options.Machine),
                 labelEstimate(Figures));
}

static std::string describeAnalysis(const StageFigures &Figures) {
  const pollyufc_stage &Stage = *Figures.Stage;
  return formatv("predicted: {0}flop, {1}B of DRAM traffic, {2}s, limited by {3}; in-core time "
                 "from {4}{5}{6}{7}",
                 scale(Stage.roofline.flops), scale(Stage.roofline.dram_bytes),
                 scale(Stage.uncapped.seconds), Stage.uncapped.limit,
                 Figures.Plan->core_from_code ? "the final loops" : "flops over peak",
                 Figures.Region->IsUpperBound ? "; an upper bound" : "",
                 Figures.Call         ? "; an estimate for a tuned library"
                 : Figures.isCoarse() ? "; a coarse estimate"
                                      : "",
                 labelEstimate(Figures));
}

static std::string describeSchedule(const ScheduleChoice &Choice) {
  SmallVector<std::string> Costs;
  for (const ScheduleChoice::Candidate &Candidate : Choice.Candidates)
    Costs.push_back(Candidate.Name + " " + scale(Candidate.Seconds) + "s");
  return "schedule: " + Choice.Name + (Costs.empty() ? "" : "; predicted: " + join(Costs, ", ")) +
         (Choice.Note.empty() ? "" : "; " + Choice.Note);
}

/// A remark needs a function. The one that held the loops may have been inlined away.
static const Function *findHolder(const Module &M, const Place &Start) {
  const auto *Holder = cast_or_null<Function>(static_cast<Value *>(Start.Holder));
  if (Holder && !Holder->isDeclaration())
    return Holder;
  auto Defined = find_if(M, [](const Function &F) { return !F.isDeclaration(); });
  return Defined == M.end() ? nullptr : &*Defined;
}

template <typename Remark>
static void emit(const Module &M, const Place &Start, const DebugLoc &Location, StringRef Name,
                 StringRef Text) {
  if (const Function *Holder = findHolder(M, Start))
    M.getContext().diagnose(Remark(PassName, Name, Location, &Holder->getEntryBlock()) << Text);
}

bool pollyufc::wantsRemarks(const Module &M) {
  return OptimizationRemarkEmitter::allowExtraAnalysis(M.getContext(), PassName);
}

void pollyufc::emitRemarks(Module &M, const Session &State, ArrayRef<StageFigures> Stages) {
  for (const StageFigures &Figures : Stages) {
    const RegionRecord &Region = *Figures.Region;
    bool IsFirst = Figures.Stage->first_phase == 0;
    std::string Decision = describeDecision(Figures, State.Options);
    if (Region.Schedule && IsFirst)
      Decision += "; " + describeSchedule(Figures.Schedule);
    emit<OptimizationRemark>(M, Region.Start, Figures.location(), "Region", Decision);
    if (Figures.Needs.empty())
      emit<OptimizationRemarkAnalysis>(M, Region.Start, Figures.location(), "Figures",
                                       describeAnalysis(Figures));
  }
  for (const SkippedNest &Skipped : State.Skipped)
    emit<OptimizationRemarkMissed>(M, Skipped.Start, Skipped.Start.Location, Skipped.Cause.name(),
                                   "loop nest not modelled: " + Skipped.Cause.message() +
                                       "; hint: " + Skipped.Cause.hint().str());
}
