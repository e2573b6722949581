// Copies code into functions of their own, so that the back end need compile no more.
#ifndef POLLYUFC_PLUGIN_CORE_EXTRACT_H
#define POLLYUFC_PLUGIN_CORE_EXTRACT_H

#include "plugin/core/Versions.h"

#include <memory>

namespace pollyufc::core {

/// A module with one function for each snippet; equal snippets share one. A function takes what its
/// snippet needs by volatile loads, and gives what it leaves by volatile stores.
class SnippetModule {
public:
  explicit SnippetModule(const llvm::Module &Source);
  ~SnippetModule();

  /// Fails if the snippet cannot be timed, as with inline assembly, or would pass the limits on
  /// work.
  bool add(const Snippet &Code);

  /// The place, among the module's definitions, of a snippet that was added.
  unsigned placeOf(const Snippet &Code) const { return Places.at(Code.header()); }

  size_t size() const { return Count; }
  const llvm::Module &module() const { return *M; }

private:
  std::unique_ptr<llvm::Module> M;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Places;
  std::map<uint64_t, std::vector<std::pair<const llvm::Function *, unsigned>>> ByHash;
  unsigned Count = 0;
  unsigned InstructionCount = 0;
};

} // namespace pollyufc::core

#endif
