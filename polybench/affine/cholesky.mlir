// kernels/cholesky.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>

func.func @kernel_cholesky(%A: !n_n) {
  affine.for %i = 0 to N {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
        %A_ij = affine.load %A[%i, %j] : !n_n
        %A_ik = affine.load %A[%i, %k] : !n_n
        %A_jk = affine.load %A[%j, %k] : !n_n
        %product = arith.mulf %A_ik, %A_jk : f64
        %difference = arith.subf %A_ij, %product : f64
        affine.store %difference, %A[%i, %j] : !n_n
      }
      %A_ij = affine.load %A[%i, %j] : !n_n
      %A_jj = affine.load %A[%j, %j] : !n_n
      %quotient = arith.divf %A_ij, %A_jj : f64
      affine.store %quotient, %A[%i, %j] : !n_n
    }
    affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
      %A_ii = affine.load %A[%i, %i] : !n_n
      %A_ik = affine.load %A[%i, %k] : !n_n
      %product = arith.mulf %A_ik, %A_ik : f64
      %difference = arith.subf %A_ii, %product : f64
      affine.store %difference, %A[%i, %i] : !n_n
    }
    %A_ii = affine.load %A[%i, %i] : !n_n
    %root = math.sqrt %A_ii : f64
    affine.store %root, %A[%i, %i] : !n_n
  }
  return
}
