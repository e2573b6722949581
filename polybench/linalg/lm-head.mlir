// ml/lm-head.c in the linalg dialect. The sizes are the macros of that file.
!input = memref<TOKENS x HIDDEN x f32>
!table = memref<VOCABULARY x HIDDEN x f32>
!output = memref<TOKENS x VOCABULARY x f32>

func.func @kernel_lm_head(%X: !input, %E: !table, %logits: !output) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%logits : !output)
  linalg.matmul indexing_maps = [affine_map<(t, v, d) -> (t, d)>, affine_map<(t, v, d) -> (v, d)>,
                                 affine_map<(t, v, d) -> (t, v)>]
      ins(%X, %E : !input, !table) outs(%logits : !output)
  return
}
