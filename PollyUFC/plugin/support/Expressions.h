// The one limit on scalar evolutions that the plugin looks into.
#ifndef POLLYUFC_PLUGIN_SUPPORT_EXPRESSIONS_H
#define POLLYUFC_PLUGIN_SUPPORT_EXPRESSIONS_H

#include "llvm/Analysis/ScalarEvolution.h"

namespace pollyufc {

/// In nodes of the tree, so it bounds the depth and the time of any recursion over it.
constexpr unsigned MaxExpressionSize = 1024;

inline bool isTooLarge(const llvm::SCEV *S) { return S->getExpressionSize() > MaxExpressionSize; }

} // namespace pollyufc

#endif
