name: A square layer against dense and CSR
source: published by rolv.ai
shape: 8192x8192                    # the batch is not stated
sparsity: 80%
baseline_time: 23.72 ms
csr_time: 53.517 ms
time: 0.476 ms
energy_saved: 98.0%
