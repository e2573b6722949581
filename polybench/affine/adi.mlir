// kernels/adi.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x f64>

func.func @kernel_adi(%u: !n_n, %v: !n_n, %p: !n_n, %q: !n_n) {
  %n = arith.constant N : i32
  %tsteps = arith.constant TSTEPS : i32
  %two = arith.constant 2.0 : f64
  %one = arith.constant 1.0 : f64
  %zero = arith.constant 0.0 : f64
  %n_real = arith.sitofp %n : i32 to f64
  %product = arith.mulf %n_real, %n_real : f64
  %tsteps_real = arith.sitofp %tsteps : i32 to f64
  %rx = arith.divf %product, %tsteps_real : f64
  %ry = arith.divf %rx, %two : f64
  %product2 = arith.mulf %two, %rx : f64
  %dx = arith.addf %one, %product2 : f64
  %product3 = arith.mulf %two, %ry : f64
  %dy = arith.addf %one, %product3 : f64
  %ex = arith.subf %one, %product2 : f64
  %ey = arith.subf %one, %product3 : f64
  affine.for %t = 0 to TSTEPS {
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      affine.store %one, %v[0, %i] : !n_n
      affine.store %zero, %p[%i, 0] : !n_n
      %v_0i = affine.load %v[0, %i] : !n_n
      affine.store %v_0i, %q[%i, 0] : !n_n
      affine.for %j = 1 to affine_map<() -> (N - 1)>() {
        %p_at = affine.load %p[%i, %j - 1] : !n_n
        %product4 = arith.mulf %rx, %p_at : f64
        %difference = arith.subf %dx, %product4 : f64
        %quotient = arith.divf %rx, %difference : f64
        affine.store %quotient, %p[%i, %j] : !n_n
        %u_at = affine.load %u[%j, %i - 1] : !n_n
        %product5 = arith.mulf %ry, %u_at : f64
        %u_ji = affine.load %u[%j, %i] : !n_n
        %product6 = arith.mulf %ey, %u_ji : f64
        %sum = arith.addf %product5, %product6 : f64
        %u_at2 = affine.load %u[%j, %i + 1] : !n_n
        %product7 = arith.mulf %ry, %u_at2 : f64
        %sum2 = arith.addf %sum, %product7 : f64
        %q_at = affine.load %q[%i, %j - 1] : !n_n
        %product8 = arith.mulf %rx, %q_at : f64
        %sum3 = arith.addf %sum2, %product8 : f64
        %p_at2 = affine.load %p[%i, %j - 1] : !n_n
        %product9 = arith.mulf %rx, %p_at2 : f64
        %difference2 = arith.subf %dx, %product9 : f64
        %quotient2 = arith.divf %sum3, %difference2 : f64
        affine.store %quotient2, %q[%i, %j] : !n_n
      }
      affine.store %one, %v[N - 1, %i] : !n_n
      affine.for %j_back = 0 to affine_map<() -> (N - 2)>() {
        %p_ij = affine.load %p[%i, N - %j_back - 2] : !n_n
        %v_at = affine.load %v[N - %j_back - 1, %i] : !n_n
        %product4 = arith.mulf %p_ij, %v_at : f64
        %q_ij = affine.load %q[%i, N - %j_back - 2] : !n_n
        %sum = arith.addf %product4, %q_ij : f64
        affine.store %sum, %v[N - %j_back - 2, %i] : !n_n
      }
    }
    affine.for %i = 1 to affine_map<() -> (N - 1)>() {
      affine.store %one, %u[%i, 0] : !n_n
      affine.store %zero, %p[%i, 0] : !n_n
      %u_i0 = affine.load %u[%i, 0] : !n_n
      affine.store %u_i0, %q[%i, 0] : !n_n
      affine.for %j = 1 to affine_map<() -> (N - 1)>() {
        %p_at = affine.load %p[%i, %j - 1] : !n_n
        %product4 = arith.mulf %ry, %p_at : f64
        %difference = arith.subf %dy, %product4 : f64
        %quotient = arith.divf %ry, %difference : f64
        affine.store %quotient, %p[%i, %j] : !n_n
        %v_at = affine.load %v[%i - 1, %j] : !n_n
        %product5 = arith.mulf %rx, %v_at : f64
        %v_ij = affine.load %v[%i, %j] : !n_n
        %product6 = arith.mulf %ex, %v_ij : f64
        %sum = arith.addf %product5, %product6 : f64
        %v_at2 = affine.load %v[%i + 1, %j] : !n_n
        %product7 = arith.mulf %rx, %v_at2 : f64
        %sum2 = arith.addf %sum, %product7 : f64
        %q_at = affine.load %q[%i, %j - 1] : !n_n
        %product8 = arith.mulf %ry, %q_at : f64
        %sum3 = arith.addf %sum2, %product8 : f64
        %p_at2 = affine.load %p[%i, %j - 1] : !n_n
        %product9 = arith.mulf %ry, %p_at2 : f64
        %difference2 = arith.subf %dy, %product9 : f64
        %quotient2 = arith.divf %sum3, %difference2 : f64
        affine.store %quotient2, %q[%i, %j] : !n_n
      }
      affine.store %one, %u[%i, N - 1] : !n_n
      affine.for %j_back = 0 to affine_map<() -> (N - 2)>() {
        %p_ij = affine.load %p[%i, N - %j_back - 2] : !n_n
        %u_at = affine.load %u[%i, N - %j_back - 1] : !n_n
        %product4 = arith.mulf %p_ij, %u_at : f64
        %q_ij = affine.load %q[%i, N - %j_back - 2] : !n_n
        %sum = arith.addf %product4, %q_ij : f64
        affine.store %sum, %u[%i, N - %j_back - 2] : !n_n
      }
    }
  }
  return
}
