executable('exchange', 'exchange.c', include_directories: test_include, dependencies: runtime_internals)
executable('comeback', 'comeback.c', dependencies: runtime_internals)
executable('subject', capc_translate.process('subject.pc'), 'deeds.c', dependencies: caprt)

foreach name : ['local', 'faults', 'comeback', 'strangers', 'remote_shell', 'hosts', 'mpi', 'slurm']
  pytest_files += ['cluster/test_' + name + '.py']
endforeach
