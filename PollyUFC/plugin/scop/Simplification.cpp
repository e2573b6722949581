#include "plugin/scop/Simplification.h"

#include "plugin/scop/ScopNest.h"

#include "polly/DeLICM.h"
#include "polly/ForwardOpTree.h"
#include "polly/ScopInfo.h"
#include "polly/Simplify.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using polly::MemoryAccess;
using polly::Scop;
using polly::ScopStmt;

namespace {

/// A quota counts isl's operations, but each of them costs more the more pieces a set has.
constexpr int MaxDomainPieces = 6;

bool hasManyCases(ScopStmt &Stmt) {
  return isl_set_n_basic_set(Stmt.getDomain().get()) > MaxDomainPieces;
}

bool writesScalars(Scop &S) {
  return any_of(S, [](ScopStmt &Stmt) {
    return any_of(Stmt, [](MemoryAccess *A) { return A->isWrite() && A->isLatestScalarKind(); });
  });
}

} // namespace

void pollyufc::lowerPollysQuotas() {
  for (StringRef Name : {"polly-optree-max-ops", "polly-delicm-max-ops"})
    if (cl::Option *Quota = cl::getRegisteredOptions().lookup(Name);
        Quota && Quota->getNumOccurrences() == 0)
      Quota->addOccurrence(0, Name, "200000");
}

/// Both phases first work out what every array element holds at every time, even with no scalar.
const char *pollyufc::simplifyScop(Scop &S) {
  if (any_of(S, hasManyCases))
    return "its loops have too many cases to be reordered quickly";
  polly::runSimplify(S, 0);
  if (writesScalars(S) && polly::runForwardOpTree(S))
    polly::runSimplify(S, 1);
  if (writesScalars(S) && polly::runDeLICM(S))
    polly::runSimplify(S, 1);
  if (S.isEmpty() || !canDescribe(S))
    return "it has block transfers, or more parts than a summary holds";
  return nullptr;
}
