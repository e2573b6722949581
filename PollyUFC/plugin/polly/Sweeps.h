// What nests that already walk their arrays in order could gain from running in strips.
#ifndef POLLYUFC_PLUGIN_POLLY_SWEEPS_H
#define POLLYUFC_PLUGIN_POLLY_SWEEPS_H

#include "plugin/support/Model.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class Loop;
class LoopInfo;
} // namespace llvm

namespace pollyufc {

class SampleRun;

/// Its depth, with the loops that LLVM has made block transfers of, and that OpenMP has collapsed.
unsigned countDimensions(const llvm::Loop &Root, bool IsShared);

/// A nest's streams of memory, at the sizes of a sample run.
class Sweep {
public:
  Sweep(const llvm::Loop &Root, bool IsShared, const llvm::LoopInfo &LI, SampleRun &Run,
        unsigned VectorBytes);

  /// Whether it could run a few rows behind \p Earlier.
  bool canFollow(const Sweep &Earlier) const;
  static bool gainFromFusion(llvm::ArrayRef<Sweep> Sweeps, const pollyufc_machine &Machine);
  bool gainsFromBlocks(const pollyufc_machine &Machine) const;

private:
  struct Access {
    int64_t Array;
    /// The first address, and how far the outermost loop moves it.
    double Start, Step;
    /// What it brings into the cache, and how much of that can be distinct.
    double Bytes, Footprint;
    bool IsWrite;

    bool isWithin(double Steps, const Access &Other) const;
  };

  struct Describer;

  /// One access for all that lie within \p Steps of it.
  static llvm::SmallVector<Access> merge(llvm::ArrayRef<Access> Accesses, double Steps);
  static double predictSeconds(llvm::ArrayRef<Access> Streams, double Cycles,
                               const pollyufc_machine &Machine);

  llvm::SmallVector<Access> Accesses;
  double Cycles = 0;
  bool HasSum = false;
  /// Whether it is only a row, a plane or a face of a grid.
  bool IsSlice = false;
};

} // namespace pollyufc

#endif
