// kernels/jacobi-1d.c in the affine dialect. The sizes are the macros of that file.
!n = memref<N x f64>

func.func @kernel_jacobi_1d(%A: !n, %B: !n) {
  %one = arith.constant 1.0 : f64
  %three = arith.constant 3.0 : f64
  affine.for %t = 0 to TSTEPS {
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      %quotient = arith.divf %one, %three : f64
      %A_at = affine.load %A[%i - 1] : !n
      %A_i = affine.load %A[%i] : !n
      %sum = arith.addf %A_at, %A_i : f64
      %A_at2 = affine.load %A[%i + 1] : !n
      %sum2 = arith.addf %sum, %A_at2 : f64
      %product = arith.mulf %quotient, %sum2 : f64
      affine.store %product, %B[%i] : !n
    }
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      %quotient = arith.divf %one, %three : f64
      %B_at = affine.load %B[%i - 1] : !n
      %B_i = affine.load %B[%i] : !n
      %sum = arith.addf %B_at, %B_i : f64
      %B_at2 = affine.load %B[%i + 1] : !n
      %sum2 = arith.addf %sum, %B_at2 : f64
      %product = arith.mulf %quotient, %sum2 : f64
      affine.store %product, %A[%i] : !n
    }
  }
  return
}
