// ml/attention.c in the linalg dialect. The sizes are the macros of that file.
!vectors = memref<HEADS x SEQ x DIM x f32>
!scores = memref<HEADS x SEQ x SEQ x f32>
!rows = memref<HEADS x SEQ x f32>

func.func @kernel_attention(%scale: f32, %Q: !vectors, %K: !vectors, %V: !vectors, %S: !scores,
    %O: !vectors) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %top = memref.alloc() : !rows
  %total = memref.alloc() : !rows

  linalg.fill ins(%zero : f32) outs(%S : !scores)
  linalg.batch_matmul indexing_maps = [affine_map<(h, i, j, d) -> (h, i, d)>,
                                       affine_map<(h, i, j, d) -> (h, j, d)>,
                                       affine_map<(h, i, j, d) -> (h, i, j)>]
      ins(%Q, %K : !vectors, !vectors) outs(%S : !scores)

  linalg.fill ins(%lowest : f32) outs(%top : !rows)
  linalg.reduce { arith.maxnumf } ins(%S : !scores) outs(%top : !rows) dimensions = [2]
  linalg.generic {
      indexing_maps = [affine_map<(h, i, j) -> (h, i)>, affine_map<(h, i, j) -> (h, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%top : !rows) outs(%S : !scores) {
  ^bb0(%row_top: f32, %score: f32):
    %shifted = arith.subf %score, %row_top : f32
    %scaled = arith.mulf %shifted, %scale : f32
    %weight = math.exp %scaled : f32
    linalg.yield %weight : f32
  }
  linalg.fill ins(%zero : f32) outs(%total : !rows)
  linalg.reduce { arith.addf } ins(%S : !scores) outs(%total : !rows) dimensions = [2]
  linalg.generic {
      indexing_maps = [affine_map<(h, i, j) -> (h, i)>, affine_map<(h, i, j) -> (h, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%total : !rows) outs(%S : !scores) {
  ^bb0(%row_total: f32, %weight: f32):
    %share = arith.divf %weight, %row_total : f32
    linalg.yield %share : f32
  }

  linalg.fill ins(%zero : f32) outs(%O : !vectors)
  linalg.batch_matmul ins(%S, %V : !scores, !vectors) outs(%O : !vectors)

  memref.dealloc %top : !rows
  memref.dealloc %total : !rows
  return
}
