// The GPU code as one CUDA module. embedded.cpp joins the same files for OpenCL.

#include "kernels/gpu/code/sizes.h"

#include "kernels/gpu/code/dialect.cl"

#include "kernels/gpu/code/dense.cl"
#include "kernels/gpu/code/probes.cl"
#include "kernels/gpu/code/sparse.cl"
