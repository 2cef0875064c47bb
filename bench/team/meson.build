executable('rod', capc_translate.process('rod.pc'), 'relax.c', c_args: vectorising, dependencies: caprt)
executable('gradients', capc_translate.process('gradients.pc'), c_args: vectorising, dependencies: caprt)
openmp_peers += {'rod': files('rod_openmp.c', 'relax.c')}

if open_mpi.found()
  executable('rod_mpi', 'rod_mpi.c', 'relax.c', c_args: vectorising, dependencies: open_mpi)
  executable('gradients_mpi', 'gradients_mpi.c', c_args: vectorising, dependencies: open_mpi)
endif
