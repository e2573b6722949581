#include "plugin/polly/FrameLimit.h"

#include "plugin/core/Frame.h"
#include "plugin/core/Sandbox.h"
#include "plugin/polly/Transplant.h"
#include "plugin/region/Session.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr StringLiteral ConditionName = "pollyufc.frame";

/// The rest of 4 KiB is for the runtime's arguments, and for the real compile's other settings.
constexpr uint64_t MaxGrowthBytes = 3584;

/// With fewer live bytes, the function is not compiled twice more to learn its frame.
constexpr uint64_t HarmlessLiveBytes = 2048;

constexpr unsigned WordBytes = 8, VectorBytes = 32;

bool isCondition(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call || Call->getIntrinsicID() != Intrinsic::allow_runtime_check)
    return false;
  const auto *Name =
      dyn_cast<MDString>(cast<MetadataAsValue>(Call->getArgOperand(0))->getMetadata());
  return Name && Name->getString() == ConditionName;
}

void decide(Function &F, bool RunsNewCode) {
  SmallVector<Instruction *> Conditions(
      make_pointer_range(make_filter_range(instructions(F), isCondition)));
  for (Instruction *Condition : Conditions) {
    WeakVH Left = Condition;
    replaceAndRecursivelySimplify(Condition, ConstantInt::getBool(F.getContext(), RunsNewCode));
    if (Left)
      Condition->eraseFromParent();
  }
  removeUnreachableBlocks(F);
}

/// \p F, and the functions in which Polly's threads run its loops.
SmallVector<const Function *> findParts(const Function &F) {
  SmallVector<const Function *> Parts{&F};
  for (const Instruction &I : instructions(F))
    for (const Value *Operand : I.operand_values())
      if (const auto *Other = dyn_cast<Function>(Operand); Other && isOutlinedByPolly(*Other))
        Parts.push_back(Other);
  return Parts;
}

/// The largest frame among \p Parts.
std::optional<uint64_t> measure(ArrayRef<const Function *> Parts, bool RunsNewCode,
                                bool VectorizesLater) {
  std::unique_ptr<core::Sandbox> Copy = core::copyFunctions(
      *Parts.front()->getParent(), [&](const Function &F) { return is_contained(Parts, &F); });
  if (!Copy->module())
    return std::nullopt;
  for (Function &F : *Copy->module())
    if (!F.isDeclaration())
      decide(F, RunsNewCode);
  if (VectorizesLater)
    Copy->vectorize();
  std::optional<uint64_t> Largest;
  for (const auto &Frame : core::measureFrames(*Copy->module()))
    Largest = std::max(Largest.value_or(0), Frame.getValue());
  return Largest;
}

bool fitsFrame(const Function &F, bool VectorizesLater) {
  SmallVector<const Function *> Parts = findParts(F);
  uint64_t Live = 0;
  for (const Function *Part : Parts)
    Live = std::max(Live, core::countLiveBytes(*Part, VectorizesLater ? VectorBytes : WordBytes));
  if (Live <= HarmlessLiveBytes)
    return true;
  uint64_t With = measure(Parts, /*RunsNewCode=*/true, VectorizesLater).value_or(Live);
  return With <= MaxGrowthBytes ||
         With <= measure(&F, /*RunsNewCode=*/false, VectorizesLater).value_or(0) + MaxGrowthBytes;
}

/// The report then shows the source's versions in place of the new code.
void noteRefusal(const Function &F, Session &State) {
  auto IsNewCode = [](const RegionRecord &Region) {
    return Region.Schedule && Region.Schedule->Generate;
  };
  SmallPtrSet<const DILocation *, 8> Places;
  for (RegionRecord &Region : make_filter_range(State.Regions, IsNewCode))
    if (Region.Site ? Region.Site->use_empty() : Region.Start.Holder == &F) {
      Region.IsUnused = true;
      for (const Place &Phase : Region.Phases)
        Places.insert(Phase.Location.get());
    }
  for (RegionRecord &Region : State.Regions)
    if (!IsNewCode(Region) && Region.Start.Holder == &F &&
        Places.contains(Region.Start.Location.get())) {
      Region.IsUnused = false;
      Region.Schedule.emplace().Note = "a faster order would grow the frame by more than 4 KiB";
    }
}

} // namespace

Value *pollyufc::emitFrameCondition(IRBuilderBase &Builder) {
  LLVMContext &Ctx = Builder.getContext();
  return Builder.CreateIntrinsic(Intrinsic::allow_runtime_check,
                                 {MetadataAsValue::get(Ctx, MDString::get(Ctx, ConditionName))});
}

void pollyufc::decideFrameConditions(Module &M, Session &State, bool VectorizesLater) {
  if (!Intrinsic::getDeclarationIfExists(&M, Intrinsic::allow_runtime_check))
    return;
  for (Function &F : M) {
    if (none_of(instructions(F), isCondition))
      continue;
    bool Fits = fitsFrame(F, VectorizesLater);
    decide(F, Fits);
    if (!Fits)
      noteRefusal(F, State);
  }
  for (RegionRecord &Region : State.Regions)
    if (auto *Site = cast_or_null<GlobalVariable>(Region.Site); Site && Site->use_empty())
      Site->eraseFromParent();
}
