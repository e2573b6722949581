// The JSON report of one translation unit.
#include "plugin/output/Figures.h"
#include "plugin/output/ReportFile.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr int ReportFormat = 1;

json::Value text(StringRef Bytes) { return json::fixUTF8(Bytes); }

json::Value line(const DebugLoc &Location) {
  return Location ? json::Value(Location.getLine()) : json::Value(nullptr);
}

class ReportWriter {
public:
  ReportWriter(raw_ostream &Stream, const Settings &Options)
      : Out(Stream, 1), Options(Options), Machine(Options.Machine) {}

  void write(const Module &M, ArrayRef<StageFigures> Stages, ArrayRef<SkippedNest> Skipped) {
    Out.object([&] {
      Out.attribute("format", ReportFormat);
      Out.attribute("kind", "report");
      Out.attribute("source", text(findSourceFile(M)));
      Out.attribute("figures", "predicted");
      Out.attributeObject("machine", [&] { writeMachine(); });
      Out.attribute("objective", pollyufc_objective_name(Options.Policy.objective));
      Out.attribute("max_slowdown_percent", Options.Policy.max_slowdown_percent);
      writeEach("regions", Stages, [&](const StageFigures &Figures) { writeStage(Figures); });
      writeEach("skipped", Skipped, [&](const SkippedNest &Nest) { writeSkipped(Nest); });
    });
  }

private:
  template <typename Range, typename Writer>
  void writeEach(StringRef Key, const Range &Items, Writer WriteItem) {
    Out.attributeArray(Key, [&] {
      for (const auto &Item : Items)
        Out.object([&] { WriteItem(Item); });
    });
  }

  /// A figure of the current stage, which is null if the stage needs sizes.
  void figure(StringRef Key, const json::Value &Value) {
    Out.attribute(Key, IsKnown ? Value : nullptr);
  }

  /// Past 2^63, JSON libraries refuse an integer but take a real.
  void count(StringRef Key, double Value) {
    figure(Key, Value < 0x1p63 ? json::Value(std::llround(Value)) : json::Value(Value));
  }

  void writeMachine() {
    Out.attribute("name", text(Machine.name));
    Out.attribute("uncalibrated", Machine.uncalibrated);
    Out.attribute("cores", Machine.cores);
    Out.attribute("uncore_min_khz", Machine.uncore_min_khz);
    Out.attribute("uncore_max_khz", Machine.uncore_max_khz);
  }

  void writePlace(const Place &Start) {
    const DebugLoc &Location = Start.Location;
    Out.attribute("function", text(Start.Function));
    Out.attribute("file", text(Start.File));
    Out.attribute("line", line(Location));
  }

  void writeSkipped(const SkippedNest &Nest) {
    writePlace(Nest.Start);
    Out.attribute("reason", Nest.Cause.name());
    Out.attribute("message", text(Nest.Cause.message()));
    Out.attribute("hint", Nest.Cause.hint());
  }

  void writeStage(const StageFigures &Figures) {
    const RegionRecord &Region = *Figures.Region;
    IsKnown = Figures.Needs.empty();
    writePlace(Figures.place());
    Out.attribute("source", Figures.Call ? "library" : "model");
    if (Figures.Call)
      Out.attribute("routine", Figures.Call->Symbol);
    Out.attribute("phase", Figures.Stage->first_phase);
    Out.attribute("phase_count", Figures.Stage->phase_count);
    writeSizes(Figures);
    writeClass(Figures.Stage->roofline);
    writeEach("caches", ArrayRef(Figures.Total.caches, Machine.hierarchy.level_count),
              [&](const pollyufc_level_traffic &Lines) { writeLevel(Lines, 1); });
    writeThreads(Figures);
    writePredictions(Figures);
    Out.attribute("coarse", Figures.isCoarse());
    Out.attribute("upper_bound", Region.IsUpperBound);
    Out.attribute("estimate", Region.IsEstimate);
    Out.attribute("core_time", Figures.Plan->core_from_code ? "code" : "peak");
    Out.attribute("instrumented", Region.HasCalls);
    Out.attributeObject("schedule", [&] { writeSchedule(Figures.Schedule); });
    Out.attributeArray("statements", [&] { writeStatements(Figures); });
    Out.attribute("analysis_seconds", Figures.AnalysisSeconds);
  }

  void writeSizes(const StageFigures &Figures) {
    Out.attributeObject("sizes", [&] {
      for (const auto &[Name, Value] : Figures.Region->Sources)
        Out.attribute(json::fixUTF8(Name), Value);
    });
    Out.attribute("needs", json::Array(map_range(Figures.Needs, text)));
  }

  void writeClass(const pollyufc_class &Roofline) {
    count("flops", Roofline.flops);
    count("dram_bytes", Roofline.dram_bytes);
    figure("intensity", Roofline.intensity);
    figure("balance", Roofline.balance);
    figure("bound", Roofline.compute_bound ? "compute" : "bandwidth");
  }

  /// The total is the sum of the rounded kinds, so that the figures add up.
  void writeLevel(const pollyufc_level_traffic &Lines, double Threads) {
    double Kinds[] = {Lines.compulsory, Lines.capacity, Lines.conflict}, Misses = 0;
    for (double &Kind : Kinds)
      Misses += Kind = std::round(Kind / Threads);
    count("misses", Misses);
    count("compulsory", Kinds[0]);
    count("capacity", Kinds[1]);
    count("conflict", Kinds[2]);
    count("writebacks", Lines.writebacks / Threads);
  }

  void writeThreads(const StageFigures &Figures) {
    Out.attribute("threads", Figures.Region->IsParallel ? Options.Threads : 1);
    if (!Figures.Region->IsParallel)
      return;
    double Share = std::max(Figures.Total.threads, 1.0);
    Out.attributeObject("per_thread", [&] {
      count("flops", Figures.Total.flops / Share);
      writeEach("caches", ArrayRef(Figures.Total.caches, Machine.hierarchy.level_count),
                [&](const pollyufc_level_traffic &Lines) { writeLevel(Lines, Share); });
    });
  }

  void writePredictions(const StageFigures &Figures) {
    const pollyufc_stage &Stage = *Figures.Stage;
    double Threads = std::max(Figures.Total.threads, 1.0);
    figure("limit", Stage.uncapped.limit);
    figure("cap_khz", Figures.Capped.uncore_khz);
    figure("seconds", Stage.uncapped.seconds);
    figure("capped_seconds", Figures.Capped.seconds);
    figure("joules", Stage.uncapped.joules);
    figure("capped_joules", Figures.Capped.joules);
    figure("core_seconds", Stage.uncapped.core_seconds);
    figure("peak_flops_per_second", pollyufc_roof_flops_per_second(&Machine, Threads));
    figure("roof_bytes_per_second",
           pollyufc_roof_bytes_per_second(&Machine, Threads, Machine.uncore_max_khz));
    figure("capped_roof_bytes_per_second",
           pollyufc_roof_bytes_per_second(&Machine, Threads, Figures.Capped.uncore_khz));
    std::vector<pollyufc_prediction> Curve;
    for (uint32_t KHz = Machine.uncore_min_khz; IsKnown && KHz <= Machine.uncore_max_khz;
         KHz += Machine.uncore_step_khz)
      Curve.push_back(pollyufc_predict(&Machine, Stage.works, Stage.work_count, KHz));
    writeEach("curve", Curve, [&](const pollyufc_prediction &Point) {
      Out.attribute("uncore_khz", Point.uncore_khz);
      Out.attribute("seconds", Point.seconds);
      Out.attribute("joules", Point.joules);
    });
  }

  void writeSchedule(const ScheduleChoice &Choice) {
    Out.attribute("chosen", Choice.Name);
    writeEach("candidates", Choice.Candidates, [&](const ScheduleChoice::Candidate &Candidate) {
      Out.attribute("name", Candidate.Name);
      Out.attribute("seconds", Candidate.Seconds);
    });
    if (!Choice.Note.empty())
      Out.attribute("note", Choice.Note);
  }

  void writeStatements(const StageFigures &Figures) {
    const pollyufc_summary *Summary = Figures.Summary.get();
    for (unsigned Index = 0; Index < Figures.Region->Statements.size(); ++Index) {
      unsigned Phase = pollyufc_summary_statement_phase(Summary, Index);
      if (&Figures.Plan->stages[Figures.Plan->stage_of_phase[Phase]] != Figures.Stage ||
          pollyufc_summary_statement_starts_phase(Summary, Index))
        continue;
      const pollyufc_work &Work = Figures.Plan->statements[Index];
      Out.object([&] {
        Out.attribute("line", line(Figures.Region->Statements[Index]));
        Out.attribute("phase", Phase);
        count("instances", Work.instances);
        writeClass(pollyufc_classify(&Machine, &Work, 1));
      });
    }
  }

  json::OStream Out;
  const Settings &Options;
  const pollyufc_machine &Machine;
  bool IsKnown = true;
};

} // namespace

Error pollyufc::writeReport(const Module &M, const Session &State, ArrayRef<StageFigures> Stages) {
  std::string Text;
  raw_string_ostream Stream(Text);
  ReportWriter(Stream, State.Options).write(M, Stages, State.Skipped);
  return saveReport(State.Options.ReportPath, findSourceFile(M), Text);
}
