// What the plugin's passes have found in one module, kept until the last of them reports it.
#ifndef POLLYUFC_PLUGIN_REGION_SESSION_H
#define POLLYUFC_PLUGIN_REGION_SESSION_H

#include "plugin/region/ScheduleChoice.h"
#include "plugin/region/SizeValues.h"
#include "plugin/support/Refusal.h"
#include "plugin/support/Settings.h"

#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/ValueHandle.h"

#include <deque>
#include <set>

namespace pollyufc {

class Nest;

/// Loop properties by which the stage on SCoPs speaks to the stage on plain loops.
/// The source's version of a SCoP, which runs when Polly's run-time check fails.
constexpr char FallbackProperty[] = "pollyufc.fallback";
/// Its value: whether that check fails at the report's sizes. A copy for short runs is no region.
enum class Fallback { Unused = 1, Runs, Short };
/// A SCoP that keeps its order. The value is its place in Session::KeptSchedules.
constexpr char KeptProperty[] = "pollyufc.kept";

/// Lets a later run of the plugin, on bitcode, see that a function needs nothing more.
constexpr char DoneAttribute[] = "pollyufc-instrumented";

/// A place in the source.
struct Place {
  std::string Function;
  std::string File;
  llvm::DebugLoc Location;
  /// The function that held it when it was found.
  llvm::WeakVH Holder;

  Place() = default;
  Place(llvm::Function &F, const llvm::DebugLoc &Found);
};

/// \p Location, moved out of any library header that was inlined there.
llvm::DebugLoc findUsersLocation(const llvm::DebugLoc &Location);

bool isFortran(const llvm::Module &M);

/// The file that \p M was compiled from or, where only its symbols are known, the first of them.
std::string findSourceFile(const llvm::Module &M);

struct RegionRecord {
  unsigned Id;
  Place Start;
  std::vector<Place> Phases;
  std::vector<llvm::DebugLoc> Statements;
  std::vector<uint8_t> Summary;
  std::vector<uint8_t> CoreTable;
  std::vector<std::string> SizeNames;
  std::vector<int64_t> Sizes;
  SizeSources Sources;
  unsigned AddressCount = 0;
  uint32_t FixedCapKHz = 0;
  /// Bit p is set if phase p has an enter call of its own.
  uint32_t EntryPhases = 1;
  bool IsParallel = false;
  bool IsUpperBound = false;
  bool IsEstimate = false;
  /// Another version of the same loops is the one that runs at the report's sizes.
  bool IsUnused = false;
  bool HasCalls = false;
  /// Null again once the optimizer has deleted every call.
  llvm::WeakTrackingVH Site;
  std::optional<ScheduleChoice> Schedule;
  double AnalysisSeconds = 0;
  /// The schedule tree and the reuse pairs, for the printer.
  std::string Description;

  bool isAlive() const { return HasCalls ? Site != nullptr : Start.Holder != nullptr; }
};

/// A library call that is a region. It has no summary, and no sizes if it does no work.
struct CallRecord {
  std::string Symbol;
  pollyufc_routine Routine;
  RegionRecord Region{};
  /// Whether -pollyufc-params can give its sizes.
  bool TakesParams = true;
};

struct SkippedNest {
  Place Start;
  Refusal Cause;
};

/// In CPU time, which a parallel build does not inflate.
class Stopwatch {
public:
  double seconds() const { return now() - Start; }

private:
  static double now();
  double Start = now();
};

struct Session {
  Settings Options;
  bool WantsDescriptions = false;
  std::deque<RegionRecord> Regions;
  std::deque<CallRecord> Calls;
  std::vector<SkippedNest> Skipped;
  std::vector<ScheduleChoice> KeptSchedules;
  /// The nests that were given to Polly.
  unsigned NestsTried = 0;
  unsigned NestsSampled = 0;

  explicit Session(Settings Options) : Options(std::move(Options)) {}

  /// Summarises \p Described, or returns null if even a coarse summary cannot be had.
  RegionRecord *addRegion(llvm::Function &F, const Nest &Described, SizeValues &Values);
  void addSkipped(llvm::Function &F, const llvm::DebugLoc &Location, Refusal Cause);

private:
  /// File, line and column.
  std::set<std::tuple<std::string, unsigned, unsigned>> SkippedPlaces;
};

} // namespace pollyufc

#endif
