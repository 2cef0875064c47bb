test('runtime/arrays', executable('arrays', 'arrays.c', include_directories: test_include,
  dependencies: runtime_internals), protocol: 'tap', suite: 'runtime')
test('runtime/wire', executable('wire', 'wire.c', 'fuzz_wire.c', capc_translate.process('wire_program.pc'),
  include_directories: test_include, dependencies: runtime_internals), protocol: 'tap', suite: 'runtime')

pytest_files += ['runtime/test_failures.py', 'runtime/test_memory.py', 'runtime/test_progress.py',
                 'runtime/test_random_schedules.py', 'runtime/test_seed.py']
fuzzers += {'runtime/fuzz_wire.c': {'dependencies': runtime_internals,
  'sources': capc_translate.process('wire_program.pc')}}
