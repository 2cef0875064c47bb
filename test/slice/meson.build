if not has_slice
  subdir_done()
endif

test('slice/kernels', executable('slice-kernels', 'kernels.c', include_directories: test_include,
                                 dependencies: slice_kernels),
     protocol: 'tap', suite: 'slice', timeout: 300)
pytest_files += ['slice/test_values.py', 'slice/test_store.py', 'slice/test_server.py', 'slice/test_levels.py',
                 'slice/test_overlays.py', 'slice/test_page.py']
fuzzers += {'slice/fuzz_inputs.c': {'dependencies': slice_kernels,
  'seeds': ['test/slice/released-store/store.txt', 'test/slice/seeds/*']}}
