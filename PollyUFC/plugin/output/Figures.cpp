#include "plugin/output/Figures.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace pollyufc;

static pollyufc_prediction predictCapped(const RegionRecord &Region, const pollyufc_stage &Stage,
                                         const pollyufc_machine &Machine) {
  if (!Region.FixedCapKHz || Machine.uncalibrated)
    return Stage.capped;
  uint32_t KHz = std::clamp(Region.FixedCapKHz, Machine.uncore_min_khz, Machine.uncore_max_khz);
  return pollyufc_predict(&Machine, Stage.works, Stage.work_count, KHz);
}

static ScheduleChoice scaleCandidates(ScheduleChoice Choice, double ChosenSeconds) {
  auto Chosen = find_if(Choice.Candidates, [&](const auto &C) { return C.Name == Choice.Name; });
  if (Chosen == Choice.Candidates.end() || !(Chosen->Seconds > 0 && ChosenSeconds > 0))
    return Choice;
  double Factor = ChosenSeconds / Chosen->Seconds;
  for (ScheduleChoice::Candidate &Candidate : Choice.Candidates)
    Candidate.Seconds *= Factor;
  return Choice;
}

static void addStages(const RegionRecord &Region, const Settings &Options,
                      std::vector<StageFigures> &Stages) {
  Stopwatch Time;
  StageFigures Figures{};
  Figures.Region = &Region;
  pollyufc_error Cause;
  Owned<pollyufc_summary> Summary(
      pollyufc_summary_read(Region.Summary.data(), Region.Summary.size(), &Cause));
  if (!Summary)
    return;
  for (const auto &[Name, Value] : Region.Sources)
    if (!Value)
      Figures.Needs.push_back(Name);
  // Without sizes only the candidates have times: at the sizes at which they were compared.
  ScheduleChoice Choice = Region.Schedule.value_or(ScheduleChoice());
  bool AssumesSizes =
      !Figures.Needs.empty() && Choice.Generate && Choice.Sizes.size() == Region.Sizes.size();
  pollyufc_execution Execution{};
  Execution.sizes = (AssumesSizes ? Choice.Sizes : Region.Sizes).data();
  Execution.threads = Region.IsParallel ? Options.Threads : 1;
  pollyufc_core_table Core{Region.CoreTable.empty() ? nullptr : Region.CoreTable.data(),
                           Region.CoreTable.size()};
  Figures.Plan = Owned<pollyufc_plan>(
      pollyufc_plan_make(Summary.get(), Core, &Execution, &Options.Machine, &Options.Policy));
  if (!Figures.Plan)
    return;
  Figures.Summary = std::move(Summary);
  Figures.AnalysisSeconds = (Region.AnalysisSeconds + Time.seconds()) / Figures.Plan->stage_count;
  for (unsigned Index : seq(Figures.Plan->stage_count)) {
    Figures.Stage = &Figures.Plan->stages[Index];
    Figures.Total = pollyufc_work_sum(Figures.Stage->works, Figures.Stage->work_count);
    Figures.Capped = predictCapped(Region, *Figures.Stage, Options.Machine);
    Figures.Schedule = Figures.Needs.empty() || AssumesSizes
                           ? scaleCandidates(Choice, Figures.Stage->uncapped.seconds)
                           : Choice;
    Stages.push_back(Figures);
  }
}

static void addCall(const CallRecord &Call, const Settings &Options,
                    std::vector<StageFigures> &Stages) {
  const RegionRecord &Region = Call.Region;
  StageFigures Figures{};
  Figures.Region = &Region;
  Figures.Call = &Call;
  for (const auto &[Name, Value] : Region.Sources)
    if (!Value)
      Figures.Needs.push_back(Name);
  if (Region.Sizes.empty())
    return;
  pollyufc_execution Execution{};
  Execution.sizes = Region.Sizes.data();
  Execution.threads = Region.IsParallel && pollyufc_call_is_parallel(&Call.Routine, Execution.sizes)
                          ? Options.Threads
                          : 1;
  Figures.Plan = Owned<pollyufc_plan>(
      pollyufc_plan_make_for_call(&Call.Routine, &Execution, &Options.Machine, &Options.Policy));
  if (!Figures.Plan)
    return;
  Figures.Stage = Figures.Plan->stages;
  Figures.Total = *Figures.Stage->works;
  Figures.Capped = predictCapped(Region, *Figures.Stage, Options.Machine);
  Stages.push_back(std::move(Figures));
}

std::vector<StageFigures> pollyufc::computeFigures(const Session &State) {
  std::vector<const RegionRecord *> Shown;
  for (const RegionRecord &Region : State.Regions)
    if (Region.isAlive() && !Region.IsUnused)
      Shown.push_back(&Region);
  auto Key = [](const RegionRecord *Region) {
    const Place &Start = Region->Start;
    return std::tuple(StringRef(Start.File), Start.Location ? Start.Location.getLine() : 0,
                      Region->Id);
  };
  sort(Shown, [&](const RegionRecord *A, const RegionRecord *B) { return Key(A) < Key(B); });
  std::vector<StageFigures> Stages;
  for (const RegionRecord *Region : Shown)
    addStages(*Region, State.Options, Stages);
  for (const CallRecord &Call : State.Calls)
    addCall(Call, State.Options, Stages);
  return Stages;
}
