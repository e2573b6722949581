// What the source calls a value of the IR, as far as debug information tells.
#ifndef POLLYUFC_PLUGIN_REGION_SOURCENAMES_H
#define POLLYUFC_PLUGIN_REGION_SOURCENAMES_H

#include "llvm/ADT/DenseMap.h"

#include <optional>
#include <string>

namespace llvm {
class DIType;
class Value;
} // namespace llvm

namespace pollyufc {

struct SourceName {
  /// Such as n, grid.rows or start[i+1]. Empty if there is none.
  std::string Text;
  const llvm::DIType *Type = nullptr;
  /// The value is the address of what has this name and type.
  bool IsAddress = false;
  /// For a pointer to an end of a std::vector: the bytes from the start to it, for each element.
  std::optional<int64_t> BytesPerElement = {};
};

class SourceNames {
public:
  SourceName find(llvm::Value *V, unsigned Depth = 0);

private:
  SourceName compute(llvm::Value *V, unsigned Depth);
  SourceName findContent(llvm::Value *Address, unsigned Depth);

  llvm::DenseMap<const llvm::Value *, SourceName> Known;
};

} // namespace pollyufc

#endif
