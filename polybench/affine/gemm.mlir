// kernels/gemm.c in the affine dialect. The sizes are the macros of that file.
!ni_nj = memref<NI x NJ x f64>
!ni_nk = memref<NI x NK x f64>
!nk_nj = memref<NK x NJ x f64>

func.func @kernel_gemm(%alpha: f64, %beta: f64, %C: !ni_nj, %A: !ni_nk, %B: !nk_nj) {
  affine.for %i = 0 to NI {
    affine.for %j = 0 to NJ {
      %C_ij = affine.load %C[%i, %j] : !ni_nj
      %product = arith.mulf %C_ij, %beta : f64
      affine.store %product, %C[%i, %j] : !ni_nj
    }
    affine.for %k = 0 to NK {
      affine.for %j = 0 to NJ {
        %C_ij = affine.load %C[%i, %j] : !ni_nj
        %A_ik = affine.load %A[%i, %k] : !ni_nk
        %product = arith.mulf %alpha, %A_ik : f64
        %B_kj = affine.load %B[%k, %j] : !nk_nj
        %product2 = arith.mulf %product, %B_kj : f64
        %sum = arith.addf %C_ij, %product2 : f64
        affine.store %sum, %C[%i, %j] : !ni_nj
      }
    }
  }
  return
}
