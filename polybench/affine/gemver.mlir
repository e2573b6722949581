// kernels/gemver.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>
!n = memref<N x f64>

func.func @kernel_gemver(%alpha: f64, %beta: f64, %A: !n_n, %u1: !n, %v1: !n, %u2: !n, %v2: !n,
    %w: !n, %x: !n, %y: !n, %z: !n) {
  affine.for %i = 0 to N {
    affine.for %j = 0 to N {
      %A_ij = affine.load %A[%i, %j] : !n_n
      %u1_i = affine.load %u1[%i] : !n
      %v1_j = affine.load %v1[%j] : !n
      %product = arith.mulf %u1_i, %v1_j : f64
      %sum = arith.addf %A_ij, %product : f64
      %u2_i = affine.load %u2[%i] : !n
      %v2_j = affine.load %v2[%j] : !n
      %product2 = arith.mulf %u2_i, %v2_j : f64
      %sum2 = arith.addf %sum, %product2 : f64
      affine.store %sum2, %A[%i, %j] : !n_n
    }
  }
  affine.for %i = 0 to N {
    affine.for %j = 0 to N {
      %x_i = affine.load %x[%i] : !n
      %A_ji = affine.load %A[%j, %i] : !n_n
      %product = arith.mulf %beta, %A_ji : f64
      %y_j = affine.load %y[%j] : !n
      %product2 = arith.mulf %product, %y_j : f64
      %sum = arith.addf %x_i, %product2 : f64
      affine.store %sum, %x[%i] : !n
    }
  }
  affine.for %i = 0 to N {
    %x_i = affine.load %x[%i] : !n
    %z_i = affine.load %z[%i] : !n
    %sum = arith.addf %x_i, %z_i : f64
    affine.store %sum, %x[%i] : !n
  }
  affine.for %i = 0 to N {
    affine.for %j = 0 to N {
      %w_i = affine.load %w[%i] : !n
      %A_ij = affine.load %A[%i, %j] : !n_n
      %product = arith.mulf %alpha, %A_ij : f64
      %x_j = affine.load %x[%j] : !n
      %product2 = arith.mulf %product, %x_j : f64
      %sum = arith.addf %w_i, %product2 : f64
      affine.store %sum, %w[%i] : !n
    }
  }
  return
}
