#include "plugin/polly/Problem.h"

#include "polly/DependenceInfo.h"
#include "polly/ScopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace pollyufc;
using polly::Dependences;
using polly::MemoryAccess;
using polly::ScopStmt;

namespace {

void count(const Instruction &I, pollyufc_operations &Counts) {
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I);
  switch (Intrinsic ? Intrinsic->getIntrinsicID() : Intrinsic::not_intrinsic) {
  case Intrinsic::fma:
  case Intrinsic::fmuladd:
    ++Counts.fused;
    return;
  case Intrinsic::sqrt:
    ++Counts.divides;
    return;
  case Intrinsic::abs:
  case Intrinsic::copysign:
  case Intrinsic::fabs:
  case Intrinsic::maxnum:
  case Intrinsic::minnum:
  case Intrinsic::smax:
  case Intrinsic::smin:
  case Intrinsic::umax:
  case Intrinsic::umin:
    ++Counts.integer;
    return;
  default:
    break;
  }
  if (isa<CallBase>(I) || I.getOpcode() == Instruction::FRem)
    ++Counts.calls;
  else if (I.getOpcode() == Instruction::FDiv ||
           (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))))
    ++Counts.divides;
  else if (isa<BinaryOperator>(I) && I.getType()->isFPOrFPVectorTy())
    ++Counts.floating;
  else if (isa<BinaryOperator, CmpInst, SelectInst, CastInst>(I))
    ++Counts.integer;
}

unsigned total(const pollyufc_operations &Counts) {
  return Counts.integer + Counts.floating + Counts.fused + Counts.divides + Counts.calls;
}

std::vector<Instruction *> listInstructions(ScopStmt &Stmt) {
  std::vector<Instruction *> Instructions = Stmt.getInstructions();
  if (Stmt.isRegionStmt())
    for (BasicBlock *Block : Stmt.getRegion()->blocks())
      if (Block != Stmt.getEntryBlock())
        append_range(Instructions, make_pointer_range(*Block));
  return Instructions;
}

/// The longest chain of the statement's instructions that starts at \p Start.
pollyufc_operations findPath(const Value *Start, ArrayRef<Instruction *> Instructions) {
  DenseMap<const Value *, pollyufc_operations> Reached = {{Start, {}}};
  pollyufc_operations Longest{};
  for (const Instruction *I : Instructions) {
    std::optional<pollyufc_operations> Path;
    for (const Value *Operand : I->operands())
      if (auto Known = Reached.find(Operand);
          Known != Reached.end() && (!Path || total(Known->second) > total(*Path)))
        Path = Known->second;
    if (!Path || I == Start)
      continue;
    count(*I, *Path);
    Reached[I] = *Path;
    if (total(*Path) > total(Longest))
      Longest = *Path;
  }
  return Longest;
}

bool mayReassociate(const Instruction *I) {
  return !isa<FPMathOperator>(I) || isa<PHINode>(I) || I->hasAllowReassoc();
}

} // namespace

Problem::Problem(polly::Scop &S, const Dependences *Deps, const pollyufc_target &Target,
                 const pollyufc_machine &Machine) {
  for (ScopStmt &Stmt : S)
    addBody(Stmt);
  // Polly's scheduler leaves out the dependences of reductions. They are all kept here.
  int Flow = Dependences::TYPE_RAW | Dependences::TYPE_RED;
  View.original = S.getScheduleTree().release();
  auto Get = [&](int Kinds) {
    return (Deps ? Deps->getDependences(Kinds) : isl::union_map::empty(S.getIslCtx())).release();
  };
  View.dependences = Get(Flow | Dependences::TYPE_WAR | Dependences::TYPE_WAW);
  View.flow = Get(Flow);
  View.context =
      S.getBestKnownDefinedBehaviorContext().align_params(S.getFullParamSpace()).release();
  View.storage_count = Storages.size();
  View.storages = Storages.data();
  View.body_count = Bodies.size();
  View.bodies = Bodies.data();
  View.target = Target;
  View.machine = &Machine;
}

Problem::~Problem() {
  isl_schedule_free(View.original);
  isl_union_map_free(View.dependences);
  isl_union_map_free(View.flow);
  isl_set_free(View.context);
  for (pollyufc_storage &Storage : Storages)
    for_each(Storage.lengths, isl_pw_aff_free);
  for (pollyufc_body &Body : Bodies) {
    isl_set_free(Body.domain);
    for (const pollyufc_operand &Operand : ArrayRef(Body.operands, Body.operand_count))
      isl_map_free(Operand.elements);
  }
}

void Problem::addBody(ScopStmt &Stmt) {
  std::vector<Instruction *> Instructions = listInstructions(Stmt);
  pollyufc_body Body{};
  Body.domain = Stmt.getDomain().release();
  Body.branches = Stmt.isRegionStmt();
  Body.may_reassociate = all_of(Instructions, mayReassociate);
  for (const Instruction *I : Instructions)
    count(*I, Body.operations);

  std::vector<MemoryAccess *> &Listed = Accesses.emplace_back();
  copy_if(Stmt, std::back_inserter(Listed), std::mem_fn(&MemoryAccess::isRead));
  copy_if(Stmt, std::back_inserter(Listed), std::mem_fn(&MemoryAccess::isWrite));
  std::vector<pollyufc_operand> &Described = Operands.emplace_back();
  for (MemoryAccess *Access : Listed) {
    pollyufc_operand Operand{};
    Operand.storage = findStorage(*Access->getLatestScopArrayInfo());
    Operand.is_write = Access->isWrite();
    Operand.elements = Access->getLatestAccessRelation().release();
    if (Access->isRead())
      Operand.path = findPath(Access->getAccessValue(), Instructions);
    Described.push_back(Operand);
  }
  Body.operand_count = Described.size();
  Body.operands = Described.data();
  Bodies.push_back(Body);
}

unsigned Problem::findStorage(const polly::ScopArrayInfo &Array) {
  auto [Known, IsNew] = StorageNumbers.try_emplace(&Array, Storages.size());
  if (IsNew) {
    pollyufc_storage &Storage = Storages.emplace_back();
    Storage.element_bytes = std::max(Array.getElemSizeInBytes(), 1);
    Storage.rank = Array.getNumberOfDimensions();
    for (unsigned Dimension = 1; Dimension < Storage.rank; ++Dimension)
      Storage.lengths[Dimension] = Array.getDimensionSizePw(Dimension).release();
  }
  return Known->second;
}
