// kernels/gramschmidt.c in the affine dialect. The sizes are the macros of that file.
!m_n = memref<M x N x f64>
!n_n = memref<N x N x f64>

func.func @kernel_gramschmidt(%A: !m_n, %R: !n_n, %Q: !m_n) {
  %zero = arith.constant 0.0 : f64
  %square = memref.alloca() : memref<f64>
  affine.for %k = 0 to N {
    affine.store %zero, %square[] : memref<f64>
    affine.for %i = 0 to M {
      %square_now = affine.load %square[] : memref<f64>
      %A_ik = affine.load %A[%i, %k] : !m_n
      %product = arith.mulf %A_ik, %A_ik : f64
      %sum = arith.addf %square_now, %product : f64
      affine.store %sum, %square[] : memref<f64>
    }
    %square_now = affine.load %square[] : memref<f64>
    %root = math.sqrt %square_now : f64
    affine.store %root, %R[%k, %k] : !n_n
    affine.for %i = 0 to M {
      %A_ik = affine.load %A[%i, %k] : !m_n
      %R_kk = affine.load %R[%k, %k] : !n_n
      %quotient = arith.divf %A_ik, %R_kk : f64
      affine.store %quotient, %Q[%i, %k] : !m_n
    }
    affine.for %j = affine_map<(k) -> (k + 1)>(%k) to N {
      affine.store %zero, %R[%k, %j] : !n_n
      affine.for %i = 0 to M {
        %R_kj = affine.load %R[%k, %j] : !n_n
        %Q_ik = affine.load %Q[%i, %k] : !m_n
        %A_ij = affine.load %A[%i, %j] : !m_n
        %product = arith.mulf %Q_ik, %A_ij : f64
        %sum = arith.addf %R_kj, %product : f64
        affine.store %sum, %R[%k, %j] : !n_n
      }
      affine.for %i = 0 to M {
        %A_ij = affine.load %A[%i, %j] : !m_n
        %Q_ik = affine.load %Q[%i, %k] : !m_n
        %R_kj = affine.load %R[%k, %j] : !n_n
        %product = arith.mulf %Q_ik, %R_kj : f64
        %difference = arith.subf %A_ij, %product : f64
        affine.store %difference, %A[%i, %j] : !m_n
      }
    }
  }
  return
}
