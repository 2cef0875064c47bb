if not haralick_enabled
  subdir_done()
endif

foreach name : ['sweeps', 'plans']
  test('haralick/' + name,
    executable('test-' + name, name + '.c', include_directories: test_include, dependencies: haralick_plain),
    protocol: 'tap', suite: 'haralick', timeout: 300)
endforeach

pytest_files += ['haralick/test_values.py', 'haralick/test_network.py', 'haralick/test_files.py',
  'haralick/test_study.py', 'haralick/test_released.py', 'haralick/test_survival.py']
fuzzers += {'haralick/fuzz_index.c': {'dependencies': haralick_plain,
                                      'seeds': ['test/haralick/released/disk0/index.txt']}}
