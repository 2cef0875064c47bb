if not life_enabled
  subdir_done()
endif

# The widest kernel without its instruction set, so that its logic is tried on every CPU.
life_wide_kernel = static_library('life-wide', life_kernel_source, dependencies: cli,
  c_args: ['-DKERNEL=kernel_wide', '-DVECTOR_WORDS=8', '-Wno-psabi'])
test('life/tiles', executable('test_tiles', 'test_tiles.c', include_directories: test_include,
    link_with: life_wide_kernel, dependencies: life_plain),
  protocol: 'tap', suite: 'life', timeout: 300)

pytest_files += ['life/test_worlds.py', 'life/test_reading.py', 'life/test_writing.py', 'life/test_golly.py',
                 'life/test_surviving.py']
fuzzers += {'life/fuzz_pattern.c': {'dependencies': life_plain, 'seeds': ['test/life/seeds/*', 'test/released/life/*']}}
