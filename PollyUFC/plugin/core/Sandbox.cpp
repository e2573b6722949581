#include "plugin/core/Sandbox.h"

#include "plugin/support/AnalysisManagers.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace pollyufc::core {
namespace {

/// The passes of LLVM's optimisation pipeline that shape innermost loops.
constexpr StringLiteral VectorPipeline =
    "function(loop(loop-rotate),inject-tli-mappings,loop-vectorize,loop-load-elim,"
    "instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer,vector-combine,loop-unroll<O3>,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg)";

struct SilentHandler : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &) override { return true; }
};

} // namespace

Sandbox::Sandbox(const Module &Source) : Context(std::make_unique<LLVMContext>()) {
  Context->setDiagnosticHandler(std::make_unique<SilentHandler>());
  SmallVector<char, 0> Bitcode;
  BitcodeWriter Writer(Bitcode);
  Writer.writeModule(Source);
  Writer.writeStrtab();
  MemoryBufferRef Buffer(StringRef(Bitcode.data(), Bitcode.size()), "");
  M = expectedToOptional(parseBitcodeFile(Buffer, *Context)).value_or(nullptr);
}

Sandbox::~Sandbox() = default;

void Sandbox::vectorize() {
  std::unique_ptr<TargetMachine> TM = M ? createTargetMachine(*M) : nullptr;
  if (!TM)
    return;
  AnalysisManagers Analyses(*TM);
  ModulePassManager Passes;
  cantFail(Analyses.Builder.parsePassPipeline(Passes, VectorPipeline));
  Passes.run(*M, Analyses.Modules);
}

std::unique_ptr<TargetMachine> createTargetMachine(const Module &M) {
  const Triple &Platform = M.getTargetTriple();
  std::string Error;
  const Target *Found = Platform.isX86() ? TargetRegistry::lookupTarget(Platform, Error) : nullptr;
  if (!Found)
    return nullptr;
  std::unique_ptr<TargetMachine> TM(
      Found->createTargetMachine(Platform, "", "", {}, Reloc::Static));
  if (TM && !TM->isCompatibleDataLayout(M.getDataLayout()))
    return nullptr;
  return TM;
}

/// Only a definition can be an alias's target, so aliases become declarations too.
std::unique_ptr<Sandbox> copyFunctions(const Module &M,
                                       function_ref<bool(const Function &)> IsWanted) {
  ValueToValueMapTy Map;
  std::unique_ptr<Module> Clone = CloneModule(M, Map, [&](const GlobalValue *Global) {
    const auto *F = dyn_cast<Function>(Global);
    return F && IsWanted(*F);
  });
  StripDebugInfo(*Clone);
  Clone->setModuleInlineAsm("");
  return std::make_unique<Sandbox>(*Clone);
}

} // namespace pollyufc::core
