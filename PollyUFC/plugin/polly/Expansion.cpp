#include "plugin/polly/Expansion.h"

#include "polly/ScopInfo.h"
#include "polly/Simplify.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace llvm;
using namespace pollyufc;
using polly::MemoryAccess;
using polly::Scop;
using polly::ScopArrayInfo;

namespace {

constexpr char WindowPrefix[] = "pollyufc_window";

bool isWindow(const MemoryAccess &Access) {
  return StringRef(Access.getLatestScopArrayInfo()->getName()).starts_with(WindowPrefix);
}

bool canExpand(Scop &S, const ScopArrayInfo &Scalar) {
  auto *Definition = dyn_cast<Instruction>(Scalar.getBasePtr());
  return (Scalar.isPHIKind() ||
          (Scalar.isValueKind() && Definition && !S.isEscaping(Definition))) &&
         (Scalar.getElementType()->isIntegerTy() || Scalar.getElementType()->isFloatingPointTy());
}

struct ScalarAccess {
  MemoryAccess *Access;
  const ScopArrayInfo *Scalar;
  unsigned Number;
};

std::vector<ScalarAccess> findScalarAccesses(Scop &S, const TuningInput &Described) {
  std::vector<ScalarAccess> Found;
  for (polly::ScopStmt &Stmt : S)
    for (MemoryAccess *Access : Stmt)
      if (std::optional<unsigned> Number = Described.findScalar(*Access->getLatestScopArrayInfo()))
        Found.push_back({Access, Access->getLatestScopArrayInfo(), *Number});
  return Found;
}

/// SSA form has cut a variable into phis and the values that flow into them. One that cannot be put
/// together again stays in pieces.
void findVariables(Scop &S, ArrayRef<ScalarAccess> Accesses,
                   MutableArrayRef<pollyufc_expansion> Expansions) {
  EquivalenceClasses<const Value *> Stages;
  for (const ScalarAccess &Each : Accesses) {
    Stages.insert(Each.Scalar->getBasePtr());
    if (const auto *Stored = dyn_cast_or_null<Instruction>(Each.Access->tryGetValueStored());
        Each.Access->isWrite() && Stored && S.contains(Stored))
      Stages.unionSets(Each.Scalar->getBasePtr(), Stored);
  }
  DenseMap<const Value *, unsigned> Firsts;
  DenseMap<std::pair<const Value *, polly::ScopStmt *>, Value *> Written;
  SmallPtrSet<const Value *, 4> Broken;
  for (const auto &[Access, Scalar, Number] : Accesses) {
    const Value *Variable = Stages.getLeaderValue(Scalar->getBasePtr());
    unsigned &First = Firsts.try_emplace(Variable, Number).first->second;
    First = std::min(First, Number);
    Value *Stored = Access->isWrite() ? Access->tryGetValueStored() : nullptr;
    if (!canExpand(S, *Scalar) ||
        (Access->isWrite() &&
         Written.try_emplace({Variable, Access->getStatement()}, Stored).first->second != Stored))
      Broken.insert(Variable);
  }
  for (auto [Number, Expansion] : enumerate(Expansions))
    Expansion.variable = Number;
  for (const ScalarAccess &Each : Accesses)
    if (const Value *Variable = Stages.getLeaderValue(Each.Scalar->getBasePtr());
        !Broken.contains(Variable))
      Expansions[Each.Number].variable = Firsts[Variable];
}

const ScopArrayInfo *addArray(Scop &S, Type *Element, unsigned Number,
                              const pollyufc_expansion &Expansion) {
  if (Expansion.is_window)
    return S.createScopArrayInfo(Element, WindowPrefix + std::to_string(Number),
                                 {Expansion.length, Expansion.length});
  S.addAssumption(polly::INBOUNDS, isl::manage_copy(Expansion.fits), DebugLoc(),
                  polly::AS_ASSUMPTION, nullptr);
  return S.createScopArrayInfo(Element, "pollyufc_scalar" + std::to_string(Number),
                               {Expansion.length});
}

} // namespace

void pollyufc::expandScalars(Scop &S, const TuningInput &Described) {
  std::vector<pollyufc_expansion> Expansions(Described.view()->nest->scalar_count);
  std::vector<ScalarAccess> Accesses = findScalarAccesses(S, Described);
  findVariables(S, Accesses, Expansions);
  pollyufc_plan_expansions(Described.view(), Expansions.data());
  std::vector<const ScopArrayInfo *> Arrays(Expansions.size());
  bool HasWindows = false;
  for (const auto &[Access, Scalar, Number] : Accesses) {
    const pollyufc_expansion &Expansion = Expansions[Number];
    if (Expansion.length == 0 || !canExpand(S, *Scalar))
      continue;
    const ScopArrayInfo *&Array = Arrays[Expansion.is_window ? Expansion.variable : Number];
    if (!Array)
      Array = addArray(S, Scalar->getElementType(), Number, Expansion);
    isl::map Elements = isl::map::from_domain_and_range(Access->getLatestAccessRelation().domain(),
                                                        isl::set::universe(Array->getSpace()));
    if (Expansion.is_window)
      Elements = Elements.equate(isl::dim::in, 0, isl::dim::out, 0);
    Access->setNewAccessRelation(
        Elements.equate(isl::dim::in, Expansion.level, isl::dim::out, Expansion.is_window));
    HasWindows |= Expansion.is_window;
  }
  for (pollyufc_expansion &Expansion : Expansions)
    isl_set_free(Expansion.fits);
  // The stages of a variable now write one element twice, or copy it onto itself.
  if (HasWindows)
    polly::runSimplify(S, 1);
}

uint64_t pollyufc::findWindowUsers(const TuningInput &Described) {
  const pollyufc_nest &Nest = *Described.view()->nest;
  uint64_t Users = 0;
  for (unsigned Statement :
       seq(std::min<unsigned>(Nest.statement_count, POLLYUFC_TUNING_MAX_STATEMENTS)))
    for (unsigned Access : seq(Nest.statements[Statement].access_count))
      Users |= uint64_t(isWindow(Described.access(Statement, Access))) << Statement;
  return Users;
}

void pollyufc::foldWindows(Scop &S) {
  for (polly::ScopStmt &Stmt : S)
    for (MemoryAccess *Access : Stmt) {
      if (!isWindow(*Access))
        continue;
      const ScopArrayInfo &Window = *Access->getLatestScopArrayInfo();
      isl::multi_aff Wrapped = isl::multi_aff::identity_on_domain(Window.getSpace());
      for (int Dimension : {0, 1}) {
        isl::val Side = Window.getDimensionSizePw(1).as_aff().constant_val();
        Wrapped = Wrapped.set_at(Dimension, Wrapped.at(Dimension).mod(Side));
      }
      Access->setNewAccessRelation(Access->getLatestAccessRelation().apply_range(Wrapped.as_map()));
    }
}
