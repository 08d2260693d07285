# One expert layer of Kimi K2 (7168x2048) on one thread: decoding, then a large batch.
name: quickstart
output: ../results/quickstart

defaults:
  workload: gemm
  shape: kimi-k2-expert
  threads: 1
  precision: 2%
  max_time: 1s

sweeps:
  # Bound by memory: narrower weights should pay.
  - batch: 1
    kernel: [dense, openblas, bf16, fp8]

  # Bound by arithmetic: skipping zeros should pay.
  - batch: 512
    sparsity: 87%
    kernel: [dense, openblas, csr, sparse]
