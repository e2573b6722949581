// kernels/bicg.c in the affine dialect. The sizes are the macros of that file.
!n_m = memref<N x M x f64>
!m = memref<M x f64>
!n = memref<N x f64>

func.func @kernel_bicg(%A: !n_m, %s: !m, %q: !n, %p: !m, %r: !n) {
  %zero = arith.constant 0.0 : f64
  affine.for %j = 0 to M {
    affine.store %zero, %s[%j] : !m
  }
  affine.for %i = 0 to N {
    affine.store %zero, %q[%i] : !n
    affine.for %j = 0 to M {
      %s_j = affine.load %s[%j] : !m
      %r_i = affine.load %r[%i] : !n
      %A_ij = affine.load %A[%i, %j] : !n_m
      %product = arith.mulf %r_i, %A_ij : f64
      %sum = arith.addf %s_j, %product : f64
      affine.store %sum, %s[%j] : !m
      %q_i = affine.load %q[%i] : !n
      %A_ij2 = affine.load %A[%i, %j] : !n_m
      %p_j = affine.load %p[%j] : !m
      %product2 = arith.mulf %A_ij2, %p_j : f64
      %sum2 = arith.addf %q_i, %product2 : f64
      affine.store %sum2, %q[%i] : !n
    }
  }
  return
}
