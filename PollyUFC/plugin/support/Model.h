// The C side of the project, as C++ sees it.
#ifndef POLLYUFC_PLUGIN_SUPPORT_MODEL_H
#define POLLYUFC_PLUGIN_SUPPORT_MODEL_H

#include <cstdlib>
#include <memory>

extern "C" {
#include "model/roofline/plan.h"
#include "model/traffic/sampled.h"
}

namespace pollyufc {

struct Release {
  void operator()(pollyufc_summary *Summary) const { pollyufc_summary_free(Summary); }
  void operator()(void *Memory) const { std::free(Memory); }
};

/// Owns what a C function handed to its caller.
template <typename T> using Owned = std::unique_ptr<T, Release>;

} // namespace pollyufc

#endif
