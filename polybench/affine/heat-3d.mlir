// kernels/heat-3d.c in the affine dialect. The sizes are the macros of that file.
!n_n_n = memref<N x N x N x f64>

func.func @kernel_heat_3d(%A: !n_n_n, %B: !n_n_n) {
  %eighth = arith.constant 0.125 : f64
  %two = arith.constant 2.0 : f64
  affine.for %t = 0 to TSTEPS {
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      affine.for %j = 1 to affine_map<() -> (N - 1)>() {
        affine.for %k = 1 to affine_map<() -> (N - 1)>() {
          %A_at = affine.load %A[%i + 1, %j, %k] : !n_n_n
          %A_ijk = affine.load %A[%i, %j, %k] : !n_n_n
          %product = arith.mulf %two, %A_ijk : f64
          %difference = arith.subf %A_at, %product : f64
          %A_at2 = affine.load %A[%i - 1, %j, %k] : !n_n_n
          %sum = arith.addf %difference, %A_at2 : f64
          %product2 = arith.mulf %eighth, %sum : f64
          %A_at3 = affine.load %A[%i, %j + 1, %k] : !n_n_n
          %difference2 = arith.subf %A_at3, %product : f64
          %A_at4 = affine.load %A[%i, %j - 1, %k] : !n_n_n
          %sum2 = arith.addf %difference2, %A_at4 : f64
          %product3 = arith.mulf %eighth, %sum2 : f64
          %sum3 = arith.addf %product2, %product3 : f64
          %A_at5 = affine.load %A[%i, %j, %k + 1] : !n_n_n
          %difference3 = arith.subf %A_at5, %product : f64
          %A_at6 = affine.load %A[%i, %j, %k - 1] : !n_n_n
          %sum4 = arith.addf %difference3, %A_at6 : f64
          %product4 = arith.mulf %eighth, %sum4 : f64
          %sum5 = arith.addf %sum3, %product4 : f64
          %sum6 = arith.addf %sum5, %A_ijk : f64
          affine.store %sum6, %B[%i, %j, %k] : !n_n_n
        }
      }
    }
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      affine.for %j = 1 to affine_map<() -> (N - 1)>() {
        affine.for %k = 1 to affine_map<() -> (N - 1)>() {
          %B_at = affine.load %B[%i + 1, %j, %k] : !n_n_n
          %B_ijk = affine.load %B[%i, %j, %k] : !n_n_n
          %product = arith.mulf %two, %B_ijk : f64
          %difference = arith.subf %B_at, %product : f64
          %B_at2 = affine.load %B[%i - 1, %j, %k] : !n_n_n
          %sum = arith.addf %difference, %B_at2 : f64
          %product2 = arith.mulf %eighth, %sum : f64
          %B_at3 = affine.load %B[%i, %j + 1, %k] : !n_n_n
          %difference2 = arith.subf %B_at3, %product : f64
          %B_at4 = affine.load %B[%i, %j - 1, %k] : !n_n_n
          %sum2 = arith.addf %difference2, %B_at4 : f64
          %product3 = arith.mulf %eighth, %sum2 : f64
          %sum3 = arith.addf %product2, %product3 : f64
          %B_at5 = affine.load %B[%i, %j, %k + 1] : !n_n_n
          %difference3 = arith.subf %B_at5, %product : f64
          %B_at6 = affine.load %B[%i, %j, %k - 1] : !n_n_n
          %sum4 = arith.addf %difference3, %B_at6 : f64
          %product4 = arith.mulf %eighth, %sum4 : f64
          %sum5 = arith.addf %sum3, %product4 : f64
          %sum6 = arith.addf %sum5, %B_ijk : f64
          affine.store %sum6, %A[%i, %j, %k] : !n_n_n
        }
      }
    }
  }
  return
}
