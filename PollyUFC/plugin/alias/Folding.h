// LLVM rounds a * b + c once if all three are constants, and twice if only the factors are,
// whatever the processor would do. Seeing past more stores, it would find more constants.
#ifndef POLLYUFC_PLUGIN_ALIAS_FOLDING_H
#define POLLYUFC_PLUGIN_ALIAS_FOLDING_H

namespace llvm {
class Function;
} // namespace llvm

namespace pollyufc {

/// Gives each multiply-add that still waits for a load the rounding that the processor gives it.
/// \p F has been simplified, so what the stock compiler folds is gone already.
void pinMultiplyAdds(llvm::Function &F);

} // namespace pollyufc

#endif
