// The plugin's places in LLVM's pipelines.
#include "plugin/Driver.h"
#include "plugin/LinkStep.h"
#include "plugin/polly/Reschedule.h"

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// One stage as a pass. It is required, so that -O0 can be explained and no site stays empty.
struct PolyUFCPass : PassInfoMixin<PolyUFCPass> {
  using Action = std::function<void(Module &, FunctionAnalysisManager &)>;

  explicit PolyUFCPass(Action Act) : Act(std::move(Act)) {}
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    Act(M, MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
    return PreservedAnalyses::none();
  }

  Action Act;
};

/// For pipelines such as 'mem2reg,pollyufc', which opt runs function by function.
struct PolyUFCFunctionPass : PassInfoMixin<PolyUFCFunctionPass> {
  using Action = std::function<void(Function &, FunctionAnalysisManager &)>;

  explicit PolyUFCFunctionPass(Action Act) : Act(std::move(Act)) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    Act(F, FAM);
    return PreservedAnalyses::none();
  }

  Action Act;
};

std::shared_ptr<Driver> makeDriver(PassBuilder &Builder, OptimizationLevel Level) {
  return std::make_shared<Driver>(
      buildCanonicalization(Level),
      Builder.buildFunctionSimplificationPipeline(Level, ThinOrFullLTOPhase::None));
}

/// The printer works on a copy, and so leaves the module as it was.
void print(Driver &Stages, Module &M, const Function *Only, FunctionAnalysisManager &FAM) {
  ValueToValueMapTy Map;
  std::unique_ptr<Module> Copy = CloneModule(M, Map, [&](const GlobalValue *Global) {
    return !Only || Global == Only || !isa<Function>(Global);
  });
  Stages.runAlone(*Copy, nullptr, FAM, &outs());
  for (Function &F : *Copy)
    FAM.clear(F, F.getName());
}

void registerNames(PassBuilder &Builder) {
  using Elements = ArrayRef<PassBuilder::PipelineElement>;
  Builder.registerPipelineParsingCallback([&](StringRef Name, ModulePassManager &Passes, Elements) {
    if (Name != "pollyufc" && Name != "print<pollyufc>")
      return false;
    Passes.addPass(PolyUFCPass([Stages = makeDriver(Builder, OptimizationLevel::O3),
                                Prints = Name != "pollyufc"](Module &M, auto &FAM) {
      Prints ? print(*Stages, M, nullptr, FAM) : Stages->runAlone(M, nullptr, FAM, nullptr);
    }));
    return true;
  });
  Builder.registerPipelineParsingCallback(
      [&](StringRef Name, FunctionPassManager &Passes, Elements) {
        if (Name != "pollyufc" && Name != "print<pollyufc>")
          return false;
        Passes.addPass(PolyUFCFunctionPass([Stages = makeDriver(Builder, OptimizationLevel::O3),
                                            Prints = Name != "pollyufc"](Function &F, auto &FAM) {
          Module &M = *F.getParent();
          Prints ? print(*Stages, M, &F, FAM) : Stages->runAlone(M, &F, FAM, nullptr);
        }));
        return true;
      });
}

/// Under LTO the stages run in the compile step, so any linker will do.
bool isLinkStep(ThinOrFullLTOPhase Phase) {
  return Phase == ThinOrFullLTOPhase::ThinLTOPostLink ||
         Phase == ThinOrFullLTOPhase::FullLTOPostLink;
}

/// PassBuilder has no accessor for its PGO options, but an explicit instantiation may name them.
const std::optional<PGOOptions> &getPGOOptions(const PassBuilder &Builder);
template <auto Member> struct PGOAccessor {
  friend const std::optional<PGOOptions> &getPGOOptions(const PassBuilder &Builder) {
    return Builder.*Member;
  }
};
template struct PGOAccessor<&PassBuilder::PGOOpt>;

/// A profile's counters are placed after the early stage, and a profile fits only the control flow
/// that it was made of. So loops are then rescheduled only in the middle.
bool matchesProfileToCode(const PassBuilder &Builder) {
  const std::optional<PGOOptions> &PGO = getPGOOptions(Builder);
  return PGO && (is_contained({PGOOptions::IRInstr, PGOOptions::IRUse}, PGO->Action) ||
                 PGO->CSAction != PGOOptions::NoCSAction);
}

/// The stages of the pipeline that is being built.
struct Pipeline {
  const PassBuilder *Builder;
  std::shared_ptr<Driver> Stages = nullptr;
};

void registerPlaces(PassBuilder &Builder, const std::shared_ptr<Pipeline> &Shared) {
  auto Join = [&Builder, Shared](OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
    disableStockPolly();
    if (isLinkStep(Phase))
      return std::shared_ptr<Driver>();
    if (!Shared->Stages)
      Shared->Stages =
          makeDriver(Builder, Level == OptimizationLevel::O0 ? OptimizationLevel::O1 : Level);
    return Shared->Stages;
  };
  Builder.registerPipelineEarlySimplificationEPCallback([Join, &Builder](ModulePassManager &Passes,
                                                                         OptimizationLevel Level,
                                                                         ThinOrFullLTOPhase Phase) {
    if (auto Stages = Join(Level, Phase); Stages && Level != OptimizationLevel::O0)
      Passes.addPass(
          PolyUFCPass([Stages, Reschedules = !matchesProfileToCode(Builder)](Module &M, auto &FAM) {
            Stages->runEarly(M, FAM, Reschedules);
          }));
  });
  Builder.registerOptimizerEarlyEPCallback(
      [Join](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (auto Stages = Join(Level, Phase); Stages && Level != OptimizationLevel::O0)
          Passes.addPass(PolyUFCPass([Stages, Phase](Module &M, auto &FAM) {
            Stages->runMiddle(M, FAM, Phase != ThinOrFullLTOPhase::None);
          }));
      });
  Builder.registerOptimizerLastEPCallback(
      [Join, Shared](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (auto Stages = Join(Level, Phase))
          Passes.addPass(PolyUFCPass([Stages, Level, Phase](Module &M, auto &FAM) {
            if (Level == OptimizationLevel::O0)
              return Stages->explainInaction(M, FAM);
            Stages->runLate(M, FAM, Phase);
          }));
        else if (Level != OptimizationLevel::O0)
          Passes.addPass(PolyUFCPass(instrumentDeferred));
        Shared->Stages.reset();
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(PolyUFCPass(instrumentDeferred));
      });
}

/// A plugin that is named twice registers once.
void registerPlugin(PassBuilder &Builder) {
  static thread_local std::weak_ptr<Pipeline> Last;
  if (std::shared_ptr<Pipeline> Known = Last.lock(); Known && Known->Builder == &Builder)
    return;
  auto Shared = std::make_shared<Pipeline>(Pipeline{&Builder});
  Last = Shared;
  disableStockPolly();
  registerNames(Builder);
  registerPlaces(Builder, Shared);
}

} // namespace

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "PolyUFC", POLLYUFC_VERSION, registerPlugin};
}
