// kernels/correlation.c in the affine dialect. The sizes are the macros of that file.
!n_m = memref<N x M x f64>
!m_m = memref<M x M x f64>
!m = memref<M x f64>

func.func @kernel_correlation(%X: !n_m, %R: !m_m, %mean: !m, %spread: !m) {
  %n = arith.constant N : i32
  %tenth = arith.constant 0.1 : f64
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %count = arith.sitofp %n : i32 to f64
  affine.for %j = 0 to M {
    affine.store %zero, %mean[%j] : !m
    affine.for %i = 0 to N {
      %mean_j = affine.load %mean[%j] : !m
      %X_ij = affine.load %X[%i, %j] : !n_m
      %sum = arith.addf %mean_j, %X_ij : f64
      affine.store %sum, %mean[%j] : !m
    }
    %mean_j = affine.load %mean[%j] : !m
    %quotient = arith.divf %mean_j, %count : f64
    affine.store %quotient, %mean[%j] : !m
  }
  affine.for %j = 0 to M {
    affine.store %zero, %spread[%j] : !m
    affine.for %i = 0 to N {
      %spread_j = affine.load %spread[%j] : !m
      %X_ij = affine.load %X[%i, %j] : !n_m
      %mean_j = affine.load %mean[%j] : !m
      %difference = arith.subf %X_ij, %mean_j : f64
      %product = arith.mulf %difference, %difference : f64
      %sum = arith.addf %spread_j, %product : f64
      affine.store %sum, %spread[%j] : !m
    }
    %spread_j = affine.load %spread[%j] : !m
    %quotient = arith.divf %spread_j, %count : f64
    affine.store %quotient, %spread[%j] : !m
    %spread_j2 = affine.load %spread[%j] : !m
    %root = math.sqrt %spread_j2 : f64
    affine.store %root, %spread[%j] : !m
    %spread_j3 = affine.load %spread[%j] : !m
    %less = arith.cmpf ole, %spread_j3, %tenth : f64
    %choice = arith.select %less, %one, %spread_j3 : f64
    affine.store %choice, %spread[%j] : !m
  }
  affine.for %i = 0 to N {
    affine.for %j = 0 to M {
      %X_ij = affine.load %X[%i, %j] : !n_m
      %mean_j = affine.load %mean[%j] : !m
      %difference = arith.subf %X_ij, %mean_j : f64
      affine.store %difference, %X[%i, %j] : !n_m
      %X_ij2 = affine.load %X[%i, %j] : !n_m
      %root = math.sqrt %count : f64
      %spread_j = affine.load %spread[%j] : !m
      %product = arith.mulf %root, %spread_j : f64
      %quotient = arith.divf %X_ij2, %product : f64
      affine.store %quotient, %X[%i, %j] : !n_m
    }
  }
  affine.for %i = 0 to affine_map<() -> (M - 1)>() {
    affine.store %one, %R[%i, %i] : !m_m
    affine.for %j = affine_map<(i) -> (i + 1)>(%i) to M {
      affine.store %zero, %R[%i, %j] : !m_m
      affine.for %k = 0 to N {
        %R_ij = affine.load %R[%i, %j] : !m_m
        %X_ki = affine.load %X[%k, %i] : !n_m
        %X_kj = affine.load %X[%k, %j] : !n_m
        %product = arith.mulf %X_ki, %X_kj : f64
        %sum = arith.addf %R_ij, %product : f64
        affine.store %sum, %R[%i, %j] : !m_m
      }
      %R_ij = affine.load %R[%i, %j] : !m_m
      affine.store %R_ij, %R[%j, %i] : !m_m
    }
  }
  affine.store %one, %R[M - 1, M - 1] : !m_m
  return
}
