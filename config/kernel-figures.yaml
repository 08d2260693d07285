# The figures of docs/kernels.md. Print them with `--table speedup` and `--table roofline`.
name: kernel-figures
output: ../results/kernel-figures

defaults:
  workload: gemm
  shape: kimi-k2-expert
  threads: [1, all]
  max_time: 4s

sweeps:
  - batch: 1
    kernel: [dense, openblas, bf16, fp8, fp8-e5m2]

  - batch: 512
    kernel: [dense, openblas, bf16, fp8]

  - batch: [1, 512]
    sparsity: 87%
    kernel: [dense, csr, sparse]
