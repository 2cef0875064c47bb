libuv = dependency('libuv', version: '>=1.34')
runtime_dependencies = [libuv, dependency('libsodium'), threads, libm, cc.find_library('dl', required: false)]
public_include = include_directories('include')
runtime_include = [include_directories('.'), public_include]

if get_option('debug') or get_option('b_sanitize') != 'none'
  add_project_arguments('-DCHECK_INVARIANTS=1', language: 'c')
endif

runtime_sources = files(
  'hot_path.c', 'program.c', 'start.c', 'support.c',
  'base/os_thread.c', 'tokens/array.c', 'tokens/block.c',
  'schedule/cancel.c', 'schedule/file_io.c', 'schedule/function.c',
  'executor/monitor.c', 'executor/carrier_set.c', 'executor/seeded.c',
  'calls/call.c', 'calls/recovery.c',
  'wire/messages.c', 'wire/pack.c')
subdir('map')
subdir('transport')
subdir('launch')
subdir('record')
subdir('report')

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

caprt = declare_dependency(link_with: caprt_static, include_directories: public_include,
  dependencies: runtime_dependencies, link_args: stay_loaded)
meson.override_dependency('caprt', caprt)

install_subdir('include/cap', install_dir: get_option('includedir'))
