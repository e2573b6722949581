#include "plugin/region/Deferral.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace pollyufc;

static constexpr StringLiteral NoteName = "pollyufc.deferred";
static constexpr StringLiteral StandInName = "pollyufc.stand_in";

namespace {
enum NoteOperand : unsigned { Name, Version, Objective, Slowdown, Machine, OperandCount };
} // namespace

/// By the link step, a sanitizer has filled the loop with its own accesses.
static bool isSanitized(const Function &F) {
  return any_of(std::array{Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
                           Attribute::SanitizeMemory, Attribute::SanitizeThread,
                           Attribute::SanitizeType},
                [&](Attribute::AttrKind Kind) { return F.hasFnAttribute(Kind); });
}

void pollyufc::deferToLink(const Loop &L, const Settings &Options) {
  if (Options.Link == LinkKind::None || isSanitized(*L.getHeader()->getParent()))
    return;
  LLVMContext &Ctx = L.getHeader()->getContext();
  MDNode *Note = MDNode::get(
      Ctx,
      {MDString::get(Ctx, NoteName), MDString::get(Ctx, POLLYUFC_VERSION),
       ConstantAsMetadata::get(ConstantInt::get(Ctx, APInt(32, Options.Policy.objective))),
       ConstantAsMetadata::get(ConstantFP::get(Ctx, APFloat(Options.Policy.max_slowdown_percent))),
       MDString::get(Ctx, Options.MachineText)});
  L.setLoopID(makePostTransformationMetadata(Ctx, L.getLoopID(), {NoteName}, {Note}));
}

const MDNode *pollyufc::findDeferral(const Instruction &Latch) {
  return findOptionMDForLoopID(Latch.getMetadata(LLVMContext::MD_loop), NoteName);
}

bool pollyufc::isDeferredWith(const Loop &L, const MDNode &Note) {
  return findOptionMDForLoop(&L, NoteName) == &Note;
}

/// The loop and the mark share a node, as metadata that named the mark would not outlast ThinLTO.
void pollyufc::noteStandIn(const Loop &L, GlobalVariable &Mark) {
  if (!findOptionMDForLoop(&L, NoteName))
    return;
  LLVMContext &Ctx = Mark.getContext();
  if (!Mark.getMetadata(StandInName))
    Mark.setMetadata(StandInName, MDNode::getDistinct(Ctx, MDString::get(Ctx, StandInName)));
  L.setLoopID(makePostTransformationMetadata(Ctx, L.getLoopID(), {StandInName},
                                             Mark.getMetadata(StandInName)));
}

/// Without a stride, the mark's other calls are never reached.
void pollyufc::removeStandIn(const Loop &L) {
  const MDNode *Shared = findOptionMDForLoop(&L, StandInName);
  if (!Shared)
    return;
  for (Instruction &I : make_early_inc_range(instructions(*L.getHeader()->getParent()))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || Call->getCalledOperand()->getName() != "pollyufc_mark_enter")
      continue;
    const auto *Mark = dyn_cast<GlobalVariable>(Call->getArgOperand(0));
    if (Mark && Mark->getMetadata(StandInName) == Shared) {
      Call->replaceAllUsesWith(Constant::getNullValue(Call->getType()));
      Call->eraseFromParent();
    }
  }
}

bool pollyufc::readDeferral(const MDNode &Note, Settings &Options) {
  if (Note.getNumOperands() != OperandCount ||
      !Note.getOperand(Version).equalsStr(POLLYUFC_VERSION))
    return false;
  Options.Policy = {
      pollyufc_objective(mdconst::extract<ConstantInt>(Note.getOperand(Objective))->getZExtValue()),
      mdconst::extract<ConstantFP>(Note.getOperand(Slowdown))->getValue().convertToDouble()};
  Options.MachineText = cast<MDString>(Note.getOperand(Machine))->getString();
  Options.Link = LinkKind::Weak;
  pollyufc_error Cause;
  return Options.MachineText.empty() ||
         pollyufc_machine_parse(Options.MachineText.c_str(), "", &Options.Machine, &Cause);
}
