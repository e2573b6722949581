#include "plugin/polly/Simplification.h"

#include "plugin/polly/ScopNest.h"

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

/// No quota stops the transitive closure that Polly takes of a reduction's dependences.
void pollyufc::boundPollysWork() {
  static constexpr std::pair<StringLiteral, StringLiteral> Bounds[] = {
      {"polly-optree-max-ops", "200000"},
      {"polly-delicm-max-ops", "200000"},
      {"polly-detect-reductions", "false"}};
  for (auto [Name, Value] : Bounds)
    if (cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
        Option && Option->getNumOccurrences() == 0)
      Option->addOccurrence(0, Name, Value);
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
