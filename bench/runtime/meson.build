executable('serial', 'serial.c')

foreach name : ['farm', 'messages', 'promises']
  executable(name, capc_translate.process(name + '.pc'), dependencies: caprt)
endforeach

openmp_peers += {'runtime': files('openmp.c')}

if add_languages('cpp', native: false, required: false)
  tbb = dependency('tbb', version: '>=2021', required: false)
  if tbb.found()
    executable('tbb', 'tbb.cpp', dependencies: [tbb, threads], override_options: 'cpp_std=c++17')
  endif
endif

starpu = dependency('starpu-1.4', 'starpu-1.3', include_type: 'system', required: false)
if starpu.found()
  executable('starpu', 'starpu.c', dependencies: starpu)
endif

if open_mpi.found()
  executable('mpi', 'mpi.c', dependencies: open_mpi)
endif
