#include "plugin/Driver.h"

#include "plugin/LinkStep.h"
#include "plugin/alias/BlockVersions.h"
#include "plugin/alias/HeapArrays.h"
#include "plugin/core/CoreCost.h"
#include "plugin/emit/Brackets.h"
#include "plugin/emit/Calls.h"
#include "plugin/emit/Lifetime.h"
#include "plugin/emit/Linkage.h"
#include "plugin/emit/Site.h"
#include "plugin/emit/Thunks.h"
#include "plugin/emit/Unwinding.h"
#include "plugin/loops/LoopRegions.h"
#include "plugin/marks/Marks.h"
#include "plugin/output/Figures.h"
#include "plugin/polly/FrameLimit.h"
#include "plugin/polly/Reschedule.h"
#include "plugin/polly/Rounding.h"
#include "plugin/polly/Transplant.h"
#include "plugin/support/Annotations.h"
#include "plugin/support/Callees.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pollyufc;

/// The model knows nothing of an accelerator or a virtual machine.
static bool isCPU(const Triple &Target) {
  return !Target.isGPU() && !Target.isSPIROrSPIRV() && !Target.isBPF() && !Target.isWasm();
}

/// The runtime is built for the host, and the device side of an offloading compile is linked
/// apart. A module without a target is compiled for the host.
static bool canLinkRuntime(const Module &M) {
  const Triple &Target = M.getTargetTriple();
  Triple Host(sys::getProcessTriple());
  return Target.empty() ||
         (Target.getArch() == Host.getArch() && Target.getOS() == Host.getOS() &&
          (!Target.hasEnvironment() || Target.getEnvironment() == Host.getEnvironment()) &&
          !M.getModuleFlag("openmp-device"));
}

/// Returns whether there is anything to do. A bad option is reported once for each module.
bool Driver::start(Module &M) {
  if (Current == &M)
    return State != nullptr;
  Current = &M;
  State.reset();
  CompletedCount = 0;
  Expected<Settings> Options = Settings::read();
  if (!Options) {
    M.getContext().emitError("pollyufc: " + toString(Options.takeError()));
    return false;
  }
  if (!isCPU(M.getTargetTriple()))
    return false;
  if (!canLinkRuntime(M))
    Options->Link = LinkKind::None;
  State = std::make_unique<Session>(std::move(*Options));
  State->WantsDescriptions = Printed;
  applyAnnotations(M);
  return true;
}

std::vector<Function *> Driver::select(Module &M) const {
  std::vector<Function *> Selected;
  for (Function &F : M)
    if ((!Only || Only == &F) && !F.isDeclarationForLinker() && !F.isPresplitCoroutine() &&
        !F.hasFnAttribute(DoneAttribute) && !isOutlinedByPolly(F) &&
        !F.hasFnAttribute(Attribute::Naked))
      Selected.push_back(&F);
  return Selected;
}

/// Under -Os, Polly's second copy of each nest is not what the user asked for.
static bool mayTransform(const Function &F, const Settings &Options) {
  return Options.Transform != TransformKind::None && !F.hasOptNone() && !F.hasOptSize() &&
         !isLeftAlone(F) && mayCallRuntime(F);
}

/// Knowing that accesses lie apart changes how LLVM arranges the code, and so the rounding of some.
static bool maySeparateAccesses(Function &F, FunctionAnalysisManager &FAM,
                                const Settings &Options) {
  return Options.Transform == TransformKind::Tuned && mayTransform(F, Options) &&
         F.getParent()->getTargetTriple().isX86() && !contractsByDefault(F) &&
         !mayCallVectorLibrary(F, FAM.getResult<TargetLibraryAnalysis>(F));
}

void Driver::runEarly(Module &M, FunctionAnalysisManager &FAM, bool Reschedules) {
  if (!start(M) || !Reschedules)
    return;
  auto Deferred = findAnnotatedCallees(M);
  for (Function *F : select(M))
    if (mayTransform(*F, State->Options) && !Deferred.contains(F))
      rescheduleNests(*F, &Canonicalize, FAM, *State);
  widenAttributes(M);
}

void Driver::skipLoops(Function &F, FunctionAnalysisManager &FAM, Reason Why) {
  for (const Loop *L : reverse(FAM.getResult<LoopAnalysis>(F)))
    State->addSkipped(F, L->getStartLoc(), {Why});
}

static std::optional<Reason> findObstacle(const Function &F) {
  if (isLeftAlone(F))
    return Reason::Annotated;
  if (F.hasOptNone())
    return Reason::NotOptimized;
  if (!mayCallRuntime(F))
    return Reason::CallingConvention;
  return std::nullopt;
}

void Driver::runMiddle(Module &M, FunctionAnalysisManager &FAM, bool LinksLater) {
  if (!start(M))
    return;
  std::vector<Function *> Plain;
  for (Function *F : select(M)) {
    if (std::optional<Reason> Why = findObstacle(*F)) {
      skipLoops(*F, FAM, *Why);
      continue;
    }
    if (mayTransform(*F, State->Options) && rescheduleNests(*F, nullptr, FAM, *State))
      CleanUp.run(*F, FAM);
    if (LinksLater)
      deferCalls(*F, FAM, State->Options);
    if (mayCallVectorLibrary(*F, FAM.getResult<TargetLibraryAnalysis>(*F)))
      AfterVectorizer.emplace_back(F);
    else
      Plain.push_back(F);
  }
  // A link step inlines and folds once more, which must round as it does without the plugin.
  auto SelectSeparable = [&] {
    std::vector<Function *> Selected = select(M);
    erase_if(Selected, [&](Function *F) {
      return LinksLater || !maySeparateAccesses(*F, FAM, State->Options);
    });
    return Selected;
  };
  separateHeapArrays(M, SelectSeparable(), FAM);
  instrumentLoops(Plain, FAM, *State);
  versionOnOverlap(SelectSeparable(), CleanUp, FAM);
  settleCalls(M);
}

void Driver::settleCalls(Module &M) {
  if (State->Options.Link == LinkKind::None)
    removeRuntimeCalls(M, *State);
  widenAttributes(M);
}

void Driver::instrumentVectorized(Module &M, FunctionAnalysisManager &FAM, bool VectorizesLater) {
  if (AfterVectorizer.empty())
    return;
  std::vector<Function *> Functions;
  for (Value *Deferred : std::exchange(AfterVectorizer, {}))
    if (auto *F = cast_or_null<Function>(Deferred))
      VectorizesLater ? skipLoops(*F, FAM, Reason::VectorLibrary) : Functions.push_back(F);
  instrumentLoops(Functions, FAM, *State);
  settleCalls(M);
}

void Driver::markUnmodelled(Module &M, FunctionAnalysisManager &FAM, bool LinksLater) {
  if (!State->Options.Learns || State->Options.Link == LinkKind::None || Only || Printed)
    return;
  std::vector<Function *> Functions = select(M);
  erase_if(Functions, [](const Function *F) { return findObstacle(*F) || getFixedCapKHz(*F); });
  // Brackets have split blocks.
  for (Function &F : M)
    FAM.invalidate(F, PreservedAnalyses::none());
  emitMarks(Functions, FAM, State->Options, LinksLater);
}

void Driver::runLate(Module &M, FunctionAnalysisManager &FAM, ThinOrFullLTOPhase Phase) {
  if (!start(M))
    return;
  bool VectorizesLater = Phase == ThinOrFullLTOPhase::ThinLTOPreLink;
  instrumentVectorized(M, FAM, VectorizesLater);
  decideFrameConditions(M, *State, VectorizesLater);
  CoreTables Tables = measureCoreTables(M, VectorizesLater);
  SiteConstants Shared;
  for (RegionRecord &Region : drop_begin(State->Regions, CompletedCount)) {
    Region.CoreTable = std::move(Tables[Region.Id]);
    if (Region.Site)
      completeSite(Region, State->Options, Shared);
  }
  CompletedCount = State->Regions.size();
  emitBrackets(select(M), FAM, *State, wantsReport(M));
  markUnmodelled(M, FAM, Phase != ThinOrFullLTOPhase::None);
  widenAttributes(M);
  bool WasDone = any_of(M, [](const Function &F) { return F.hasFnAttribute(DoneAttribute); });
  for (Function &F : M)
    if (any_of(instructions(F), isRuntimeOrBracketCall))
      F.addFnAttr(DoneAttribute);
  // A second run on the same code must not replace the first one's report by an empty one.
  if (!WasDone || !State->Regions.empty() || !State->Calls.empty())
    report(M);
  if (Phase == ThinOrFullLTOPhase::None)
    emitThunks(M);
  if (State->Options.Link == LinkKind::Weak)
    weakenRuntimeCalls(M);
  if (State->Options.Link != LinkKind::None && !Only) {
    emitUnwoundCalls(M);
    emitLifetimeCalls(M);
  }
  if (!Only)
    Current = nullptr;
}

bool Driver::wantsReport(const Module &M) const {
  return !State->Options.ReportPath.empty() || Printed || wantsRemarks(M);
}

void Driver::report(Module &M) {
  if (!wantsReport(M))
    return;
  std::vector<StageFigures> Stages = computeFigures(*State);
  if (Printed)
    printFigures(*Printed, *State, Stages);
  if (wantsRemarks(M))
    emitRemarks(M, *State, Stages);
  if (State->Options.ReportPath.empty())
    return;
  if (Error Failure = writeReport(M, *State, Stages))
    M.getContext().emitError("pollyufc: cannot write the report: " + toString(std::move(Failure)));
}

void Driver::runAlone(Module &M, Function *OnlyFunction, FunctionAnalysisManager &FAM,
                      raw_ostream *Stream) {
  Only = OnlyFunction;
  Printed = Stream;
  if (!start(M))
    return;
  // No pipeline has come before, so the loops may still keep their counters in memory.
  for (Function *F : select(M))
    if (!F->hasOptNone() && !isLeftAlone(*F) && !FAM.getResult<LoopAnalysis>(*F).empty())
      Canonicalize.run(*F, FAM);
  runMiddle(M, FAM, /*LinksLater=*/false);
  runLate(M, FAM, ThinOrFullLTOPhase::ThinLTOPreLink);
}

/// This is no warning, which -Werror would turn into the end of every debug build.
void Driver::explainInaction(Module &M, FunctionAnalysisManager &FAM) {
  if (!start(M))
    return;
  for (Function *F : select(M))
    skipLoops(*F, FAM, Reason::NotOptimized);
  if (!State->Skipped.empty())
    errs() << "pollyufc: note: nothing is done at -O0; compile with -O1 or higher to cap loops\n";
  report(M);
  Current = nullptr;
}
