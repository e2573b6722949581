// Polly's command-line options.
#ifndef POLLYUFC_PLUGIN_POLLY_OPTIONS_H
#define POLLYUFC_PLUGIN_POLLY_OPTIONS_H

#include "llvm/Support/CommandLine.h"

namespace pollyufc {

/// One of Polly's options, which has the type \p T.
template <typename T> llvm::cl::opt<T> &getPollyOption(llvm::StringRef Name) {
  return *static_cast<llvm::cl::opt<T> *>(llvm::cl::getRegisteredOptions().lookup(Name));
}

/// Whether one of Polly's boolean options, such as "polly-parallel", is on.
inline bool isPollyFlagSet(llvm::StringRef Name) { return getPollyOption<bool>(Name); }

} // namespace pollyufc

#endif
