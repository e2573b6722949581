// kernels/ludcmp.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>
!n = memref<N x f64>

func.func @kernel_ludcmp(%A: !n_n, %b: !n, %x: !n, %y: !n) {
  %rest = memref.alloca() : memref<f64>
  affine.for %i = 0 to N {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %A_ij = affine.load %A[%i, %j] : !n_n
      affine.store %A_ij, %rest[] : memref<f64>
      affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
        %rest_now = affine.load %rest[] : memref<f64>
        %A_ik = affine.load %A[%i, %k] : !n_n
        %A_kj = affine.load %A[%k, %j] : !n_n
        %product = arith.mulf %A_ik, %A_kj : f64
        %difference = arith.subf %rest_now, %product : f64
        affine.store %difference, %rest[] : memref<f64>
      }
      %rest_now = affine.load %rest[] : memref<f64>
      %A_jj = affine.load %A[%j, %j] : !n_n
      %quotient = arith.divf %rest_now, %A_jj : f64
      affine.store %quotient, %A[%i, %j] : !n_n
    }
    affine.for %j = affine_map<(i) -> (i)>(%i) to N {
      %A_ij = affine.load %A[%i, %j] : !n_n
      affine.store %A_ij, %rest[] : memref<f64>
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %rest_now = affine.load %rest[] : memref<f64>
        %A_ik = affine.load %A[%i, %k] : !n_n
        %A_kj = affine.load %A[%k, %j] : !n_n
        %product = arith.mulf %A_ik, %A_kj : f64
        %difference = arith.subf %rest_now, %product : f64
        affine.store %difference, %rest[] : memref<f64>
      }
      %rest_now = affine.load %rest[] : memref<f64>
      affine.store %rest_now, %A[%i, %j] : !n_n
    }
  }
  affine.for %i = 0 to N {
    %b_i = affine.load %b[%i] : !n
    affine.store %b_i, %rest[] : memref<f64>
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %rest_now = affine.load %rest[] : memref<f64>
      %A_ij = affine.load %A[%i, %j] : !n_n
      %y_j = affine.load %y[%j] : !n
      %product = arith.mulf %A_ij, %y_j : f64
      %difference = arith.subf %rest_now, %product : f64
      affine.store %difference, %rest[] : memref<f64>
    }
    %rest_now = affine.load %rest[] : memref<f64>
    affine.store %rest_now, %y[%i] : !n
  }
  affine.for %i_back = 0 to N {
    %y_i = affine.load %y[N - %i_back - 1] : !n
    affine.store %y_i, %rest[] : memref<f64>
    affine.for %j = affine_map<(i_back) -> (N - i_back)>(%i_back) to N {
      %rest_now = affine.load %rest[] : memref<f64>
      %A_ij = affine.load %A[N - %i_back - 1, %j] : !n_n
      %x_j = affine.load %x[%j] : !n
      %product = arith.mulf %A_ij, %x_j : f64
      %difference = arith.subf %rest_now, %product : f64
      affine.store %difference, %rest[] : memref<f64>
    }
    %rest_now = affine.load %rest[] : memref<f64>
    %A_ii = affine.load %A[N - %i_back - 1, N - %i_back - 1] : !n_n
    %quotient = arith.divf %rest_now, %A_ii : f64
    affine.store %quotient, %x[N - %i_back - 1] : !n
  }
  return
}
