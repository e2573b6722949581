// Copies pieces of code into functions of their own, so that the back end need compile no more.
#ifndef POLLYUFC_PLUGIN_CORE_EXTRACT_H
#define POLLYUFC_PLUGIN_CORE_EXTRACT_H

#include "plugin/core/Versions.h"

#include <memory>

namespace pollyufc::core {

/// A module with one function for each piece; equal pieces share one. A function takes what its
/// piece needs by volatile loads, and gives what it leaves by volatile stores.
class PieceModule {
public:
  explicit PieceModule(const llvm::Module &Source);
  ~PieceModule();

  /// Fails if the piece cannot be timed, as with inline assembly, or would pass the limits on work.
  bool add(const Piece &Code);

  /// The place, among the module's definitions, of a piece that was added.
  unsigned placeOf(const Piece &Code) const { return Places.at(Code.Header); }

  size_t size() const { return ByHash.size(); }
  const llvm::Module &module() const { return *M; }

private:
  std::unique_ptr<llvm::Module> M;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Places;
  std::multimap<uint64_t, std::pair<const llvm::Function *, unsigned>> ByHash;
  unsigned InstructionCount = 0;
};

} // namespace pollyufc::core

#endif
