driver_sources = files('main.c', 'options.c', 'build.c', 'dependencies.c', 'link_errors.c', 'toolchain.c')

runtime_libraries = []
foreach library : [libuv, dependency('libsodium')]
  folder = library.get_variable(pkgconfig: 'libdir', default_value: '/usr/lib')
  if not folder.startswith('/usr/lib')
    runtime_libraries += ['-L' + folder, '-Wl,-rpath,' + folder]
  endif
endforeach

# A runtime built with sanitizers or coverage links only with the same compiler and flags.
runtime_flags = []
if get_option('b_sanitize') != 'none'
  runtime_flags += ['-fsanitize=' + get_option('b_sanitize'), '-fno-omit-frame-pointer', '-g']
endif
if get_option('b_coverage')
  runtime_libraries += '--coverage'
endif
is_instrumented = runtime_flags.length() > 0 or get_option('b_coverage')

configuration = configuration_data()
configuration.set_quoted('BIN_FOLDER', get_option('prefix') / get_option('bindir'))
configuration.set_quoted('INCLUDE_FOLDER', get_option('prefix') / get_option('includedir'))
configuration.set_quoted('LIBRARY_FOLDER', get_option('prefix') / get_option('libdir'))
configuration.set_quoted('DEFAULT_COMPILER', is_instrumented ? ' '.join(cc.cmd_array()) : 'cc')
configuration.set_quoted('RUNTIME_FLAGS', ' '.join(runtime_flags))
configuration.set_quoted('RUNTIME_LIBRARIES', ' '.join(runtime_libraries + ['-luv -lsodium -pthread -ldl -lm']))
configure_file(output: 'configuration.h', configuration: configuration)
