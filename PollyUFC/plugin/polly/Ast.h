// Polly's AST generator, within a quota.
#ifndef POLLYUFC_PLUGIN_POLLY_AST_H
#define POLLYUFC_PLUGIN_POLLY_AST_H

#include "polly/CodeGen/IslAst.h"

namespace pollyufc {

/// Null if the quota ran out. With \p IsTuned, the loops under the tuner's parallel marks go
/// to threads, and no others.
std::unique_ptr<polly::IslAstInfo> buildAst(polly::Scop &S, polly::DependenceAnalysis::Result &Deps,
                                            bool IsTuned);

} // namespace pollyufc

#endif
