/* Picks the model whose layer shapes the LARGE sizes follow. */
#ifndef POLYBENCH_ML_MODELS_H
#define POLYBENCH_ML_MODELS_H

#include "../harness.h"

/* BERT-base unless -DGPT2 (the 124M model) or -DLLAMA (7B). */
#if defined(LLAMA)
#define BY_TRANSFORMER(bert, gpt2, llama) llama
#elif defined(GPT2)
#define BY_TRANSFORMER(bert, gpt2, llama) gpt2
#else
#define BY_TRANSFORMER(bert, gpt2, llama) bert
#endif

/* AlexNet unless -DCONVNEXT (ConvNeXt-T). */
#if defined(CONVNEXT)
#define BY_CONVNET(alexnet, convnext) convnext
#else
#define BY_CONVNET(alexnet, convnext) alexnet
#endif

#endif
