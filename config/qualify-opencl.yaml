# What scripts/qualify-gpu runs on any other GPU.
defaults: {workload: gemm, shape: 7168x2048, rounds: 3}

sweeps:
  - {batch: 1, kernel: [opencl-dense, opencl-fp8]}
  - {batch: 256, sparsity: 90%, kernel: [opencl-dense, opencl-csr, opencl-sparse]}
