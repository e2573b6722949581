// The way of docs/ml.md, from the form that a PyTorch export has: linalg on tensors. Each of the
// five operations becomes a phase.
//
// REQUIRES: plugin, mlir-opt
// RUN: mlir-opt %s \
// RUN:   --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' \
// RUN:   --buffer-results-to-out-params='hoist-static-allocs modify-public-functions' \
// RUN:   --buffer-deallocation-pipeline --convert-linalg-to-loops --expand-strided-metadata \
// RUN:   --lower-affine --convert-scf-to-cf --convert-func-to-llvm=use-bare-ptr-memref-call-conv \
// RUN:   --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   --ensure-debug-info-scope-on-llvm-func --mlir-print-debuginfo \
// RUN:   | mlir-translate --mlir-to-llvmir -o %t.ll
// RUN: pollyufc cc -O3 -Wno-override-module -mllvm -pollyufc-machine=broadwell \
// RUN:   -mllvm -pollyufc-report=%t.json -c %t.ll -o %t.o
// RUN: %python %S/Inputs/phases.py %t.json | FileCheck %s --check-prefix=PHASES
// RUN: pollyufc cc %t.o %S/Inputs/forward.c -lm -o %t
// RUN: %t | FileCheck %s --check-prefix=RESULT
//
// RESULT: 2783.{{[456]}} 2783.{{[456]}}

!input = tensor<256x256xf32>
!keys = tensor<256x1024xf32>
!scores = tensor<256x1024xf32>
!values = tensor<1024x256xf32>
!output = tensor<256x256xf32>

func.func @forward(%x: !input, %k: !keys, %v: !values) -> !output {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.empty() : !scores
  // PHASES: line [[@LINE+1]] is phase 0
  %1 = linalg.fill ins(%zero : f32) outs(%0 : !scores) -> !scores
  // PHASES-NEXT: line [[@LINE+1]] is phase 1, compute
  %2 = linalg.matmul ins(%x, %k : !input, !keys) outs(%1 : !scores) -> !scores
  // PHASES-NEXT: line [[@LINE+1]] is phase 2
  %3 = linalg.exp ins(%2 : !scores) outs(%2 : !scores) -> !scores
  %4 = tensor.empty() : !output
  // PHASES-NEXT: line [[@LINE+1]] is phase 3
  %5 = linalg.fill ins(%zero : f32) outs(%4 : !output) -> !output
  // PHASES-NEXT: line [[@LINE+1]] is phase 4, compute
  %6 = linalg.matmul ins(%3, %v : !scores, !values) outs(%5 : !output) -> !output
  return %6 : !output
}
