// LLVM rounds a * b + c once if all three are constants, and twice if only the factors are,
// whatever the processor would do. So it must not learn that a load gives a constant where that
// decides.
#ifndef POLLYUFC_PLUGIN_ALIAS_FOLDING_H
#define POLLYUFC_PLUGIN_ALIAS_FOLDING_H

#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace pollyufc {

/// The loads of \p F that might change its rounding if LLVM could see past more stores.
llvm::SmallPtrSet<const llvm::Value *, 8> findFoldableLoads(llvm::Function &F);

} // namespace pollyufc

#endif
