libuv = dependency('libuv', version: '>=1.34')
runtime_dependencies = [libuv, dependency('libsodium'), threads, libm, cc.find_library('dl', required: false)]
# It is compiled in, so programs link nothing for it.
cc.has_header('xxhash.h', required: true)
public_include = include_directories('include')
runtime_include = [include_directories('.'), public_include]

if get_option('optimization') in ['0', 'g'] or get_option('b_sanitize') != 'none'
  add_project_arguments('-DCHECK_INVARIANTS=1', language: 'c')
endif

# The files that include tokens/checks.h.
token_sources = files('hot_path.c', 'program/fingerprint.c', 'tokens/array.c')

# Beside those, and those that hot_path.c includes.
runtime_sources = files(
  'base/os_thread.c', 'base/support.c',
  'tokens/block.c',
  'program/link.c', 'program/registry.c',
  'messages/array_cache.c', 'messages/request.c',
  'schedule/failure.c', 'schedule/saving.c',
  'constructs/apart.c', 'constructs/dealer.c', 'constructs/deep_call.c', 'constructs/every_thread.c',
  'constructs/reach.c', 'constructs/reduce.c',
  'team/home.c', 'team/placement.c',
  'files/file_io.c',
  'executor/carrier_set.c', 'executor/errand.c', 'executor/monitor.c', 'executor/seeded.c', 'executor/ticks.c',
  'calls/call_table.c',
  'shared/hints.c', 'shared/values.c',
  'loop/helpers.c', 'loop/loop.c', 'loop/sections.c', 'loop/short_loop.c', 'loop/stealing.c', 'loop/work.c',
  'survival/checkpoint_file.c', 'survival/checkpoints.c', 'survival/damage.c', 'survival/fates.c',
  'survival/identity.c',
  'survival/recovery.c', 'survival/simulation.c', 'survival/survivor.c', 'survival/sweep.c',
  'entry/call.c', 'entry/loop_statement.c', 'entry/start.c', 'entry/waiting.c')
subdir('map')
subdir('transport')
subdir('process')
subdir('launch')
subdir('record')
subdir('report')
other_sources = runtime_sources
runtime_sources += token_sources

# The runtime with its inner symbols in reach, for the unit tests.
runtime_objects = static_library('caprt-objects', runtime_sources, c_args: '-fno-lto',
  include_directories: runtime_include, dependencies: runtime_dependencies,
  gnu_symbol_visibility: 'hidden', pic: true)
runtime_internals = declare_dependency(link_with: runtime_objects,
  include_directories: runtime_include, dependencies: runtime_dependencies)

seal = [find_program('seal'), '@OUTPUT@', '@INPUT@', binary_tools, cc.cmd_array()]
caprt_static = custom_target(input: runtime_objects, output: 'libcaprt.a', command: seal,
  install: true, install_dir: get_option('libdir'))
caprt_shared = shared_library('caprt', link_whole: runtime_objects, dependencies: runtime_dependencies,
  link_args: stay_loaded, version: meson.project_version(), install: true)

# ThreadSanitizer reports false races unless it sees the runtime's own atomics: `capc -fsanitize=thread` links this.
if get_option('b_sanitize') == 'none' and cc.has_argument('-fsanitize=thread')
  tsan_objects = static_library('caprt-tsan-objects', runtime_sources, c_args: ['-fsanitize=thread', '-O1', '-g1', '-fno-lto'],
    include_directories: runtime_include, dependencies: runtime_dependencies,
    gnu_symbol_visibility: 'hidden', pic: true)
  custom_target(input: tsan_objects, output: 'libcaprt-tsan.a', command: seal,
    install: true, install_dir: get_option('libdir'))
endif

# `capc -fsanitize=cap` links this.
if get_option('b_sanitize') == 'none' and cc.has_argument('-fsanitize=address')
  checked_sources = token_sources + files('checks/arrays.c', 'checks/loops.c', 'checks/reports.c', 'checks/tokens.c')
  checked_objects = static_library('caprt-checked-objects', checked_sources,
    objects: runtime_objects.extract_objects(other_sources),
    c_args: ['-DCHECKING=1', '-O1', '-fno-omit-frame-pointer', '-fno-builtin-memcpy', '-fno-lto'],
    include_directories: runtime_include, dependencies: runtime_dependencies,
    gnu_symbol_visibility: 'hidden', pic: true)
  custom_target(input: checked_objects, output: 'libcaprt-checked.a', command: seal,
    install: true, install_dir: get_option('libdir'))
endif

caprt = declare_dependency(link_with: caprt_static, include_directories: public_include,
  dependencies: runtime_dependencies, link_args: stay_loaded)
meson.override_dependency('caprt', caprt)

install_subdir('include/cap', install_dir: get_option('includedir'))
