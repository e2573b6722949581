// Takes the scaling of a packed factor out of the kernel, as the BLAS do.
#ifndef POLLYUFC_PLUGIN_POLLY_SCALING_H
#define POLLYUFC_PLUGIN_POLLY_SCALING_H

namespace polly {
class Scop;
class ScopArrayInfo;
} // namespace polly

namespace pollyufc {

/// Where the new code of \p S does the same to all that it reads from a packed copy, as in
/// alpha * A[i][k], has the copy do it instead. It is the same operation, with the same result.
void scaleWhileCopying(polly::Scop &S, const polly::ScopArrayInfo &Buffer);

} // namespace pollyufc

#endif
