# Defines orbitd_torch from the libtorch under CMAKE_PREFIX_PATH, conda's or a PyTorch wheel's.
# Torch's own CMake package is not used: it needs a whole CUDA toolkit merely to link.
find_path(TORCH_INCLUDE torch/script.h REQUIRED)
find_library(TORCH_CPU torch_cpu REQUIRED)
find_library(TORCH_C10 c10 REQUIRED)
find_library(TORCH_CUDA torch_cuda)

add_library(orbitd_torch INTERFACE)
target_include_directories(orbitd_torch SYSTEM INTERFACE
  ${TORCH_INCLUDE} ${TORCH_INCLUDE}/torch/csrc/api/include)
target_link_libraries(orbitd_torch INTERFACE ${TORCH_CPU} ${TORCH_C10})
if(TORCH_CUDA)
  # Nothing refers to its symbols: loading it is what registers the CUDA backend.
  target_link_libraries(orbitd_torch INTERFACE
    -Wl,--push-state,--no-as-needed ${TORCH_CUDA} -Wl,--pop-state)
endif()
