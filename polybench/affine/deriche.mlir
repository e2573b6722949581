// kernels/deriche.c in the affine dialect. The sizes are the macros of that file.
!w_h = memref<W x H x f32>

func.func @kernel_deriche(%alpha: f32, %image: !w_h, %smooth: !w_h, %causal: !w_h,
    %anticausal: !w_h) {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %zero = arith.constant 0.0 : f32
  %negated = arith.negf %alpha : f32
  %pole = math.exp %negated : f32
  %difference = arith.subf %one, %pole : f32
  %product = arith.mulf %difference, %difference : f32
  %product2 = arith.mulf %two, %alpha : f32
  %product3 = arith.mulf %product2, %pole : f32
  %sum = arith.addf %one, %product3 : f32
  %product4 = arith.mulf %pole, %pole : f32
  %difference2 = arith.subf %sum, %product4 : f32
  %a0 = arith.divf %product, %difference2 : f32
  %product5 = arith.mulf %a0, %pole : f32
  %difference3 = arith.subf %alpha, %one : f32
  %a1 = arith.mulf %product5, %difference3 : f32
  %sum2 = arith.addf %alpha, %one : f32
  %a2 = arith.mulf %product5, %sum2 : f32
  %negated2 = arith.negf %a0 : f32
  %product6 = arith.mulf %negated2, %pole : f32
  %a3 = arith.mulf %product6, %pole : f32
  %b1 = arith.mulf %two, %pole : f32
  %negated3 = arith.negf %pole : f32
  %b2 = arith.mulf %negated3, %pole : f32
  %in1 = memref.alloca() : memref<f32>
  %in2 = memref.alloca() : memref<f32>
  %out1 = memref.alloca() : memref<f32>
  %out2 = memref.alloca() : memref<f32>
  affine.for %i = 0 to W {
    affine.store %zero, %in1[] : memref<f32>
    affine.store %zero, %out1[] : memref<f32>
    affine.store %zero, %out2[] : memref<f32>
    affine.for %j = 0 to H {
      %image_ij = affine.load %image[%i, %j] : !w_h
      %product7 = arith.mulf %a0, %image_ij : f32
      %in1_now = affine.load %in1[] : memref<f32>
      %product8 = arith.mulf %a1, %in1_now : f32
      %sum3 = arith.addf %product7, %product8 : f32
      %out1_now = affine.load %out1[] : memref<f32>
      %product9 = arith.mulf %b1, %out1_now : f32
      %sum4 = arith.addf %sum3, %product9 : f32
      %out2_now = affine.load %out2[] : memref<f32>
      %product10 = arith.mulf %b2, %out2_now : f32
      %sum5 = arith.addf %sum4, %product10 : f32
      affine.store %sum5, %causal[%i, %j] : !w_h
      %image_ij2 = affine.load %image[%i, %j] : !w_h
      affine.store %image_ij2, %in1[] : memref<f32>
      %out1_now2 = affine.load %out1[] : memref<f32>
      affine.store %out1_now2, %out2[] : memref<f32>
      %causal_ij = affine.load %causal[%i, %j] : !w_h
      affine.store %causal_ij, %out1[] : memref<f32>
    }
  }
  affine.for %i = 0 to W {
    affine.store %zero, %in1[] : memref<f32>
    affine.store %zero, %in2[] : memref<f32>
    affine.store %zero, %out1[] : memref<f32>
    affine.store %zero, %out2[] : memref<f32>
    affine.for %j_back = 0 to H {
      %in1_now = affine.load %in1[] : memref<f32>
      %product7 = arith.mulf %a2, %in1_now : f32
      %in2_now = affine.load %in2[] : memref<f32>
      %product8 = arith.mulf %a3, %in2_now : f32
      %sum3 = arith.addf %product7, %product8 : f32
      %out1_now = affine.load %out1[] : memref<f32>
      %product9 = arith.mulf %b1, %out1_now : f32
      %sum4 = arith.addf %sum3, %product9 : f32
      %out2_now = affine.load %out2[] : memref<f32>
      %product10 = arith.mulf %b2, %out2_now : f32
      %sum5 = arith.addf %sum4, %product10 : f32
      affine.store %sum5, %anticausal[%i, H - %j_back - 1] : !w_h
      %in1_now2 = affine.load %in1[] : memref<f32>
      affine.store %in1_now2, %in2[] : memref<f32>
      %image_ij = affine.load %image[%i, H - %j_back - 1] : !w_h
      affine.store %image_ij, %in1[] : memref<f32>
      %out1_now2 = affine.load %out1[] : memref<f32>
      affine.store %out1_now2, %out2[] : memref<f32>
      %anticausal_ij = affine.load %anticausal[%i, H - %j_back - 1] : !w_h
      affine.store %anticausal_ij, %out1[] : memref<f32>
    }
  }
  affine.for %i = 0 to W {
    affine.for %j = 0 to H {
      %causal_ij = affine.load %causal[%i, %j] : !w_h
      %anticausal_ij = affine.load %anticausal[%i, %j] : !w_h
      %sum3 = arith.addf %causal_ij, %anticausal_ij : f32
      affine.store %sum3, %smooth[%i, %j] : !w_h
    }
  }
  affine.for %j = 0 to H {
    affine.store %zero, %in1[] : memref<f32>
    affine.store %zero, %out1[] : memref<f32>
    affine.store %zero, %out2[] : memref<f32>
    affine.for %i = 0 to W {
      %smooth_ij = affine.load %smooth[%i, %j] : !w_h
      %product7 = arith.mulf %a0, %smooth_ij : f32
      %in1_now = affine.load %in1[] : memref<f32>
      %product8 = arith.mulf %a1, %in1_now : f32
      %sum3 = arith.addf %product7, %product8 : f32
      %out1_now = affine.load %out1[] : memref<f32>
      %product9 = arith.mulf %b1, %out1_now : f32
      %sum4 = arith.addf %sum3, %product9 : f32
      %out2_now = affine.load %out2[] : memref<f32>
      %product10 = arith.mulf %b2, %out2_now : f32
      %sum5 = arith.addf %sum4, %product10 : f32
      affine.store %sum5, %causal[%i, %j] : !w_h
      %smooth_ij2 = affine.load %smooth[%i, %j] : !w_h
      affine.store %smooth_ij2, %in1[] : memref<f32>
      %out1_now2 = affine.load %out1[] : memref<f32>
      affine.store %out1_now2, %out2[] : memref<f32>
      %causal_ij = affine.load %causal[%i, %j] : !w_h
      affine.store %causal_ij, %out1[] : memref<f32>
    }
  }
  affine.for %j = 0 to H {
    affine.store %zero, %in1[] : memref<f32>
    affine.store %zero, %in2[] : memref<f32>
    affine.store %zero, %out1[] : memref<f32>
    affine.store %zero, %out2[] : memref<f32>
    affine.for %i_back = 0 to W {
      %in1_now = affine.load %in1[] : memref<f32>
      %product7 = arith.mulf %a2, %in1_now : f32
      %in2_now = affine.load %in2[] : memref<f32>
      %product8 = arith.mulf %a3, %in2_now : f32
      %sum3 = arith.addf %product7, %product8 : f32
      %out1_now = affine.load %out1[] : memref<f32>
      %product9 = arith.mulf %b1, %out1_now : f32
      %sum4 = arith.addf %sum3, %product9 : f32
      %out2_now = affine.load %out2[] : memref<f32>
      %product10 = arith.mulf %b2, %out2_now : f32
      %sum5 = arith.addf %sum4, %product10 : f32
      affine.store %sum5, %anticausal[W - %i_back - 1, %j] : !w_h
      %in1_now2 = affine.load %in1[] : memref<f32>
      affine.store %in1_now2, %in2[] : memref<f32>
      %smooth_ij = affine.load %smooth[W - %i_back - 1, %j] : !w_h
      affine.store %smooth_ij, %in1[] : memref<f32>
      %out1_now2 = affine.load %out1[] : memref<f32>
      affine.store %out1_now2, %out2[] : memref<f32>
      %anticausal_ij = affine.load %anticausal[W - %i_back - 1, %j] : !w_h
      affine.store %anticausal_ij, %out1[] : memref<f32>
    }
  }
  affine.for %i = 0 to W {
    affine.for %j = 0 to H {
      %causal_ij = affine.load %causal[%i, %j] : !w_h
      %anticausal_ij = affine.load %anticausal[%i, %j] : !w_h
      %sum3 = arith.addf %causal_ij, %anticausal_ij : f32
      affine.store %sum3, %smooth[%i, %j] : !w_h
    }
  }
  return
}
