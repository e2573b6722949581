// kernels/gesummv.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>
!n = memref<N x f64>

func.func @kernel_gesummv(%alpha: f64, %beta: f64, %A: !n_n, %B: !n_n, %Ax: !n, %x: !n, %y: !n) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to N {
    affine.store %zero, %Ax[%i] : !n
    affine.store %zero, %y[%i] : !n
    affine.for %j = 0 to N {
      %Ax_i = affine.load %Ax[%i] : !n
      %A_ij = affine.load %A[%i, %j] : !n_n
      %x_j = affine.load %x[%j] : !n
      %product = arith.mulf %A_ij, %x_j : f64
      %sum = arith.addf %Ax_i, %product : f64
      affine.store %sum, %Ax[%i] : !n
      %y_i = affine.load %y[%i] : !n
      %B_ij = affine.load %B[%i, %j] : !n_n
      %x_j2 = affine.load %x[%j] : !n
      %product2 = arith.mulf %B_ij, %x_j2 : f64
      %sum2 = arith.addf %y_i, %product2 : f64
      affine.store %sum2, %y[%i] : !n
    }
    %Ax_i = affine.load %Ax[%i] : !n
    %product = arith.mulf %alpha, %Ax_i : f64
    %y_i = affine.load %y[%i] : !n
    %product2 = arith.mulf %beta, %y_i : f64
    %sum = arith.addf %product, %product2 : f64
    affine.store %sum, %y[%i] : !n
  }
  return
}
