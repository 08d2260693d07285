# Races libmine.so against its previous build, and against the built-in kernel.
name: mine

kernels:
  mine: {library: libmine.so}
  before: {library: libmine.so, version: previous}

sweeps:
  - workload: gemm
    shape: [512x512, 333x777]       # ragged sizes find bugs
    batch: 64
    kernel: [dense, mine, before]
