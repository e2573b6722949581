#include "plugin/region/Session.h"

#include "plugin/region/Nest.h"
#include "plugin/support/Annotations.h"
#include "plugin/support/Callees.h"

#include "support/clock.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

#include <ctime>

using namespace llvm;
using namespace pollyufc;

double Stopwatch::now() { return pollyufc_clock_read_seconds(CLOCK_THREAD_CPUTIME_ID); }

/// Flang gives every module the same name.
bool pollyufc::isFortran(const Module &M) { return M.getSourceFileName() == "FIRModule"; }

std::string pollyufc::findSourceFile(const Module &M) {
  if (!isFortran(M))
    return M.getSourceFileName();
  if (auto Units = M.debug_compile_units(); !Units.empty()) {
    SmallString<256> Path((*Units.begin())->getFilename());
    sys::path::make_absolute((*Units.begin())->getDirectory(), Path);
    return Path.str().str();
  }
  for (const GlobalValue &Symbol : M.global_values())
    if (!Symbol.isDeclaration() && Symbol.hasExternalLinkage())
      return Symbol.getName().str();
  return M.getSourceFileName();
}

DebugLoc pollyufc::findUsersLocation(const DebugLoc &Location) {
  const DILocation *Frame = Location.get();
  if (!Frame)
    return {};
  const DILocation *Outermost = Frame;
  while (Outermost->getInlinedAt())
    Outermost = Outermost->getInlinedAt();
  while (Frame->getFilename() != Outermost->getFilename())
    Frame = Frame->getInlinedAt();
  return Frame->getLine() ? DebugLoc(Frame) : DebugLoc();
}

/// Loops keep the name of a function that was inlined away. Where that function still exists, its
/// inlined copies are their callers'.
Place::Place(llvm::Function &F, const DebugLoc &Found)
    : File(findSourceFile(*F.getParent())), Location(findUsersLocation(Found)), Holder(&F) {
  StringRef Symbol = F.getName();
  if (Location) {
    File = Location->getFilename();
    const DISubprogram *Source = Location->getScope()->getSubprogram();
    StringRef Inlined =
        Source->getLinkageName().empty() ? Source->getName() : Source->getLinkageName();
    // Line tables alone do not say whose operator it is.
    if (Location.getInlinedAt() && !Inlined.empty() && !Inlined.starts_with("operator") &&
        !F.getParent()->getFunction(Inlined))
      Symbol = Inlined;
  }
  // Flang's symbols stay whole, as they are what a profiler shows.
  Function = Symbol.starts_with("_Q") ? Symbol.split('.').first.str() : getSourceName(Symbol);
}

static std::string describe(const Nest &Described, const RegionRecord &Region,
                            const Settings &Options) {
  std::string Text;
  raw_string_ostream Out(Text);
  for (auto [Size, Name] : zip(Described.Sizes, Region.SizeNames))
    Out << "size " << Size.Id.get_name() << ": " << Name << "\n";
  isl_printer *Printer = isl_printer_to_str(Described.Schedule.ctx().get());
  Printer = isl_printer_set_yaml_style(Printer, ISL_YAML_STYLE_BLOCK);
  Printer = isl_printer_print_schedule(Printer, Described.Schedule.get());
  Owned<char> Tree(isl_printer_get_str(Printer));
  isl_printer_free(Printer);
  Owned<char> Pairs(pollyufc_nest_describe_reuse(
      &Described.view(), Options.Machine.hierarchy.line_bytes, Options.AnalysisQuota));
  Out << "schedule tree:\n" << (Tree ? Tree.get() : "");
  Out << "reuse pairs:\n" << (Pairs ? Pairs.get() : "");
  return Text;
}

/// A region's estimates are numbered by kind, as length0. The user may say what a length is.
static void addEstimate(RegionRecord &Region, Nest::Estimate Kind,
                        const StringMap<int64_t> &Given) {
  static constexpr StringLiteral Names[] = {"", "length", "share", "locality"};
  std::string Name;
  for (unsigned Number = 0; Name.empty() || is_contained(Region.SizeNames, Name); ++Number)
    Name = Names[size_t(Kind)].str() + std::to_string(Number);
  int64_t Value = Nest::guess(Kind);
  if (Kind == Nest::Estimate::Length) {
    if (auto Found = Given.find(Name); Found != Given.end())
      Value = std::clamp<int64_t>(Found->second, 0, INT32_MAX) * POLLYUFC_MEAN_SCALE;
    Region.Sources[Name] = Value / POLLYUFC_MEAN_SCALE;
  }
  Region.Sizes.push_back(Value);
  Region.SizeNames.push_back(std::move(Name));
}

RegionRecord *Session::addRegion(Function &F, const Nest &Described, SizeValues &Values) {
  Stopwatch Time;
  size_t ByteCount;
  pollyufc_error Cause;
  Owned<uint8_t> Summary(
      pollyufc_nest_summarize(&Described.view(), Options.AnalysisQuota, &ByteCount, &Cause));
  if (!Summary)
    return nullptr;

  RegionRecord &Region = Regions.emplace_back();
  Region.Id = Regions.size() - 1;
  Region.Start = Place(F, Described.Phases.front());
  Region.Summary.assign(Summary.get(), Summary.get() + ByteCount);
  for (const DebugLoc &Location : Described.Phases)
    Region.Phases.emplace_back(F, Location);
  for (const Nest::Statement &Statement : Described.Statements)
    Region.Statements.push_back(findUsersLocation(Statement.Location));
  for (const Nest::Size &Size : Described.Sizes) {
    if (Size.Kind != Nest::Estimate::None) {
      addEstimate(Region, Size.Kind, Options.Params);
      continue;
    }
    Region.Sizes.push_back(Values.evaluate(Size.Value, Region.Sources));
    std::string Name = Values.nameOf(Size.Value);
    if (Name.empty() || is_contained(Region.SizeNames, Name))
      Name = "derived" + std::to_string(Region.SizeNames.size());
    Region.SizeNames.push_back(std::move(Name));
  }
  Region.FixedCapKHz = getFixedCapKHz(F);
  Region.IsParallel = Described.IsParallel;
  Region.IsEstimate = Described.IsEstimate;
  Region.IsUpperBound = Described.IsUpperBound;
  Region.AnalysisSeconds = Time.seconds();
  if (WantsDescriptions)
    Region.Description = describe(Described, Region, Options);
  return &Region;
}

/// Unswitching, peeling and inlining copy loops, but the user wrote one.
void Session::addSkipped(Function &F, const DebugLoc &Location, Refusal Cause) {
  Place Start(F, Location);
  if (!Start.Location ||
      SkippedPlaces.emplace(Start.File, Start.Location.getLine(), Start.Location.getCol()).second)
    Skipped.push_back({std::move(Start), std::move(Cause)});
}
