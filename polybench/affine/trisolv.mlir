// kernels/trisolv.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>
!n = memref<N x f64>

func.func @kernel_trisolv(%L: !n_n, %x: !n, %b: !n) {
  affine.for %i = 0 to N {
    %b_i = affine.load %b[%i] : !n
    affine.store %b_i, %x[%i] : !n
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %x_i = affine.load %x[%i] : !n
      %L_ij = affine.load %L[%i, %j] : !n_n
      %x_j = affine.load %x[%j] : !n
      %product = arith.mulf %L_ij, %x_j : f64
      %difference = arith.subf %x_i, %product : f64
      affine.store %difference, %x[%i] : !n
    }
    %x_i = affine.load %x[%i] : !n
    %L_ii = affine.load %L[%i, %i] : !n_n
    %quotient = arith.divf %x_i, %L_ii : f64
    affine.store %quotient, %x[%i] : !n
  }
  return
}
