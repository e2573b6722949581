#include "plugin/polly/PhaseMarkers.h"

#include "polly/ScopInfo.h"

using namespace llvm;
using namespace pollyufc;

PhaseMarkers::PhaseMarkers(polly::Scop &S, const isl::schedule &Schedule,
                           const std::vector<isl::union_set> &Phases) {
  isl::schedule Marked = addMarker(S);
  for (const isl::union_set &Phase : Phases) {
    Marked = Marked.sequence(Phases.size() == 1 ? Schedule : Schedule.intersect_domain(Phase));
    Marked = Marked.sequence(addMarker(S));
  }
  S.setScheduleTree(Marked);
}

isl::schedule PhaseMarkers::addMarker(polly::Scop &S) {
  polly::ScopArrayInfo *Array =
      S.createScopArrayInfo(Type::getInt8Ty(S.getFunction().getContext()),
                            "pollyufc_marker" + std::to_string(Arrays.size()), {1});
  Arrays.push_back(Array);
  isl::map Element = isl::map(S.getIslCtx(), "{ [] -> [0] }")
                         .set_tuple_id(isl::dim::out, Array->getBasePtrId())
                         .align_params(S.getParamSpace());
  polly::ScopStmt *Marker = S.addScopStmt(Element, Element, Element.domain());
  return isl::schedule::from_domain(Marker->getDomain());
}

/// Every instruction that uses \p I, directly or not, with users before what they use.
static void collectUsers(Instruction &I, SmallSetVector<Instruction *, 8> &Found) {
  for (User *U : I.users())
    collectUsers(*cast<Instruction>(U), Found);
  Found.insert(&I);
}

std::vector<Instruction *> PhaseMarkers::takePlaces() {
  SmallSetVector<Instruction *, 8> Parts;
  for (polly::ScopArrayInfo *Array : Arrays) {
    if (auto *Storage = cast_or_null<Instruction>(Array->getBasePtr()))
      collectUsers(*Storage, Parts);
    Array->setBasePtr(nullptr);
  }
  std::vector<Instruction *> Places;
  for (Instruction *Part : Parts) {
    if (!isa<StoreInst>(Part))
      continue;
    while (Parts.contains(Part))
      Part = Part->getNextNode();
    Places.push_back(Part);
  }
  for (Instruction *Part : Parts)
    Part->eraseFromParent();
  if (Places.size() != Arrays.size())
    Places.clear();
  return Places;
}
