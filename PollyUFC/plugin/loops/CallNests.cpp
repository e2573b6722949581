#include "plugin/loops/CallNests.h"

#include "plugin/loops/Examine.h"
#include "plugin/loops/Obstacles.h"
#include "plugin/support/Callees.h"

extern "C" {
#include "model/traffic/format.h"
}

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// Of the instructions that one function takes from its callees, over all its nests.
constexpr unsigned MaxFunctionInstructions = 4 * VisibleCallees::MaxInstructions;

/// Of the times that the nests inside a refused one are tried.
constexpr unsigned MaxRounds = 4;

/// Of the values that an argument is traced back through.
constexpr size_t MaxTraced = 128;

/// Whether \p Phi holds the state of a random generator, which each iteration multiplies.
bool isGenerator(const PHINode &Phi) {
  return Phi.getType()->isIntegerTy() && any_of(Phi.users(), [](const User *U) {
           return Operator::getOpcode(U) == Instruction::Mul;
         });
}

/// Whether \p V is a counter of \p L or a random number, or is computed or loaded by one.
bool movesWith(Value *V, const Loop &L, ScalarEvolution &SE) {
  SmallSetVector<Value *, 8> Sources;
  Sources.insert(V);
  for (size_t Next = 0; Next < std::min(Sources.size(), MaxTraced); ++Next) {
    auto *I = dyn_cast<Instruction>(Sources[Next]);
    if (!I || !L.contains(I))
      continue;
    const auto *Counter =
        SE.isSCEVable(I->getType()) ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(I)) : nullptr;
    if (Counter ? Counter->getLoop() == &L : isa<PHINode>(I) && isGenerator(cast<PHINode>(*I)))
      return true;
    Sources.insert_range(I->operand_values());
    if (auto *Slot = dyn_cast_or_null<AllocaInst>(getLoadStorePointerOperand(I)))
      Sources.insert_range(Slot->users());
  }
  return false;
}

/// Whether \p L hands \p Call other data in each iteration. Fortran does so through a variable.
bool takesPart(CallInst &Call, const Loop &L, ScalarEvolution &SE) {
  return any_of(Call.args(), [&](Value *Argument) {
    return movesWith(Argument, L, SE) ||
           (isa<AllocaInst>(Argument) && any_of(Argument->users(), [&](User *U) {
              return isa<StoreInst>(U) && movesWith(U, L, SE);
            }));
  });
}

struct Candidate {
  BasicBlock *Header;
  SmallVector<CallInst *> Calls;
  unsigned Instructions = 0;
};

class CandidateSearch {
public:
  CandidateSearch(Function &F, FunctionAnalysisManager &FAM, VisibleCallees &Callees,
                  const SmallPtrSetImpl<BasicBlock *> &Refused)
      : F(F), FAM(FAM), Callees(Callees), Refused(Refused), LI(FAM.getResult<LoopAnalysis>(F)) {}

  SmallVector<Candidate> run() {
    for (Loop *L : reverse(LI))
      searchIn(*L);
    return std::move(Found);
  }

private:
  void searchIn(Loop &L) {
    Candidate Nest{L.getHeader(), {}};
    if (Refused.contains(L.getHeader()) || !L.isLoopSimplifyForm() || !findCalls(L, Nest) ||
        Nest.Instructions > std::min(Budget, VisibleCallees::MaxInstructions)) {
      for (Loop *Inner : L)
        searchIn(*Inner);
    } else if (!Nest.Calls.empty()) {
      Budget -= Nest.Instructions;
      Found.push_back(std::move(Nest));
    }
  }

  /// Returns whether all calls of \p L can join it.
  bool findCalls(const Loop &L, Candidate &Nest) {
    const TargetLibraryInfo &TLI = FAM.getResult<TargetLibraryAnalysis>(F);
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block) {
        if (!isOpaqueCall(I, TLI) || classifyOpenMPCall(I) == OpenMPCall::DispatchNext ||
            isRareCall(I, L, FAM.getResult<DominatorTreeAnalysis>(F)))
          continue;
        std::optional<CalleeFacts> Facts =
            findDefinedCallee(I) == &F ? std::nullopt : Callees.find(I);
        if (!Facts || (Facts->Streams && isRepeatedKernel(cast<CallInst>(I))))
          return false;
        Nest.Calls.push_back(cast<CallInst>(&I));
        Nest.Instructions += Facts->Instructions;
      }
    return true;
  }

  /// A loop that only repeats a kernel, as a time loop does, is a frame around the kernel's own
  /// regions. These know their sizes better, and each can have its own cap.
  bool isRepeatedKernel(CallInst &Call) {
    return !takesPart(Call, *LI.getLoopFor(Call.getParent()),
                      FAM.getResult<ScalarEvolutionAnalysis>(F));
  }

  Function &F;
  FunctionAnalysisManager &FAM;
  VisibleCallees &Callees;
  const SmallPtrSetImpl<BasicBlock *> &Refused;
  LoopInfo &LI;
  unsigned Budget = MaxFunctionInstructions;
  SmallVector<Candidate> Found;
};

/// A transfer has an array's words in its own loop, and may have a statement to itself.
bool fitsSummary(const LoopFacts &Facts) {
  SmallPtrSet<const SCEV *, 16> Arrays;
  size_t Accesses = 0;
  for (const auto &OfInstruction : Facts.Accesses)
    for (const AccessFacts &Access : OfInstruction.second) {
      Arrays.insert(Access.Array);
      ++Accesses;
    }
  return Accesses <= POLLYUFC_MAX_ACCESSES && Arrays.size() <= POLLYUFC_MAX_ARRAYS &&
         Facts.Sizes.size() <= POLLYUFC_MAX_SIZES &&
         Facts.Root->getNumBlocks() + Facts.TransferBytes.size() <= POLLYUFC_MAX_STATEMENTS;
}

bool canModel(Loop &L, LoopContext &Ctx) {
  std::variant<LoopFacts, Refusal> Examined = examineLoop(L, Ctx);
  auto *Facts = std::get_if<LoopFacts>(&Examined);
  if (Facts)
    mergeCalleeAccesses(*Facts, Ctx.Inlined);
  return Facts && fitsSummary(*Facts);
}

} // namespace

void pollyufc::inlineVisibleCalls(Function &F, FunctionAnalysisManager &FAM,
                                  VisibleCallees &Callees, InlinedCalls &Inlined) {
  SmallPtrSet<BasicBlock *, 8> Refused;
  SmallPtrSet<BasicBlock *, 8> Accepted;
  for (unsigned Round = 0; Round <= MaxRounds; ++Round) {
    SmallVector<CallInst *> Calls;
    SmallVector<BasicBlock *> Headers;
    for (const Candidate &Nest : CandidateSearch(F, FAM, Callees, Refused).run())
      if (Round < MaxRounds || Accepted.contains(Nest.Header)) {
        append_range(Calls, Nest.Calls);
        Headers.push_back(Nest.Header);
      }
    if (Calls.empty())
      return;
    Inlined.add(Calls);
    Inlined.simplify(Headers);
    size_t Earlier = Refused.size();
    {
      LoopContext Ctx(F, FAM, Inlined);
      for (BasicBlock *Header : Headers)
        if (!Accepted.contains(Header))
          (canModel(*Ctx.LI.getLoopFor(Header), Ctx) ? Accepted : Refused).insert(Header);
    }
    if (Refused.size() == Earlier)
      return;
    Inlined.restore();
  }
}

void pollyufc::mergeCalleeAccesses(LoopFacts &Facts, const InlinedCalls &Inlined) {
  // Accesses that differ only by constants, by where they start.
  using Family = std::tuple<const BasicBlock *, const SCEV *, bool, Polynomial, Polynomial>;
  std::map<Family, std::multimap<int64_t, AccessFacts *>> Families;
  for (auto &[I, Accesses] : Facts.Accesses)
    for (AccessFacts &Access : Accesses)
      if (Inlined.isTemporary(I) && isa<LoadInst, StoreInst>(I)) {
        Polynomial Moving = Access.OffsetBytes;
        auto Constant = Moving.extract(Monomial());
        Families[{I->getParent(), Access.Array, Access.IsWrite, Access.Index, std::move(Moving)}]
            .emplace(Constant ? Constant.mapped() : 0, &Access);
      }
  for (auto &Members : make_second_range(Families)) {
    auto Run = Members.begin();
    for (auto Next = std::next(Run); Next != Members.end(); ++Next) {
      AccessFacts *Wide = Run->second, *Access = Next->second;
      uint64_t Distance = uint64_t(Next->first) - uint64_t(Run->first);
      if (Distance > Wide->Bytes || Distance + Access->Bytes > POLLYUFC_MAX_ACCESS_BYTES)
        Run = Next;
      else
        Wide->Bytes = std::max<unsigned>(Wide->Bytes, Distance + std::exchange(Access->Bytes, 0));
    }
  }
  for (auto &Accesses : make_second_range(Facts.Accesses))
    erase_if(Accesses, [](const AccessFacts &Access) { return Access.Bytes == 0; });
}
