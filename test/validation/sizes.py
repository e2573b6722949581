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
