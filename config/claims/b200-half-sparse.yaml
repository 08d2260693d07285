name: A half-sparse layer on a B200
source: published by rolv.ai
shape: 4096x5120
sparsity: 50%
speedup: 158.72x
tokens_per_s: 40.5 M
energy_saved: 99.37%
