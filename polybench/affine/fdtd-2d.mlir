// kernels/fdtd-2d.c in the affine dialect. The sizes are the macros of that file.
!nx_ny = memref<NX x NY x f64>
!tmax = memref<TMAX x f64>

func.func @kernel_fdtd_2d(%ex: !nx_ny, %ey: !nx_ny, %hz: !nx_ny, %source: !tmax) {
  %half = arith.constant 0.5 : f64
  %c0_7 = arith.constant 0.7 : f64
  affine.for %t = 0 to TMAX {
    affine.for %j = 0 to NY {
      %source_t = affine.load %source[%t] : !tmax
      affine.store %source_t, %ey[0, %j] : !nx_ny
    }
    affine.for %i = 1 to NX {
      affine.for %j = 0 to NY {
        %ey_ij = affine.load %ey[%i, %j] : !nx_ny
        %hz_ij = affine.load %hz[%i, %j] : !nx_ny
        %hz_at = affine.load %hz[%i - 1, %j] : !nx_ny
        %difference = arith.subf %hz_ij, %hz_at : f64
        %product = arith.mulf %half, %difference : f64
        %difference2 = arith.subf %ey_ij, %product : f64
        affine.store %difference2, %ey[%i, %j] : !nx_ny
      }
    }
    affine.for %i = 0 to NX {
      affine.for %j = 1 to NY {
        %ex_ij = affine.load %ex[%i, %j] : !nx_ny
        %hz_ij = affine.load %hz[%i, %j] : !nx_ny
        %hz_at = affine.load %hz[%i, %j - 1] : !nx_ny
        %difference = arith.subf %hz_ij, %hz_at : f64
        %product = arith.mulf %half, %difference : f64
        %difference2 = arith.subf %ex_ij, %product : f64
        affine.store %difference2, %ex[%i, %j] : !nx_ny
      }
    }
    affine.for %i = 0 to affine_map<() -> (NX - 1)>() {
      affine.for %j = 0 to affine_map<() -> (NY - 1)>() {
        %hz_ij = affine.load %hz[%i, %j] : !nx_ny
        %ex_at = affine.load %ex[%i, %j + 1] : !nx_ny
        %ex_ij = affine.load %ex[%i, %j] : !nx_ny
        %difference = arith.subf %ex_at, %ex_ij : f64
        %ey_at = affine.load %ey[%i + 1, %j] : !nx_ny
        %sum = arith.addf %difference, %ey_at : f64
        %ey_ij = affine.load %ey[%i, %j] : !nx_ny
        %difference2 = arith.subf %sum, %ey_ij : f64
        %product = arith.mulf %c0_7, %difference2 : f64
        %difference3 = arith.subf %hz_ij, %product : f64
        affine.store %difference3, %hz[%i, %j] : !nx_ny
      }
    }
  }
  return
}
