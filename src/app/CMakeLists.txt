# Each program links only what it may use: libtorch is the worker's alone.
file(GLOB run_sources CONFIGURE_DEPENDS run*.c)
add_executable(orbitd main.c ${run_sources})
target_link_libraries(orbitd PRIVATE orbitd_config orbitd_proc orbitd_dicom)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/worker.c)
  add_executable(orbitd-worker worker.c)
  # libtorch exports a copy of libuv, so the real one must come first.
  target_link_libraries(orbitd-worker PRIVATE PkgConfig::UV orbitd_proc orbitd_pipeline)
endif()
