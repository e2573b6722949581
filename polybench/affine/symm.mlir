// kernels/symm.c in the affine dialect. The sizes are the macros of that file.
!m_n = memref<M x N x f64>
!m_m = memref<M x M x f64>

func.func @kernel_symm(%alpha: f64, %beta: f64, %C: !m_n, %A: !m_m, %B: !m_n) {
  %zero = arith.constant 0.0 : f64
  %below = memref.alloca() : memref<f64>
  affine.for %i = 0 to M {
    affine.for %j = 0 to N {
      affine.store %zero, %below[] : memref<f64>
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %C_kj = affine.load %C[%k, %j] : !m_n
        %B_ij = affine.load %B[%i, %j] : !m_n
        %product = arith.mulf %alpha, %B_ij : f64
        %A_ik = affine.load %A[%i, %k] : !m_m
        %product2 = arith.mulf %product, %A_ik : f64
        %sum = arith.addf %C_kj, %product2 : f64
        affine.store %sum, %C[%k, %j] : !m_n
        %below_now = affine.load %below[] : memref<f64>
        %B_kj = affine.load %B[%k, %j] : !m_n
        %A_ik2 = affine.load %A[%i, %k] : !m_m
        %product3 = arith.mulf %B_kj, %A_ik2 : f64
        %sum2 = arith.addf %below_now, %product3 : f64
        affine.store %sum2, %below[] : memref<f64>
      }
      %C_ij = affine.load %C[%i, %j] : !m_n
      %product = arith.mulf %beta, %C_ij : f64
      %B_ij = affine.load %B[%i, %j] : !m_n
      %product2 = arith.mulf %alpha, %B_ij : f64
      %A_ii = affine.load %A[%i, %i] : !m_m
      %product3 = arith.mulf %product2, %A_ii : f64
      %sum = arith.addf %product, %product3 : f64
      %below_now = affine.load %below[] : memref<f64>
      %product4 = arith.mulf %alpha, %below_now : f64
      %sum2 = arith.addf %sum, %product4 : f64
      affine.store %sum2, %C[%i, %j] : !m_n
    }
  }
  return
}
