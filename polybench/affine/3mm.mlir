// kernels/3mm.c in the affine dialect. The sizes are the macros of that file.
!ni_nj = memref<NI x NJ x f64>
!ni_nk = memref<NI x NK x f64>
!nk_nj = memref<NK x NJ x f64>
!nj_nl = memref<NJ x NL x f64>
!nj_nm = memref<NJ x NM x f64>
!nm_nl = memref<NM x NL x f64>
!ni_nl = memref<NI x NL x f64>

func.func @kernel_3mm(%AB: !ni_nj, %A: !ni_nk, %B: !nk_nj, %CD: !nj_nl, %C: !nj_nm, %D: !nm_nl,
    %G: !ni_nl) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to NI {
    affine.for %j = 0 to NJ {
      affine.store %zero, %AB[%i, %j] : !ni_nj
      affine.for %k = 0 to NK {
        %AB_ij = affine.load %AB[%i, %j] : !ni_nj
        %A_ik = affine.load %A[%i, %k] : !ni_nk
        %B_kj = affine.load %B[%k, %j] : !nk_nj
        %product = arith.mulf %A_ik, %B_kj : f64
        %sum = arith.addf %AB_ij, %product : f64
        affine.store %sum, %AB[%i, %j] : !ni_nj
      }
    }
  }
  affine.for %j = 0 to NJ {
    affine.for %l = 0 to NL {
      affine.store %zero, %CD[%j, %l] : !nj_nl
      affine.for %m = 0 to NM {
        %CD_jl = affine.load %CD[%j, %l] : !nj_nl
        %C_jm = affine.load %C[%j, %m] : !nj_nm
        %D_ml = affine.load %D[%m, %l] : !nm_nl
        %product = arith.mulf %C_jm, %D_ml : f64
        %sum = arith.addf %CD_jl, %product : f64
        affine.store %sum, %CD[%j, %l] : !nj_nl
      }
    }
  }
  affine.for %i = 0 to NI {
    affine.for %l = 0 to NL {
      affine.store %zero, %G[%i, %l] : !ni_nl
      affine.for %j = 0 to NJ {
        %G_il = affine.load %G[%i, %l] : !ni_nl
        %AB_ij = affine.load %AB[%i, %j] : !ni_nj
        %CD_jl = affine.load %CD[%j, %l] : !nj_nl
        %product = arith.mulf %AB_ij, %CD_jl : f64
        %sum = arith.addf %G_il, %product : f64
        affine.store %sum, %G[%i, %l] : !ni_nl
      }
    }
  }
  return
}
