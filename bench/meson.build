# The programs that bench/run needs, beside the products themselves. A peer whose library is missing is left out.
if not get_option('bench').enabled()
  subdir_done()
endif

openmp = dependency('openmp', required: false)
open_mpi = dependency('ompi-c', include_type: 'system', required: false)

# Loops are compared as people build numerical code.
vectorising = ['-O3']

# A suite adds NAME and its sources here, and gets bench/NAME-libgomp and bench/NAME-libomp.
openmp_peers = {}

foreach suite : run_command(list_areas, meson.current_source_dir(), check: true).stdout().split()
  subdir(suite)
endforeach

# Each OpenMP runtime is built with its own compiler, whichever builds the project.
foreach name, sources : openmp_peers
  foreach peer : [['libgomp', 'gcc', '-fopenmp'], ['libomp', 'clang', '-fopenmp=libomp']]
    program = name + '-' + peer[0]
    flags = name == 'runtime' ? ['-O2'] : vectorising
    compiler = find_program(peer[1], required: false)
    command = [compiler, '-std=gnu11', flags, peer[2]]
    if peer[1] == cc.get_id() and openmp.found()
      executable(program, sources, c_args: flags, dependencies: openmp)
    elif compiler.found() and run_command(command, sources, '-o', '/dev/null', check: false).returncode() == 0
      custom_target(program, input: sources, output: program, build_by_default: true,
        command: command + ['@INPUT@', '-o', '@OUTPUT@'])
    endif
  endforeach
endforeach
