// ml/conv2d.c in the linalg dialect. The sizes are the macros of that file.
!input = memref<BATCH x CHANNELS x PADDED x PADDED x f32>
!weights = memref<FILTERS x CHANNELS x WINDOW x WINDOW x f32>
!output = memref<BATCH x FILTERS x SIDE x SIDE x f32>

func.func @kernel_conv2d(%X: !input, %W: !weights, %Y: !output) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%Y : !output)
  linalg.conv_2d_nchw_fchw {strides = dense<STRIDE> : tensor<2xi64>}
      ins(%X, %W : !input, !weights) outs(%Y : !output)
  return
}
