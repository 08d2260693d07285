# What scripts/qualify-gpu runs on an NVIDIA GPU: every CUDA kernel against the vendor's.
defaults: {workload: gemm, shape: [7168x2048, 14336x4096], rounds: 3, sensors: off}

sweeps:
  - {batch: 1, kernel: [cublas-bf16, cuda-fp8]}
  - {batch: [64, 512], sparsity: [80%, 95%], kernel: [cusparse, cuda-sparse]}
  - {batch: 256, sparsity: 90%, shape: 7168x2048, kernel: [cusparse, cuda-csr]}
  - {batch: [512, 2048], kernel: [cublas, cuda-dense]}
  - {shape: 1000x1000, batch: 50, rounds: 1, kernel: [cublaslt-fp8, cublaslt-fp8-fast, cublas-tf32]}
  # The sensors.
  - {shape: 4096x4096, batch: 256, rounds: 1, kernel: cuda-dense, sensors: on}
