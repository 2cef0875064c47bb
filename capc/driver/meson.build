driver_sources = files('options.c', 'build.c', 'dependencies.c', 'flags.c', 'link_errors.c',
  'old_outputs.c', 'search_path.c', 'toolchain.c', 'translation.c')

# What a program needs beside the runtime, as flags: for capc's own link line, and for caprt.pc.
runtime_libraries = []
static_libraries = []
pkg_config = find_program('pkg-config', 'pkgconf', native: true)
foreach library : runtime_dependencies
  if library.type_name() != 'pkgconfig'
    continue
  endif
  name = library.name()
  search = {'PKG_CONFIG_PATH': library.get_variable(pkgconfig: 'pcfiledir')}
  runtime_libraries += run_command(pkg_config, '--libs', name, env: search, check: true).stdout().split()
  # Debian gives libuv's archive a name of its own.
  has_twin = run_command(pkg_config, '--exists', name + '-static', env: search, check: false).returncode() == 0
  static_libraries += run_command(pkg_config, '--libs', '--static', has_twin ? name + '-static' : name,
    env: search, check: true).stdout().split()
  folder = library.get_variable(pkgconfig: 'libdir', default_value: '/usr/lib')
  runtime_libraries += folder.startswith('/usr/lib') ? [] : ['-Wl,-rpath,' + folder]
endforeach
system_libraries = ['-pthread', '-ldl', '-lm'] + (get_option('b_coverage') ? ['--coverage'] : [])
runtime_libraries += system_libraries
static_libraries += system_libraries

import('pkgconfig').generate(name: 'caprt', description: 'The runtime of CAP for C',
  libraries: ['-L${libdir}', '-lcaprt', stay_loaded], libraries_private: static_libraries)

# A runtime built with sanitizers or coverage links only with the same compiler and flags.
runtime_flags = []
if get_option('b_sanitize') != 'none'
  runtime_flags += ['-fsanitize=' + get_option('b_sanitize'), '-fno-omit-frame-pointer', '-g']
endif
is_instrumented = runtime_flags.length() > 0 or get_option('b_coverage')

configuration = configuration_data()
configuration.set_quoted('BIN_FOLDER', get_option('prefix') / get_option('bindir'))
configuration.set_quoted('INCLUDE_FOLDER', get_option('prefix') / get_option('includedir'))
configuration.set_quoted('LIBRARY_FOLDER', get_option('prefix') / get_option('libdir'))
configuration.set_quoted('DEFAULT_COMPILER', is_instrumented ? ' '.join(cc.cmd_array()) : 'cc')
configuration.set_quoted('RUNTIME_FLAGS', ' '.join(runtime_flags))
configuration.set_quoted('RUNTIME_LIBRARIES', ' '.join(runtime_libraries))
configuration.set_quoted('STATIC_LIBRARIES', ' '.join(static_libraries))
configuration.set_quoted('STAY_LOADED', stay_loaded)
configure_file(output: 'configuration.h', configuration: configuration)
