runtime_sources += files(
  'control_loop.c',
  'hosts.c',
  'inbox.c',
  'mpi/links.c',
  'mpi/transfer.c',
  'outbox.c',
  'shared_memory.c',
  'tcp/dial.c',
  'tcp/endpoint.c',
  'tcp/handshake.c',
  'tcp/listen.c',
  'tcp/mesh.c',
  'tcp/tcp.c',
  'traffic.c',
)

# Programs link the runtime statically, so the runtime itself has to know where the plug-in is.
mpi_places = configuration_data()
mpi_places.set_quoted('PLUGIN_FILE', 'libcaprt-mpi.so')
mpi_places.set_quoted('PLUGIN_INSTALL_FOLDER', get_option('prefix') / get_option('libdir'))
mpi_places.set_quoted('PLUGIN_BUILD_FOLDER', meson.current_build_dir())
configure_file(output: 'mpi_places.h', configuration: mpi_places)

mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
if mpi.found()
  shared_module('caprt-mpi', 'mpi/plugin.c', dependencies: mpi, gnu_symbol_visibility: 'hidden', install: true)
endif
