// Vectorises a micro-kernel along its columns, an outer loop that LLVM would leave scalar.
#ifndef POLLYUFC_PLUGIN_POLLY_MICROKERNEL_H
#define POLLYUFC_PLUGIN_POLLY_MICROKERNEL_H

#include "plugin/polly/Tuning.h"

#include <functional>

namespace llvm {
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace pollyufc {

/// Returns the step that rewrites \p Columns, or none if it has another form. That step needs no
/// analysis, and spoils them all.
std::function<void()> planMicroKernel(llvm::Loop &Columns, llvm::ScalarEvolution &SE,
                                      const pollyufc_loop_facts &Facts);

} // namespace pollyufc

#endif
