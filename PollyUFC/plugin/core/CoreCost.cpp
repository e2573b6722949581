#include "plugin/core/CoreCost.h"

#include "plugin/core/Extract.h"
#include "plugin/core/Sandbox.h"
#include "plugin/core/Timing.h"
#include "plugin/support/LoopAnalyses.h"

extern "C" {
#include "model/core/table.h"
}

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Target/TargetMachine.h"

#include <ctime>

using namespace llvm;
using namespace pollyufc::core;

namespace pollyufc {
namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): LLVM's options register themselves.
cl::opt<std::string> PrintedCpu("pollyufc-print-core", cl::value_desc("cpu"),
                                cl::desc("Print the final loops' cycles on a CPU, by LLVM's name"));

/// The machine code of every snippet, and its times on every family.
struct Measurements {
  std::vector<Trip> Trips;
  std::array<FamilyTimes, POLLYUFC_CORE_FAMILIES> Families;
};

/// Adds the region's snippets, and tells whether all of them can be timed.
bool addSnippets(const RegionCode &Region, SnippetModule &Snippets) {
  return all_of(Region, [&](const auto &Entry) { return Snippets.add(Entry.second.Main.Code); });
}

std::optional<Measurements> measure(const SnippetModule &Snippets) {
  std::unique_ptr<TargetMachine> TM = createTargetMachine(Snippets.module());
  Sandbox Copy(Snippets.module());
  if (!TM || !Copy.module())
    return std::nullopt;
  Measurements Found;
  Found.Trips = compileTrips(*Copy.module(), *TM);
  if (Found.Trips.size() != Snippets.size())
    return std::nullopt;
  for (auto [Family, Times] : enumerate(Found.Families))
    Times = timeTrips(Found.Trips, *TM, pollyufc_core_family_name(Family));
  return Found;
}

pollyufc_core_shape describeShape(const StatementCode &Code, const Trip &T) {
  const Version &V = Code.Main;
  double Instructions = 0;
  double Gathers = 0;
  for (const Step &S : T.Steps) {
    Instructions += S.Runs * S.Slots;
    Gathers += S.IsGather ? S.Runs : 0;
  }
  pollyufc_core_shape Shape = {};
  Shape.instructions = V.Share * Instructions / V.Instances;
  Shape.gathers = V.Share * Gathers / V.Instances;
  Shape.entry_instructions = V.Share * V.EntryInstructions;
  Shape.max_iterations = Code.MaxIterations;
  Shape.versions[Shape.version_count++] = {V.Span, 1};
  for (Remainder R : Code.Remainders)
    Shape.versions[Shape.version_count++] = {R.Span, R.Slowdown};
  return Shape;
}

/// A chain from one unrolled loop to the next is not cut short when an entry ends.
pollyufc_core_speed describeSpeed(const Version &V, TripTime Time) {
  if (V.IsUnrolled)
    Time.Cycles = std::max(Time.Cycles, Time.ChainCycles);
  double Part = V.Share / V.Instances;
  return {float(Part * Time.Cycles), float(Part * Time.ChainCycles)};
}

struct Table {
  std::array<pollyufc_core_cpu, POLLYUFC_CORE_FAMILIES> Cpus;
  std::vector<pollyufc_core_row> Rows;
};

/// A family whose model lacks one of the region's instructions is left out.
Table makeTable(const RegionCode &Region, const SnippetModule &Snippets,
                const Measurements &Found) {
  Table Made;
  for (auto [Cpu, Times] : zip(Made.Cpus, Found.Families))
    Cpu = {Times.IssueWidth, Times.Window};
  for (const auto &[Statement, Code] : Region) {
    pollyufc_core_row &Row = Made.Rows.emplace_back();
    Row.statement = Statement;
    unsigned Place = Snippets.placeOf(Code.Main.Code);
    Row.shape = describeShape(Code, Found.Trips[Place]);
    for (auto [Speed, Cpu, Times] : zip(Row.speeds, Made.Cpus, Found.Families)) {
      if (const std::optional<TripTime> &Time = Times.Trips[Place])
        Speed = describeSpeed(Code.Main, *Time);
      else
        Cpu = {};
    }
  }
  return Made;
}

std::vector<uint8_t> encode(const Table &T) {
  std::vector<uint8_t> Bytes(
      pollyufc_core_table_encode(T.Cpus.data(), T.Rows.data(), T.Rows.size(), nullptr));
  pollyufc_core_table_encode(T.Cpus.data(), T.Rows.data(), T.Rows.size(), Bytes.data());
  return Bytes;
}

void print(const Table &T, const RegionCode &Region, unsigned Number) {
  int Family = pollyufc_core_family_find(PrintedCpu.c_str());
  StringRef Name = Region.begin()->second.Main.Code.header()->getParent()->getName();
  errs() << "region " << Number << " in " << Name << " on " << PrintedCpu;
  if (Family < 0 || !T.Cpus[Family].issue_width) {
    errs() << ": no figures\n";
    return;
  }
  errs() << ", for each instance:\n";
  for (const pollyufc_core_row &Row : T.Rows) {
    const StatementCode &Code = Region.at(Row.statement);
    const Version &V = Code.Main;
    errs() << formatv("  statement {0}: {1} {2} of {3:F0}, span {4}, max {5}: {6:F2} cycles, "
                      "chain {7:F2}, {8:F2} instructions, entry {9:F0}",
                      Row.statement, V.isVector() ? "vector" : "scalar",
                      V.Code.IsLoop ? "loop" : "block", V.Instances, V.Span, Code.MaxIterations,
                      Row.speeds[Family].cycles, Row.speeds[Family].chain_cycles,
                      Row.shape.instructions, Row.shape.entry_instructions);
    if (Row.shape.gathers > 0)
      errs() << formatv(", {0:F2} gathers", Row.shape.gathers);
    for (Remainder R : Code.Remainders)
      errs() << formatv("; then span {0}, {1:F1} times slower", R.Span, R.Slowdown);
    errs() << '\n';
  }
}

CoreTables measureFinalCode(Module &M) {
  TagIndex Tags(M);
  std::vector<Version> Versions;
  for (Function &F : M)
    if (Tags.isTagged(F)) {
      LoopAnalyses Loops(F);
      findVersions(Loops, Tags, Versions);
    }

  SnippetModule Snippets(M);
  std::map<unsigned, RegionCode> Regions;
  for (auto &[Number, Region] : chooseVersions(Versions, Tags))
    if (addSnippets(Region, Snippets))
      Regions[Number] = std::move(Region);
  std::optional<Measurements> Found = Regions.empty() ? std::nullopt : measure(Snippets);
  if (!Found)
    return {};

  CoreTables Tables;
  for (const auto &[Number, Region] : Regions) {
    Table Made = makeTable(Region, Snippets, *Found);
    Tables[Number] = encode(Made);
    if (!PrintedCpu.empty())
      print(Made, Region, Number);
  }
  return Tables;
}

CoreTables measureVectorized(const Module &M, const TagIndex &Tags) {
  std::unique_ptr<Sandbox> Copy =
      copyFunctions(M, [&](const Function &F) { return Tags.isTagged(F); });
  Copy->vectorize();
  return Copy->module() ? measureFinalCode(*Copy->module()) : CoreTables();
}

} // namespace

void tagStatement(BasicBlock *Block, unsigned Region, unsigned Statement, unsigned Call,
                  LoopInfo &LI, ScalarEvolution &SE) {
  tagCopy({Region, Statement, 1, Call}, ArrayRef<BasicBlock *>(Block), LI.getLoopFor(Block), SE);
}

CoreTables measureCoreTables(Module &M, bool VectorizesLater) {
  TagIndex Tags(M);
  if (Tags.copies().empty())
    return {};
  TimeTraceScope Scope("PolyUFC in-core time");
  std::clock_t Start = std::clock();
  CoreTables Tables;
  if (M.getTargetTriple().isX86())
    Tables = VectorizesLater ? measureVectorized(M, Tags) : measureFinalCode(M);
  Tags.removeFrom(M);
  if (!PrintedCpu.empty())
    errs() << formatv("in-core time took {0:F4} s of CPU\n",
                      double(std::clock() - Start) / CLOCKS_PER_SEC);
  return Tables;
}

} // namespace pollyufc
