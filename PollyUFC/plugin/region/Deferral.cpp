#include "plugin/region/Deferral.h"

#include "plugin/support/Callees.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using namespace pollyufc;

static constexpr StringLiteral NoteName = "pollyufc.deferred";

/// Of the functions that are followed from one loop.
static constexpr unsigned MaxCallees = 32;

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

static void addNote(const Loop &L, const Settings &Options) {
  LLVMContext &Ctx = L.getHeader()->getContext();
  MDNode *Note = MDNode::get(
      Ctx,
      {MDString::get(Ctx, NoteName), MDString::get(Ctx, POLLYUFC_VERSION),
       ConstantAsMetadata::get(ConstantInt::get(Ctx, APInt(32, Options.Policy.objective))),
       ConstantAsMetadata::get(ConstantFP::get(Ctx, APFloat(Options.Policy.max_slowdown_percent))),
       MDString::get(Ctx, Options.MachineText)});
  L.setLoopID(makePostTransformationMetadata(Ctx, L.getLoopID(), {NoteName}, {Note}));
}

/// A callee in this file may itself call another.
static bool callsOtherFile(const Instruction &I, const TargetLibraryInfo &TLI,
                           SmallPtrSetImpl<const Function *> &Seen) {
  const Function *Callee = isOpaqueCall(I, TLI) ? cast<CallBase>(I).getCalledFunction() : nullptr;
  if (!Callee || !Seen.insert(Callee).second)
    return false;
  if (LibFunc Known; Callee->isDeclarationForLinker())
    return !Callee->isIntrinsic() && !TLI.getLibFunc(*Callee, Known) && !isOpenMPCall(I) &&
           !Callee->getName().starts_with("pollyufc_") && !Callee->doesNotReturn();
  return Seen.size() < MaxCallees &&
         any_of(
             instructions(*Callee),
             [&](const Instruction &Inner) { return callsOtherFile(Inner, TLI, Seen); });
}

void pollyufc::deferToLink(const LoopInfo &Loops, const TargetLibraryInfo &TLI,
                           const Settings &Options) {
  if (Loops.empty() || Options.Link == LinkKind::None ||
      isSanitized(*(*Loops.begin())->getHeader()->getParent()))
    return;
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    SmallPtrSet<const Function *, MaxCallees> Seen;
    if (any_of(L->blocks(), [&](const BasicBlock *Block) {
          return any_of(*Block, [&](const Instruction &I) { return callsOtherFile(I, TLI, Seen); });
        }))
      addNote(*L, Options);
  }
}

const MDNode *pollyufc::findDeferral(const Instruction &Latch) {
  return findOptionMDForLoopID(Latch.getMetadata(LLVMContext::MD_loop), NoteName);
}

bool pollyufc::isDeferredWith(const Loop &L, const MDNode &Note) {
  return findOptionMDForLoop(&L, NoteName) == &Note;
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
