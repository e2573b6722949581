// kernels/seidel-2d.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>

func.func @kernel_seidel_2d(%A: !n_n) {
  %nine = arith.constant 9.0 : f64
  affine.for %t = 0 to TSTEPS {
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      affine.for %j = 1 to affine_map<() -> (N - 1)>() {
        %A_at = affine.load %A[%i - 1, %j - 1] : !n_n
        %A_at2 = affine.load %A[%i - 1, %j] : !n_n
        %sum = arith.addf %A_at, %A_at2 : f64
        %A_at3 = affine.load %A[%i - 1, %j + 1] : !n_n
        %sum2 = arith.addf %sum, %A_at3 : f64
        %A_at4 = affine.load %A[%i, %j - 1] : !n_n
        %sum3 = arith.addf %sum2, %A_at4 : f64
        %A_ij = affine.load %A[%i, %j] : !n_n
        %sum4 = arith.addf %sum3, %A_ij : f64
        %A_at5 = affine.load %A[%i, %j + 1] : !n_n
        %sum5 = arith.addf %sum4, %A_at5 : f64
        %A_at6 = affine.load %A[%i + 1, %j - 1] : !n_n
        %sum6 = arith.addf %sum5, %A_at6 : f64
        %A_at7 = affine.load %A[%i + 1, %j] : !n_n
        %sum7 = arith.addf %sum6, %A_at7 : f64
        %A_at8 = affine.load %A[%i + 1, %j + 1] : !n_n
        %sum8 = arith.addf %sum7, %A_at8 : f64
        %quotient = arith.divf %sum8, %nine : f64
        affine.store %quotient, %A[%i, %j] : !n_n
      }
    }
  }
  return
}
