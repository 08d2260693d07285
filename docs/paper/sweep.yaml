# labbench run sweep.yaml && labbench report sweep.yaml && pdflatex paper && pdflatex paper
devices:
  desk: {}

defaults: {workload: gemm, shape: 2048x1024, rounds: 5}

sweeps:
  - {batch: 128, sparsity: [50%, 70%, 90%], kernel: [dense, csr, sparse]}
  - {batch: [1, 16], threads: [1, 2], kernel: [dense, bf16, fp8]}

report:
  folder: generated
  tables:
    devices: {table: devices, form: wide, caption: The machine}
    times:
      where: {batch: 128}
      rows: sparsity
      columns: kernel
      metric: time_s
      caption: Time of one product
      form: column
    parity: {table: parity, where: {batch: 1, threads: 1}, form: column}
    runs: {table: roofline, form: long, caption: Every run}
  figures:
    roofline: {plot: roofline, where: {threads: 1}}
    speedup: {plot: speedup, where: {batch: 128}}
    scaling: {plot: scaling, where: {batch: 16}}
  macros:
    SparseSpeedup: {metric: speedup, where: {kernel: sparse, sparsity: 90%}}
    DenseTime: {metric: time_s, where: {kernel: dense, sparsity: 90%}}
    DenseOfRoof: {metric: roof_fraction, where: {kernel: dense, sparsity: 90%}}
    Peak: {metric: peak_gflops, where: {threads: 1}}
