// kernels/floyd-warshall.c in the affine dialect. The sizes are the macros of that file.
!n_n = memref<N x N x i32>

func.func @kernel_floyd_warshall(%D: !n_n) {
  affine.for %k = 0 to N {
    affine.for %i = 0 to N {
      affine.for %j = 0 to N {
        %D_ij = affine.load %D[%i, %j] : !n_n
        %D_ik = affine.load %D[%i, %k] : !n_n
        %D_kj = affine.load %D[%k, %j] : !n_n
        %sum = arith.addi %D_ik, %D_kj : i32
        %less = arith.cmpi slt, %D_ij, %sum : i32
        %choice = arith.select %less, %D_ij, %sum : i32
        affine.store %choice, %D[%i, %j] : !n_n
      }
    }
  }
  return
}
