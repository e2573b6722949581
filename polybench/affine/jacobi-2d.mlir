// kernels/jacobi-2d.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>

func.func @kernel_jacobi_2d(%A: !n_n, %B: !n_n) {
  %fifth = arith.constant 0.2 : f64
  affine.for %t = 0 to TSTEPS {
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      affine.for %j = 1 to affine_map<() -> (N - 1)>() {
        %A_ij = affine.load %A[%i, %j] : !n_n
        %A_at = affine.load %A[%i, %j - 1] : !n_n
        %sum = arith.addf %A_ij, %A_at : f64
        %A_at2 = affine.load %A[%i, %j + 1] : !n_n
        %sum2 = arith.addf %sum, %A_at2 : f64
        %A_at3 = affine.load %A[%i + 1, %j] : !n_n
        %sum3 = arith.addf %sum2, %A_at3 : f64
        %A_at4 = affine.load %A[%i - 1, %j] : !n_n
        %sum4 = arith.addf %sum3, %A_at4 : f64
        %product = arith.mulf %fifth, %sum4 : f64
        affine.store %product, %B[%i, %j] : !n_n
      }
    }
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      affine.for %j = 1 to affine_map<() -> (N - 1)>() {
        %B_ij = affine.load %B[%i, %j] : !n_n
        %B_at = affine.load %B[%i, %j - 1] : !n_n
        %sum = arith.addf %B_ij, %B_at : f64
        %B_at2 = affine.load %B[%i, %j + 1] : !n_n
        %sum2 = arith.addf %sum, %B_at2 : f64
        %B_at3 = affine.load %B[%i + 1, %j] : !n_n
        %sum3 = arith.addf %sum2, %B_at3 : f64
        %B_at4 = affine.load %B[%i - 1, %j] : !n_n
        %sum4 = arith.addf %sum3, %B_at4 : f64
        %product = arith.mulf %fifth, %sum4 : f64
        affine.store %product, %A[%i, %j] : !n_n
      }
    }
  }
  return
}
