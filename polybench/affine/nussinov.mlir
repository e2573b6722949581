// kernels/nussinov.c in the affine dialect. The sizes are the macros of that file.
!n = memref<N x i8>
!n_n = memref<N x N x i32>

func.func @kernel_nussinov(%base: !n, %P: !n_n) {
  %three = arith.constant 3 : i32
  affine.for %i_back = 0 to N {
    affine.for %j = affine_map<(i_back) -> (N - i_back)>(%i_back) to N {
      %P_ij = affine.load %P[N - %i_back - 1, %j] : !n_n
      %P_at = affine.load %P[N - %i_back - 1, %j - 1] : !n_n
      %best = arith.maxsi %P_ij, %P_at : i32
      affine.store %best, %P[N - %i_back - 1, %j] : !n_n
      %P_ij2 = affine.load %P[N - %i_back - 1, %j] : !n_n
      %P_at2 = affine.load %P[N - %i_back, %j] : !n_n
      %best2 = arith.maxsi %P_ij2, %P_at2 : i32
      affine.store %best2, %P[N - %i_back - 1, %j] : !n_n
      affine.if affine_set<(j, i_back) : (j + i_back - N - 1 >= 0)>(%j, %i_back) {
        %P_ij3 = affine.load %P[N - %i_back - 1, %j] : !n_n
        %P_at3 = affine.load %P[N - %i_back, %j - 1] : !n_n
        %base_i = affine.load %base[N - %i_back - 1] : !n
        %code = arith.extsi %base_i : i8 to i32
        %base_j = affine.load %base[%j] : !n
        %code2 = arith.extsi %base_j : i8 to i32
        %sum = arith.addi %code, %code2 : i32
        %equal = arith.cmpi eq, %sum, %three : i32
        %pair = arith.extui %equal : i1 to i32
        %sum2 = arith.addi %P_at3, %pair : i32
        %best3 = arith.maxsi %P_ij3, %sum2 : i32
        affine.store %best3, %P[N - %i_back - 1, %j] : !n_n
      } else {
        %P_ij3 = affine.load %P[N - %i_back - 1, %j] : !n_n
        %P_at3 = affine.load %P[N - %i_back, %j - 1] : !n_n
        %best3 = arith.maxsi %P_ij3, %P_at3 : i32
        affine.store %best3, %P[N - %i_back - 1, %j] : !n_n
      }
      affine.for %k = affine_map<(i_back) -> (N - i_back)>(%i_back) to affine_map<(j) -> (j)>(%j) {
        %P_ij3 = affine.load %P[N - %i_back - 1, %j] : !n_n
        %P_ik = affine.load %P[N - %i_back - 1, %k] : !n_n
        %P_at3 = affine.load %P[%k + 1, %j] : !n_n
        %sum = arith.addi %P_ik, %P_at3 : i32
        %best3 = arith.maxsi %P_ij3, %sum : i32
        affine.store %best3, %P[N - %i_back - 1, %j] : !n_n
      }
    }
  }
  return
}
