#include "plugin/support/RefusedLoops.h"

#include "plugin/support/Refusal.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Metadata.h"

using namespace llvm;
using namespace pollyufc;

static constexpr StringLiteral Property = "pollyufc.refused";

void pollyufc::noteRefusal(const Loop &L, const Refusal &Cause) {
  LLVMContext &Ctx = L.getHeader()->getContext();
  MDNode *Note =
      MDNode::get(Ctx, {MDString::get(Ctx, Property), MDString::get(Ctx, Cause.message()),
                        MDString::get(Ctx, Cause.hint())});
  L.setLoopID(makePostTransformationMetadata(Ctx, L.getLoopID(), {Property}, {Note}));
}

std::optional<Explanation> pollyufc::findRefusal(const Loop &L) {
  const MDNode *Note = findOptionMDForLoop(&L, Property);
  if (!Note || Note->getNumOperands() != 3)
    return std::nullopt;
  return Explanation{cast<MDString>(Note->getOperand(1))->getString(),
                     cast<MDString>(Note->getOperand(2))->getString()};
}
