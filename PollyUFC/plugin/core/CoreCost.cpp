#include "plugin/core/CoreCost.h"

#include "plugin/core/Extract.h"
#include "plugin/core/Sandbox.h"
#include "plugin/core/Timing.h"

extern "C" {
#include "model/core/encode.h"
}

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Target/TargetMachine.h"

#include <deque>

using namespace llvm;
using namespace pollyufc::core;

namespace pollyufc {
namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): LLVM's options register themselves.
cl::opt<std::string> PrintedCpu("pollyufc-print-core", cl::value_desc("cpu"),
                                cl::desc("Print the final loops' cycles on a CPU, by LLVM's name"));

struct FunctionLoops {
  explicit FunctionLoops(Function &F) : DT(F), LI(DT) {}
  DominatorTree DT;
  LoopInfo LI;
};

/// The machine code of every piece, and its times on every family.
struct Measurements {
  std::vector<Trip> Trips;
  std::array<FamilyTimes, POLLYUFC_CORE_FAMILIES> Families;
};

/// Adds the region's pieces, and tells whether all of them can be timed.
bool addPieces(const RegionCode &Region, PieceModule &Pieces) {
  for (const auto &[Statement, Code] : Region)
    for (const Version &V : Code.Versions)
      if (!Pieces.add(V.Code))
        return false;
  return true;
}

std::optional<Measurements> measure(const PieceModule &Pieces) {
  std::unique_ptr<TargetMachine> TM = createTargetMachine(Pieces.module());
  Sandbox Copy(Pieces.module());
  if (!TM || !Copy.module())
    return std::nullopt;
  Measurements Found;
  Found.Trips = compileTrips(*Copy.module(), *TM);
  if (Found.Trips.size() != Pieces.size())
    return std::nullopt;
  TimeTraceScope Scope("PolyUFC machine code analyser");
  for (auto [Family, Times] : enumerate(Found.Families))
    Times = timeTrips(Found.Trips, *TM, pollyufc_core_family_name(Family));
  return Found;
}

/// A chain from one unrolled loop to the next is not cut short when an entry ends.
pollyufc_core_version describeVersion(const Version &V, const Trip &T, TripTime Time) {
  if (V.IsUnrolled)
    Time = {std::max(Time.Cycles, Time.ChainCycles), 0};
  double Instructions = 0;
  for (const Step &S : T.Steps)
    Instructions += S.Runs;
  double Part = V.Share / V.Instances;
  return {V.Span, float(Part * Instructions), float(V.Share * V.EntryInstructions),
          float(Part * Time.Cycles), float(Part * Time.ChainCycles)};
}

struct Table {
  std::array<pollyufc_core_cpu, POLLYUFC_CORE_FAMILIES> Cpus;
  std::vector<pollyufc_core_row> Rows;
};

/// A family whose model lacks one of the region's instructions is left out.
Table makeTable(const RegionCode &Region, const PieceModule &Pieces, const Measurements &Found) {
  Table Made;
  for (auto [Cpu, Times] : zip(Made.Cpus, Found.Families))
    Cpu = {Times.IssueWidth, Times.Window};
  for (const auto &[Statement, Code] : Region) {
    pollyufc_core_row &Row = Made.Rows.emplace_back();
    Row.statement = Statement;
    for (auto [Cost, Cpu, Times] : zip(Row.costs, Made.Cpus, Found.Families)) {
      Cost.max_iterations = Code.MaxIterations;
      for (const Version &V : Code.Versions) {
        unsigned Place = Pieces.placeOf(V.Code);
        const std::optional<TripTime> &Time = Times.Trips[Place];
        if (!Time)
          Cpu = {};
        Cost.versions[Cost.version_count++] =
            describeVersion(V, Found.Trips[Place], Time.value_or(TripTime{}));
      }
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
  StringRef Name = Region.begin()->second.Versions.front().Code.Header->getParent()->getName();
  errs() << "region " << Number << " in " << Name << " on " << PrintedCpu;
  if (Family < 0 || !T.Cpus[Family].issue_width) {
    errs() << ": no figures\n";
    return;
  }
  errs() << ", for each instance:\n";
  for (const pollyufc_core_row &Row : T.Rows) {
    const pollyufc_core_cost &Cost = Row.costs[Family];
    for (const auto &[Code, V] : zip(Region.at(Row.statement).Versions, Cost.versions))
      errs() << formatv("  statement {0}: {1} {2} of {3:F0}, span {4}, max {5}: {6:F2} cycles, "
                        "chain {7:F2}, {8:F2} instructions, entry {9:F0}\n",
                        Row.statement, Code.IsVector ? "vector" : "scalar",
                        Code.Code.Innermost ? "loop" : "block", Code.Instances, V.span,
                        Cost.max_iterations, V.cycles, V.chain_cycles, V.instructions,
                        V.entry_instructions);
  }
}

CoreTables measureFinalCode(Module &M) {
  TagIndex Tags(M);
  std::deque<FunctionLoops> Loops;
  std::vector<Version> Versions;
  for (Function &F : M) {
    if (!Tags.isTagged(F))
      continue;
    FunctionLoops &Found = Loops.emplace_back(F);
    findVersions(Found.LI, Found.DT, Tags, Versions);
  }

  PieceModule Pieces(M);
  std::map<unsigned, RegionCode> Regions;
  for (auto &[Number, Region] : chooseVersions(Versions, Tags))
    if (addPieces(Region, Pieces))
      Regions[Number] = std::move(Region);
  std::optional<Measurements> Found = Regions.empty() ? std::nullopt : measure(Pieces);
  if (!Found)
    return {};

  CoreTables Tables;
  for (const auto &[Number, Region] : Regions) {
    Table Made = makeTable(Region, Pieces, *Found);
    Tables[Number] = encode(Made);
    if (!PrintedCpu.empty())
      print(Made, Region, Number);
  }
  return Tables;
}

CoreTables measureVectorized(const Module &M, const TagIndex &Tags) {
  std::unique_ptr<Sandbox> Copy = vectorizeTagged(M, Tags);
  return Copy->module() ? measureFinalCode(*Copy->module()) : CoreTables();
}

} // namespace

CoreTables measureCoreTables(Module &M, bool VectorizesLater) {
  TagIndex Tags(M);
  if (Tags.copies().empty())
    return {};
  TimeTraceScope Scope("PolyUFC in-core time");
  CoreTables Tables;
  if (M.getTargetTriple().isX86())
    Tables = VectorizesLater ? measureVectorized(M, Tags) : measureFinalCode(M);
  Tags.removeFrom(M);
  return Tables;
}

} // namespace pollyufc
