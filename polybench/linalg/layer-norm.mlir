// ml/layer-norm.c in the linalg dialect. The sizes are the macros of that file.
!matrix = memref<TOKENS x HIDDEN x f32>
!column = memref<TOKENS x f32>
!row = memref<HIDDEN x f32>

func.func @kernel_layer_norm(%epsilon: f32, %X: !matrix, %gain: !row, %bias: !row, %Y: !matrix) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %hidden = arith.constant HIDDEN : i32
  %count = arith.sitofp %hidden : i32 to f32
  %means = memref.alloc() : !column
  %scales = memref.alloc() : !column

  linalg.fill ins(%zero : f32) outs(%means : !column)
  linalg.reduce { arith.addf } ins(%X : !matrix) outs(%means : !column) dimensions = [1]
  linalg.generic {indexing_maps = [affine_map<(t) -> (t)>], iterator_types = ["parallel"]}
      outs(%means : !column) {
  ^bb0(%sum: f32):
    %mean = arith.divf %sum, %count : f32
    linalg.yield %mean : f32
  }

  linalg.fill ins(%zero : f32) outs(%scales : !column)
  linalg.generic {
      indexing_maps = [affine_map<(t, d) -> (t, d)>, affine_map<(t, d) -> (t)>,
                       affine_map<(t, d) -> (t)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%X, %means : !matrix, !column) outs(%scales : !column) {
  ^bb0(%x: f32, %mean: f32, %squares: f32):
    %centered = arith.subf %x, %mean : f32
    %square = arith.mulf %centered, %centered : f32
    %sum = arith.addf %squares, %square : f32
    linalg.yield %sum : f32
  }
  linalg.generic {indexing_maps = [affine_map<(t) -> (t)>], iterator_types = ["parallel"]}
      outs(%scales : !column) {
  ^bb0(%squares: f32):
    %variance = arith.divf %squares, %count : f32
    %padded = arith.addf %variance, %epsilon : f32
    %deviation = math.sqrt %padded : f32
    %scale = arith.divf %one, %deviation : f32
    linalg.yield %scale : f32
  }

  linalg.generic {
      indexing_maps = [affine_map<(t, d) -> (t, d)>, affine_map<(t, d) -> (t)>,
                       affine_map<(t, d) -> (t)>, affine_map<(t, d) -> (d)>,
                       affine_map<(t, d) -> (d)>, affine_map<(t, d) -> (t, d)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%X, %means, %scales, %gain, %bias : !matrix, !column, !column, !row, !row)
      outs(%Y : !matrix) {
  ^bb0(%x: f32, %mean: f32, %scale: f32, %g: f32, %b: f32, %y: f32):
    %centered = arith.subf %x, %mean : f32
    %normal = arith.mulf %centered, %scale : f32
    %amplified = arith.mulf %normal, %g : f32
    %result = arith.addf %amplified, %b : f32
    linalg.yield %result : f32
  }

  memref.dealloc %means : !column
  memref.dealloc %scales : !column
  return
}
