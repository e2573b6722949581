// ml/depthwise-conv.c in the linalg dialect. The sizes are the macros of that file.
!input = memref<BATCH x CHANNELS x PADDED x PADDED x f32>
!weights = memref<CHANNELS x WINDOW x WINDOW x f32>
!output = memref<BATCH x CHANNELS x SIDE x SIDE x f32>

func.func @kernel_depthwise_conv(%X: !input, %W: !weights, %Y: !output) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%Y : !output)
  linalg.depthwise_conv_2d_nchw_chw ins(%X, %W : !input, !weights) outs(%Y : !output)
  return
}
