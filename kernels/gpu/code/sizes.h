// The sizes that the GPU code and the host's layouts have in common. It is C++, CUDA and OpenCL C.
#ifndef LABBENCH_GPU_SIZES_H
#define LABBENCH_GPU_SIZES_H

enum {
  kGroupThreads = 256,
  kSliceRows = 32,    // also the threads of a group that gives each a row
  kSkinnyLoads = 16,  // of 16 bytes, that each such thread has in flight
  kSlicedLoads = 8,
  kTileDepth = 16,
  // A sparse block and its strip of X share the memory that a group is sure to get: 48 KiB in CUDA
  // and 32 KiB in OpenCL.
  kBlockEntries = 1536,
  kCudaStripFloats = 8192,
  kOpenClStripFloats = 4096,
  kMultiplyChains = 16,
  kMultiplyUnroll = 16,
  kReadLoads = 4,
};

#endif
