// kernels/doitgen.c in the affine dialect. The sizes are the macros of that file.
!nr_nq_np = memref<NR x NQ x NP x f64>
!np_np = memref<NP x NP x f64>
!np = memref<NP x f64>

func.func @kernel_doitgen(%A: !nr_nq_np, %C: !np_np, %row: !np) {
  %zero = arith.constant 0.0 : f64
  affine.for %r = 0 to NR {
    affine.for %q = 0 to NQ {
      affine.for %p = 0 to NP {
        affine.store %zero, %row[%p] : !np
        affine.for %s = 0 to NP {
          %row_p = affine.load %row[%p] : !np
          %A_rqs = affine.load %A[%r, %q, %s] : !nr_nq_np
          %C_sp = affine.load %C[%s, %p] : !np_np
          %product = arith.mulf %A_rqs, %C_sp : f64
          %sum = arith.addf %row_p, %product : f64
          affine.store %sum, %row[%p] : !np
        }
      }
      affine.for %p = 0 to NP {
        %row_p = affine.load %row[%p] : !np
        affine.store %row_p, %A[%r, %q, %p] : !nr_nq_np
      }
    }
  }
  return
}
