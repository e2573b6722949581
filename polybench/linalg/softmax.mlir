// ml/softmax.c in the linalg dialect. The sizes are the macros of that file.
!matrix = memref<ROWS x COLUMNS x f32>
!column = memref<ROWS x f32>

func.func @kernel_softmax(%X: !matrix, %Y: !matrix) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %top = memref.alloc() : !column
  %total = memref.alloc() : !column
  linalg.fill ins(%lowest : f32) outs(%top : !column)
  linalg.reduce { arith.maxnumf } ins(%X : !matrix) outs(%top : !column) dimensions = [1]
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
                       affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%X, %top : !matrix, !column) outs(%Y : !matrix) {
  ^bb0(%x: f32, %row_top: f32, %y: f32):
    %shifted = arith.subf %x, %row_top : f32
    %weight = math.exp %shifted : f32
    linalg.yield %weight : f32
  }
  linalg.fill ins(%zero : f32) outs(%total : !column)
  linalg.reduce { arith.addf } ins(%Y : !matrix) outs(%total : !column) dimensions = [1]
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%total : !column) outs(%Y : !matrix) {
  ^bb0(%row_total: f32, %weight: f32):
    %share = arith.divf %weight, %row_total : f32
    linalg.yield %share : f32
  }
  memref.dealloc %top : !column
  memref.dealloc %total : !column
  return
}
