// The source names of a function's run-time sizes, and the values that -pollyufc-params gives them.
#ifndef POLLYUFC_PLUGIN_REGION_SIZEVALUES_H
#define POLLYUFC_PLUGIN_REGION_SIZEVALUES_H

#include "plugin/region/SourceNames.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <optional>
#include <string>

namespace llvm {
class Function;
class SCEV;
class ScalarEvolution;
class Value;
} // namespace llvm

namespace pollyufc {

/// The source variables that some value rests on, with their values where those were given.
using SizeSources = std::map<std::string, std::optional<int64_t>>;

class SizeValues {
public:
  SizeValues(llvm::Function &F, llvm::ScalarEvolution &SE, const llvm::StringMap<int64_t> &Given);

  /// The value of \p Size in the first iteration of the loops around it. A variable that was not
  /// given counts as an ordinary large size, and \p Sources says so.
  int64_t evaluate(const llvm::SCEV *Size, SizeSources &Sources);

  /// The name of the variable that holds \p Size, or an empty string.
  std::string nameOf(const llvm::SCEV *Size) const;

private:
  class Folder;

  bool canDerive(const llvm::SCEV *Size, unsigned Depth) const;
  bool canDerive(llvm::Value *V, unsigned Depth) const;
  int64_t lookUp(const llvm::SCEV *Size, SizeSources &Sources);

  llvm::ScalarEvolution &SE;
  const llvm::StringMap<int64_t> &Given;
  llvm::DenseMap<const llvm::SCEV *, std::string> Names;
  SourceNames Source;
  /// A std::vector is taken to start at 0, so each of its ends is its size times this.
  llvm::DenseMap<const llvm::SCEV *, int64_t> VectorEnds;
  /// What canDerive has found, until another value gets a name.
  mutable llvm::DenseMap<std::pair<const llvm::SCEV *, unsigned>, bool> Derivable;
  unsigned UnnamedCount = 0;
};

} // namespace pollyufc

#endif
