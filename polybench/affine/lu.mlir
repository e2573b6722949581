// kernels/lu.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>

func.func @kernel_lu(%A: !n_n) {
  affine.for %i = 0 to N {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
        %A_ij = affine.load %A[%i, %j] : !n_n
        %A_ik = affine.load %A[%i, %k] : !n_n
        %A_kj = affine.load %A[%k, %j] : !n_n
        %product = arith.mulf %A_ik, %A_kj : f64
        %difference = arith.subf %A_ij, %product : f64
        affine.store %difference, %A[%i, %j] : !n_n
      }
      %A_ij = affine.load %A[%i, %j] : !n_n
      %A_jj = affine.load %A[%j, %j] : !n_n
      %quotient = arith.divf %A_ij, %A_jj : f64
      affine.store %quotient, %A[%i, %j] : !n_n
    }
    affine.for %j = affine_map<(i) -> (i)>(%i) to N {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %A_ij = affine.load %A[%i, %j] : !n_n
        %A_ik = affine.load %A[%i, %k] : !n_n
        %A_kj = affine.load %A[%k, %j] : !n_n
        %product = arith.mulf %A_ik, %A_kj : f64
        %difference = arith.subf %A_ij, %product : f64
        affine.store %difference, %A[%i, %j] : !n_n
      }
    }
  }
  return
}
