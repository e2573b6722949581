// kernels/syrk.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>
!n_m = memref<N x M x f64>

func.func @kernel_syrk(%alpha: f64, %beta: f64, %C: !n_n, %A: !n_m) {
  affine.for %i = 0 to N {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %C_ij = affine.load %C[%i, %j] : !n_n
      %product = arith.mulf %C_ij, %beta : f64
      affine.store %product, %C[%i, %j] : !n_n
    }
    affine.for %k = 0 to M {
      affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %C_ij = affine.load %C[%i, %j] : !n_n
        %A_ik = affine.load %A[%i, %k] : !n_m
        %product = arith.mulf %alpha, %A_ik : f64
        %A_jk = affine.load %A[%j, %k] : !n_m
        %product2 = arith.mulf %product, %A_jk : f64
        %sum = arith.addf %C_ij, %product2 : f64
        affine.store %sum, %C[%i, %j] : !n_n
      }
    }
  }
  return
}
