// kernels/covariance.c in the affine dialect. The sizes are the macros of that file.
!n_m = memref<N x M x f64>
!m_m = memref<M x M x f64>
!m = memref<M x f64>

func.func @kernel_covariance(%X: !n_m, %C: !m_m, %mean: !m) {
  %n = arith.constant N : i32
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
  affine.for %i = 0 to N {
    affine.for %j = 0 to M {
      %X_ij = affine.load %X[%i, %j] : !n_m
      %mean_j = affine.load %mean[%j] : !m
      %difference = arith.subf %X_ij, %mean_j : f64
      affine.store %difference, %X[%i, %j] : !n_m
    }
  }
  affine.for %i = 0 to M {
    affine.for %j = affine_map<(i) -> (i)>(%i) to M {
      affine.store %zero, %C[%i, %j] : !m_m
      affine.for %k = 0 to N {
        %C_ij = affine.load %C[%i, %j] : !m_m
        %X_ki = affine.load %X[%k, %i] : !n_m
        %X_kj = affine.load %X[%k, %j] : !n_m
        %product = arith.mulf %X_ki, %X_kj : f64
        %sum = arith.addf %C_ij, %product : f64
        affine.store %sum, %C[%i, %j] : !m_m
      }
      %C_ij = affine.load %C[%i, %j] : !m_m
      %difference = arith.subf %count, %one : f64
      %quotient = arith.divf %C_ij, %difference : f64
      affine.store %quotient, %C[%i, %j] : !m_m
      %C_ij2 = affine.load %C[%i, %j] : !m_m
      affine.store %C_ij2, %C[%j, %i] : !m_m
    }
  }
  return
}
