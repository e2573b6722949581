// kernels/2mm.c in the affine dialect. The sizes are the macros of that file.
!ni_nj = memref<NI x NJ x f64>
!ni_nk = memref<NI x NK x f64>
!nk_nj = memref<NK x NJ x f64>
!nj_nl = memref<NJ x NL x f64>
!ni_nl = memref<NI x NL x f64>

func.func @kernel_2mm(%alpha: f64, %beta: f64, %AB: !ni_nj, %A: !ni_nk, %B: !nk_nj, %C: !nj_nl,
    %D: !ni_nl) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to NI {
    affine.for %j = 0 to NJ {
      affine.store %zero, %AB[%i, %j] : !ni_nj
      affine.for %k = 0 to NK {
        %AB_ij = affine.load %AB[%i, %j] : !ni_nj
        %A_ik = affine.load %A[%i, %k] : !ni_nk
        %product = arith.mulf %alpha, %A_ik : f64
        %B_kj = affine.load %B[%k, %j] : !nk_nj
        %product2 = arith.mulf %product, %B_kj : f64
        %sum = arith.addf %AB_ij, %product2 : f64
        affine.store %sum, %AB[%i, %j] : !ni_nj
      }
    }
  }
  affine.for %i = 0 to NI {
    affine.for %l = 0 to NL {
      %D_il = affine.load %D[%i, %l] : !ni_nl
      %product = arith.mulf %D_il, %beta : f64
      affine.store %product, %D[%i, %l] : !ni_nl
      affine.for %j = 0 to NJ {
        %D_il2 = affine.load %D[%i, %l] : !ni_nl
        %AB_ij = affine.load %AB[%i, %j] : !ni_nj
        %C_jl = affine.load %C[%j, %l] : !nj_nl
        %product2 = arith.mulf %AB_ij, %C_jl : f64
        %sum = arith.addf %D_il2, %product2 : f64
        affine.store %sum, %D[%i, %l] : !ni_nl
      }
    }
  }
  return
}
