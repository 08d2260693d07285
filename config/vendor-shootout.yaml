# The figures of docs/kernels.md. Run scripts/install-vendors first.
devices:
  local: {env: {LD_LIBRARY_PATH: ~/.cache/labbench/vendors/lib}}

defaults: {workload: gemm, shape: 7168x2048, threads: [1, all], rounds: 5, baseline: best-vendor}

sweeps:
  - batch: 512
    sparsity: [50%, 70%, 80%, 87%, 95%]
    kernel: [sparse, onednn, openblas, mkl-csr]
  - batch: [1, 2, 4, 8]
    sparsity: [80%, 90%, 95%]
    kernel: [sparse, sparse-fp8, onednn, mkl-csr]
  - batch: [1, 8, 64, 512]
    kernel: [dense, bf16, fp8, onednn, openblas, blis, mkl]
  - shape: 1024x1024
    batch: [2, 30, 2048]
    kernel: [dense, onednn, openblas, blis, mkl]
  # With Google's Deep Learning Matrix Collection unpacked beside this file:
  # - weights: ['dlmc/*/*/0.[6-9]/*.smtx', 'dlmc/*/*/0.95/*.smtx']
  #   batch: 256
  #   cache: warm
  #   kernel: [sparse, onednn, openblas, mkl-csr]
