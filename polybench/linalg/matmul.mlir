// ml/matmul.c in the linalg dialect. The sizes are the macros of that file.
!input = memref<TOKENS x INPUTS x f32>
!weights = memref<INPUTS x OUTPUTS x f32>
!output = memref<TOKENS x OUTPUTS x f32>

func.func @kernel_matmul(%X: !input, %W: !weights, %Y: !output) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%Y : !output)
  linalg.matmul ins(%X, %W : !input, !weights) outs(%Y : !output)
  return
}
