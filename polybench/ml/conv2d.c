/* A convolution of square images that are already padded, in NCHW layout: AlexNet's second layer,
 * or ConvNeXt's first downsampling layer. The stride is always a constant. */
#include "models.h"

#ifndef BATCH
#define BATCH BY_SIZE(2, 2, 2, BY_CONVNET(4, 8))
#endif
#ifndef FILTERS
#define FILTERS BY_SIZE(4, 8, 32, BY_CONVNET(192, 192))
#endif
#ifndef CHANNELS
#define CHANNELS BY_SIZE(3, 6, 16, BY_CONVNET(64, 96))
#endif
#ifndef SIDE
#define SIDE BY_SIZE(6, 13, 27, BY_CONVNET(27, 28))
#endif
#ifndef WINDOW
#define WINDOW BY_SIZE(3, 3, 5, BY_CONVNET(5, 2))
#endif
SIZE(batch, BATCH);
SIZE(filters, FILTERS);
SIZE(channels, CHANNELS);
SIZE(side, SIDE);
SIZE(window, WINDOW);

#ifndef STRIDE
#define STRIDE BY_SIZE(1, 1, 1, BY_CONVNET(1, 2))
#endif

/* The side of the input as a literal, which MLIR's types need. */
#ifndef PADDED
#define PADDED BY_SIZE(8, 15, 31, BY_CONVNET(31, 56))
#endif
#ifdef EXTERNAL_KERNEL
_Static_assert(PADDED == (SIDE - 1) * STRIDE + WINDOW, "define PADDED to match the other sizes");
#endif

KERNEL void
kernel_conv2d(SIZES(int batch, int filters, int channels, int side, int window) float
                  X[batch][channels][(side - 1) * STRIDE + window][(side - 1) * STRIDE + window],
              float W[filters][channels][window][window], float Y[batch][filters][side][side]) {
#pragma scop
  for (int b = 0; b < batch; b++)
    for (int f = 0; f < filters; f++)
      for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++) {
          Y[b][f][i][j] = 0;
          for (int c = 0; c < channels; c++)
            for (int p = 0; p < window; p++)
              for (int q = 0; q < window; q++)
                Y[b][f][i][j] += X[b][c][i * STRIDE + p][j * STRIDE + q] * W[f][c][p][q];
        }
#pragma endscop
}

void harness_case(void) {
  void *X = harness_center(
      FLOATS(batch, channels, (side - 1) * STRIDE + window, (side - 1) * STRIDE + window));
  void *W = harness_center(FLOATS(filters, channels, window, window));
  void *Y = FLOATS(batch, filters, side, side);
  RUN(kernel_conv2d(SIZES(batch, filters, channels, side, window) X, W, Y));
  OUTPUT(Y);
}
