// kernels/trmm.c in the affine dialect. The sizes are the macros of that file.
!m_m = memref<M x M x f64>
!m_n = memref<M x N x f64>

func.func @kernel_trmm(%alpha: f64, %L: !m_m, %B: !m_n) {
  affine.for %i = 0 to M {
    affine.for %j = 0 to N {
      affine.for %k = affine_map<(i) -> (i + 1)>(%i) to M {
        %B_ij = affine.load %B[%i, %j] : !m_n
        %L_ki = affine.load %L[%k, %i] : !m_m
        %B_kj = affine.load %B[%k, %j] : !m_n
        %product = arith.mulf %L_ki, %B_kj : f64
        %sum = arith.addf %B_ij, %product : f64
        affine.store %sum, %B[%i, %j] : !m_n
      }
      %B_ij = affine.load %B[%i, %j] : !m_n
      %product = arith.mulf %B_ij, %alpha : f64
      affine.store %product, %B[%i, %j] : !m_n
    }
  }
  return
}
