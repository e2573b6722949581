/* A depthwise convolution of square images that are already padded, in NCHW layout: the 7 x 7 layer
 * of ConvNeXt's first stage. */
#include "models.h"

#ifndef BATCH
#define BATCH BY_SIZE(2, 2, 2, 16)
#endif
#ifndef CHANNELS
#define CHANNELS BY_SIZE(3, 8, 48, 96)
#endif
#ifndef SIDE
#define SIDE BY_SIZE(6, 14, 28, 56)
#endif
#ifndef WINDOW
#define WINDOW BY_SIZE(3, 7, 7, 7)
#endif
SIZE(batch, BATCH);
SIZE(channels, CHANNELS);
SIZE(side, SIDE);
SIZE(window, WINDOW);

/* The side of the input as a literal, which MLIR's types need. */
#ifndef PADDED
#define PADDED BY_SIZE(8, 20, 34, 62)
#endif
#ifdef EXTERNAL_KERNEL
_Static_assert(PADDED == SIDE + WINDOW - 1, "define PADDED to match the other sizes");
#endif

KERNEL void kernel_depthwise_conv(
    SIZES(int batch, int channels, int side,
          int window) float X[batch][channels][side + window - 1][side + window - 1],
    float W[channels][window][window], float Y[batch][channels][side][side]) {
#pragma scop
  for (int b = 0; b < batch; b++)
    for (int c = 0; c < channels; c++)
      for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++) {
          Y[b][c][i][j] = 0;
          for (int p = 0; p < window; p++)
            for (int q = 0; q < window; q++)
              Y[b][c][i][j] += X[b][c][i + p][j + q] * W[c][p][q];
        }
#pragma endscop
}

void harness_case(void) {
  void *X = harness_center(FLOATS(batch, channels, side + window - 1, side + window - 1));
  void *W = harness_center(FLOATS(channels, window, window));
  void *Y = FLOATS(batch, channels, side, side);
  RUN(kernel_depthwise_conv(SIZES(batch, channels, side, window) X, W, Y));
  OUTPUT(Y);
}
