# Each folder that has a meson.build is an area. It adds its C test programs with test(..., protocol: 'tap'), its pytest
# files to `pytest_files`, and its fuzzers to `fuzzers`, with first inputs as shell patterns from the project's root:
#   fuzzers += {'map/fuzz_map.c': {'dependencies': runtime_internals, 'seeds': ['test/map/*.cnf']}}

test_include = include_directories('.')
pytest_files = []
fuzzers = {}

foreach area : run_command(list_areas, meson.current_source_dir(), check: true).stdout().split()
  subdir(area)
endforeach

# The system's Python comes first: it is the one that sees the distribution's python3-* packages.
python = find_program('/usr/bin/python3', 'python3')
has_pytest = run_command(python, '-c', 'import pytest', check: false).returncode() == 0

test_environment = environment({
  'TEST_BUILD_DIR': meson.project_build_root(),
  'TEST_SANITIZER': get_option('b_sanitize'),
  'PYTHONPATH': meson.current_source_dir(),
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTEST_DISABLE_PLUGIN_AUTOLOAD': '1',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  'TSAN_OPTIONS': 'atexit_sleep_ms=0',
  # meson would have malloc fill every block, which spoils the tests of peak memory.
  'MALLOC_PERTURB_': '0',
})

foreach file : pytest_files
  name = file.replace('/test_', '/').replace('.py', '')
  arguments = ['-m', 'pytest', '-p', 'tap', '-p', 'no:terminal', '-p', 'no:cacheprovider',
               meson.current_source_dir() / file]
  test(name, python,
    args: has_pytest ? arguments : ['-c', 'print("1..0 # SKIP python3-pytest is not installed")'],
    env: test_environment, protocol: 'tap', suite: file.split('/')[0], timeout: 600)
endforeach

if get_option('fuzzers')
  fuzzer_programs = []
  foreach source, fuzzer : fuzzers
    name = import('fs').stem(source)
    program = executable(name, source, fuzzer.get('sources', []), include_directories: test_include,
      dependencies: fuzzer['dependencies'], link_args: '-fsanitize=fuzzer')
    fuzzer_programs += program
    test(name, find_program('run-fuzzer'), args: [program, meson.project_source_root(), fuzzer.get('seeds', [])],
      env: test_environment, suite: 'fuzz')
  endforeach
  alias_target('fuzzers', fuzzer_programs)
endif
