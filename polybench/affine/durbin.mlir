// kernels/durbin.c in the affine dialect. The sizes are the macros of that file.
!n = memref<N x f64>

func.func @kernel_durbin(%r: !n, %y: !n, %next: !n) {
  %one = arith.constant 1.0 : f64
  %zero = arith.constant 0.0 : f64
  %error = memref.alloca() : memref<f64>
  %reflection = memref.alloca() : memref<f64>
  %dot = memref.alloca() : memref<f64>
  %r_0 = affine.load %r[0] : !n
  %negated = arith.negf %r_0 : f64
  affine.store %negated, %y[0] : !n
  affine.store %one, %error[] : memref<f64>
  %r_0_2 = affine.load %r[0] : !n
  %negated2 = arith.negf %r_0_2 : f64
  affine.store %negated2, %reflection[] : memref<f64>
  affine.for %k = 1 to N {
    %error_now = affine.load %error[] : memref<f64>
    %reflection_now = affine.load %reflection[] : memref<f64>
    %product = arith.mulf %reflection_now, %reflection_now : f64
    %difference = arith.subf %one, %product : f64
    %product2 = arith.mulf %error_now, %difference : f64
    affine.store %product2, %error[] : memref<f64>
    affine.store %zero, %dot[] : memref<f64>
    affine.for %i = 0 to affine_map<(k) -> (k)>(%k) {
      %dot_now = affine.load %dot[] : memref<f64>
      %r_at = affine.load %r[%k - %i - 1] : !n
      %y_i = affine.load %y[%i] : !n
      %product3 = arith.mulf %r_at, %y_i : f64
      %sum = arith.addf %dot_now, %product3 : f64
      affine.store %sum, %dot[] : memref<f64>
    }
    %r_k = affine.load %r[%k] : !n
    %dot_now = affine.load %dot[] : memref<f64>
    %sum = arith.addf %r_k, %dot_now : f64
    %negated3 = arith.negf %sum : f64
    %error_now2 = affine.load %error[] : memref<f64>
    %quotient = arith.divf %negated3, %error_now2 : f64
    affine.store %quotient, %reflection[] : memref<f64>
    affine.for %i = 0 to affine_map<(k) -> (k)>(%k) {
      %y_i = affine.load %y[%i] : !n
      %reflection_now2 = affine.load %reflection[] : memref<f64>
      %y_at = affine.load %y[%k - %i - 1] : !n
      %product3 = arith.mulf %reflection_now2, %y_at : f64
      %sum2 = arith.addf %y_i, %product3 : f64
      affine.store %sum2, %next[%i] : !n
    }
    affine.for %i = 0 to affine_map<(k) -> (k)>(%k) {
      %next_i = affine.load %next[%i] : !n
      affine.store %next_i, %y[%i] : !n
    }
    %reflection_now2 = affine.load %reflection[] : memref<f64>
    affine.store %reflection_now2, %y[%k] : !n
  }
  return
}
