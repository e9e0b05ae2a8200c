# Each program links only what it may use: libtorch is the worker's alone.
file(GLOB run_sources CONFIGURE_DEPENDS run*.c)
add_executable(orbitd main.c commands.c listing.c table.c ${run_sources})
target_link_libraries(orbitd PRIVATE orbitd_node)

foreach(child receiver sender)
  add_executable(orbitd-${child} ${child}.c)
  target_link_libraries(orbitd-${child} PRIVATE orbitd_node)
endforeach()

add_executable(orbitd-worker worker.c)
# libtorch exports a copy of libuv, so the real one must come first.
target_link_libraries(orbitd-worker PRIVATE PkgConfig::UV orbitd_proc orbitd_pipeline)
