"""Sizes at which cachegrind runs the kernels.

The data that each kernel reuses is about twice the 1 MiB cache, or more. Where the outermost loop
only repeats, it is short. durbin overflows only L1: it would take an hour to overflow the last
level.
"""

SIZES = {
    "2mm": "ni=44 nj=470 nk=530 nl=550",
    "3mm": "ni=44 nj=470 nk=530 nl=550 nm=44",
    "adi": "tsteps=6 n=430",
    "atax": "m=950 n=2100",
    "bicg": "m=950 n=2100",
    "cholesky": "n=700",
    "correlation": "m=330 n=750",
    "covariance": "m=330 n=750",
    "deriche": "w=1024 h=540",
    "doitgen": "nr=38 nq=44 np=160",
    "durbin": "n=3500",
    "fdtd-2d": "tmax=40 nx=330 ny=370",
    "floyd-warshall": "n=620",
    "gemm": "ni=75 nj=500 nk=530",
    "gemver": "n=1100",
    "gesummv": "n=1300",
    "gramschmidt": "m=950 n=250",
    "heat-3d": "tsteps=20 n=58",
    "jacobi-1d": "tsteps=40 n=150000",
    "jacobi-2d": "tsteps=40 n=390",
    "lu": "n=550",
    "ludcmp": "n=550",
    "mvt": "n=1100",
    "nussinov": "n=950",
    "seidel-2d": "tsteps=40 n=530",
    "symm": "m=250 n=550",
    "syr2k": "m=530 n=270",
    "syrk": "m=850 n=330",
    "trisolv": "n=2000",
    "trmm": "m=270 n=950",
}

ML_SIZES = {
    "attention": "heads=1 seq=640 dim=32",
    "conv2d": "batch=1 filters=4 channels=48 side=100 window=3",
    "depthwise-conv": "batch=1 channels=24 side=112 window=7",
    "layer-norm": "tokens=768 hidden=768",
    "lm-head": "tokens=4 hidden=768 vocabulary=2000",
    "matmul": "tokens=48 inputs=768 outputs=700",
    "softmax": "rows=1024 columns=500",
}

# Rows of a power of two, or of a multiple of a large one.
CONFLICT_SIZES = {
    "2mm": "ni=16 nj=256 nk=512 nl=512",
    "adi": "tsteps=3 n=512",
    "covariance": "m=256 n=300",
    "doitgen": "nr=16 nq=44 np=160",
    "gemver": "n=1024",
    "lu": "n=384",
    "mvt": "n=1024",
    "syr2k": "m=512 n=200",
}
