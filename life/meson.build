life_zlib = dependency('zlib', required: get_option('life'))
parts += {'cap-life': {'option': 'life', 'packages': {'zlib1g-dev': life_zlib} + picture_packages}}
life_enabled = get_option('life').require(pictures.found() and life_zlib.found(),
  error_message: 'cap-life needs zlib and the picture libraries').allowed()
if not life_enabled
  subdir_done()
endif

# The name, the 64-bit words in a vector, and the instruction set. circuit.c chooses among them at run time.
life_vectors = [['portable', 2, []]]
if host_machine.cpu_family() == 'x86_64'
  life_vectors += [['avx2', 4, ['-mavx2']], ['avx512', 8, ['-mavx512f']]]
endif
life_kernel_source = files('kernel.c')
life_kernels = []
foreach vector : life_vectors
  life_kernels += static_library('life-' + vector[0], life_kernel_source, dependencies: cli,
    c_args: ['-DKERNEL=kernel_' + vector[0], '-DVECTOR_WORDS=@0@'.format(vector[1]), vector[2]])
endforeach

# All that knows nothing of CAP.
life_dependencies = [cli, pictures, life_zlib, libm]
life_library = static_library('life',
  'circuit.c', 'fold.c', 'tile.c', 'tile_cells.c', 'world.c', 'hosts.c', 'rule.c', 'spans.c',
  'source.c', 'pattern.c', 'reader.c', 'read_comment.c', 'read_rle.c', 'read_text.c', 'save.c', 'watch.c', 'options.c',
  link_with: life_kernels, dependencies: life_dependencies)
life_plain = declare_dependency(link_with: life_library, include_directories: '.', dependencies: life_dependencies)

executable('cap-life', capc_translate.process('life.pc', 'server.pc', 'team.pc', 'main.pc'),
  dependencies: [caprt, life_plain], install: true)
