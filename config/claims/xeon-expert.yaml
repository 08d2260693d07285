name: A pruned expert layer on a Xeon
source: published by rolv.ai
shape: 7168x2048
batch: 512
sparsity: 87%
baseline_time: 228.38 ms
time: 6.36 ms
baseline_energy: 16283.97 J
energy: 350.74 J
