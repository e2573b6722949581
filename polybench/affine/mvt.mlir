// kernels/mvt.c in the affine dialect. The sizes are the macros of that file.
!n = memref<N x f64>
!n_n = memref<N x N x f64>

func.func @kernel_mvt(%x: !n, %y: !n, %u: !n, %v: !n, %A: !n_n) {
  affine.for %i = 0 to N {
    affine.for %j = 0 to N {
      %x_i = affine.load %x[%i] : !n
      %A_ij = affine.load %A[%i, %j] : !n_n
      %u_j = affine.load %u[%j] : !n
      %product = arith.mulf %A_ij, %u_j : f64
      %sum = arith.addf %x_i, %product : f64
      affine.store %sum, %x[%i] : !n
    }
  }
  affine.for %i = 0 to N {
    affine.for %j = 0 to N {
      %y_i = affine.load %y[%i] : !n
      %A_ji = affine.load %A[%j, %i] : !n_n
      %v_j = affine.load %v[%j] : !n
      %product = arith.mulf %A_ji, %v_j : f64
      %sum = arith.addf %y_i, %product : f64
      affine.store %sum, %y[%i] : !n
    }
  }
  return
}
