# A labbench sweep. `labbench plan` lists its runs and `labbench run` measures them.
# Any parameter given as a list is an axis. Add a value and run again: only the new runs are measured.

sweeps:
  - workload: gemm            # Y[M x N] = W[M x K] X[K x N]
    shape: 2048x1024          # M x K, or a named layer such as llama3-8b-ffn-up
    batch: [1, 64]            # N
    sparsity: 80%             # the share of W that is zero
    kernel: [dense, sparse, fp8]  # the first is the baseline; also csr, bf16, fp8-e5m2, openblas
    threads: 1                # or all
    cache: cold               # or warm
    precision: 2%             # measure until the 95% intervals are this tight,
    max_time: 500ms           # or until a run's timed calls add up to this
