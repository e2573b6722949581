// kernels/atax.c in the affine dialect. The sizes are the macros of that file.
!m_n = memref<M x N x f64>
!n = memref<N x f64>
!m = memref<M x f64>

func.func @kernel_atax(%A: !m_n, %x: !n, %y: !n, %Ax: !m) {
  %zero = arith.constant 0.0 : f64
  affine.for %j = 0 to N {
    affine.store %zero, %y[%j] : !n
  }
  affine.for %i = 0 to M {
    affine.store %zero, %Ax[%i] : !m
    affine.for %j = 0 to N {
      %Ax_i = affine.load %Ax[%i] : !m
      %A_ij = affine.load %A[%i, %j] : !m_n
      %x_j = affine.load %x[%j] : !n
      %product = arith.mulf %A_ij, %x_j : f64
      %sum = arith.addf %Ax_i, %product : f64
      affine.store %sum, %Ax[%i] : !m
    }
    affine.for %j = 0 to N {
      %y_j = affine.load %y[%j] : !n
      %A_ij = affine.load %A[%i, %j] : !m_n
      %Ax_i = affine.load %Ax[%i] : !m
      %product = arith.mulf %A_ij, %Ax_i : f64
      %sum = arith.addf %y_j, %product : f64
      affine.store %sum, %y[%j] : !n
    }
  }
  return
}
