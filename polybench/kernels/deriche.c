/* Deriche's recursive smoothing filter. Along each axis in turn, it adds a causal and an anticausal
 * filter of second order. in1, in2, out1 and out2 hold the last two inputs and outputs. */
#include "../harness.h"

#include <math.h>

#ifndef W
#define W BY_SIZE(64, 192, 720, 4096)
#endif
#ifndef H
#define H BY_SIZE(64, 128, 480, 2160)
#endif
SIZE(w, W);
SIZE(h, H);

KERNEL void kernel_deriche(SIZES(int w, int h) float alpha, float image[w][h], float smooth[w][h],
                           float causal[w][h], float anticausal[w][h]) {
  const float pole = expf(-alpha);
  const float a0 = (1 - pole) * (1 - pole) / (1 + 2 * alpha * pole - pole * pole);
  const float a1 = a0 * pole * (alpha - 1), a2 = a0 * pole * (alpha + 1), a3 = -a0 * pole * pole;
  const float b1 = 2 * pole, b2 = -pole * pole;
  float in1, in2, out1, out2;
#pragma scop
  for (int i = 0; i < w; i++) {
    in1 = 0;
    out1 = 0;
    out2 = 0;
    for (int j = 0; j < h; j++) {
      causal[i][j] = a0 * image[i][j] + a1 * in1 + b1 * out1 + b2 * out2;
      in1 = image[i][j];
      out2 = out1;
      out1 = causal[i][j];
    }
  }
  for (int i = 0; i < w; i++) {
    in1 = 0;
    in2 = 0;
    out1 = 0;
    out2 = 0;
    for (int j = h - 1; j >= 0; j--) {
      anticausal[i][j] = a2 * in1 + a3 * in2 + b1 * out1 + b2 * out2;
      in2 = in1;
      in1 = image[i][j];
      out2 = out1;
      out1 = anticausal[i][j];
    }
  }
  for (int i = 0; i < w; i++)
    for (int j = 0; j < h; j++)
      smooth[i][j] = causal[i][j] + anticausal[i][j];
  for (int j = 0; j < h; j++) {
    in1 = 0;
    out1 = 0;
    out2 = 0;
    for (int i = 0; i < w; i++) {
      causal[i][j] = a0 * smooth[i][j] + a1 * in1 + b1 * out1 + b2 * out2;
      in1 = smooth[i][j];
      out2 = out1;
      out1 = causal[i][j];
    }
  }
  for (int j = 0; j < h; j++) {
    in1 = 0;
    in2 = 0;
    out1 = 0;
    out2 = 0;
    for (int i = w - 1; i >= 0; i--) {
      anticausal[i][j] = a2 * in1 + a3 * in2 + b1 * out1 + b2 * out2;
      in2 = in1;
      in1 = smooth[i][j];
      out2 = out1;
      out1 = anticausal[i][j];
    }
  }
  for (int i = 0; i < w; i++)
    for (int j = 0; j < h; j++)
      smooth[i][j] = causal[i][j] + anticausal[i][j];
#pragma endscop
}

void harness_case(void) {
  void *image = FLOATS(w, h);
  void *smooth = FLOATS(w, h);
  void *causal = FLOATS(w, h);
  void *anticausal = FLOATS(w, h);
  RUN(kernel_deriche(SIZES(w, h) 0.25F, image, smooth, causal, anticausal));
  OUTPUT(smooth);
}
