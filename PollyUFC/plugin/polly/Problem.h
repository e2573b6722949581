// Describes a SCoP to the tuner.
#ifndef POLLYUFC_PLUGIN_POLLY_PROBLEM_H
#define POLLYUFC_PLUGIN_POLLY_PROBLEM_H

#include "plugin/polly/Tuning.h"

#include "llvm/ADT/DenseMap.h"

#include <vector>

namespace polly {
class Dependences;
class MemoryAccess;
class Scop;
class ScopArrayInfo;
class ScopStmt;
} // namespace polly

namespace pollyufc {

/// Owns all that a pollyufc_problem points to.
class Problem {
public:
  /// Without \p Deps, the problem has none.
  Problem(polly::Scop &S, const polly::Dependences *Deps, const pollyufc_target &Target,
          const pollyufc_machine &Machine);
  Problem(const Problem &) = delete;
  Problem &operator=(const Problem &) = delete;
  ~Problem();

  const pollyufc_problem *view() const { return &View; }

  polly::MemoryAccess &access(unsigned Body, unsigned Operand) const {
    return *Accesses[Body][Operand];
  }

  unsigned storageOf(const polly::ScopArrayInfo &Array) const { return StorageNumbers.at(&Array); }

private:
  void addBody(polly::ScopStmt &Stmt);
  unsigned findStorage(const polly::ScopArrayInfo &Array);

  pollyufc_problem View{};
  std::vector<pollyufc_storage> Storages;
  std::vector<pollyufc_body> Bodies;
  std::vector<std::vector<pollyufc_operand>> Operands;
  std::vector<std::vector<polly::MemoryAccess *>> Accesses;
  llvm::DenseMap<const polly::ScopArrayInfo *, unsigned> StorageNumbers;
};

} // namespace pollyufc

#endif
