runtime_sources += files(
  'control_loop.c', 'doorbell.c', 'hosts.c', 'inbox.c', 'links.c', 'outbox.c', 'traffic.c',
  'mpi/links.c', 'mpi/transfer.c',
  'shared/ring.c', 'shared/segment.c',
  'tcp/connection.c', 'tcp/dial.c', 'tcp/endpoint.c', 'tcp/handshake.c', 'tcp/listen.c', 'tcp/mesh.c', 'tcp/tcp.c',
  'tcp/tls.c',
)

# Only its headers: a run on several hosts loads the library, and no other pays for it.
assert(cc.has_header_symbol('gnutls/gnutls.h', 'GNUTLS_TLS1_3'), 'GnuTLS 3.6.5 or later is needed: install libgnutls28-dev')

plugin_source_folder = get_option('datadir') / 'cap' / 'mpi'
install_data('mpi/plugin.c', 'mpi/plugin.h', install_dir: plugin_source_folder)

# Programs link the runtime statically, so the runtime itself has to know where the plug-ins are.
mpi_places = configuration_data()
mpi_places.set_quoted('PLUGIN_INSTALL_FOLDER', get_option('prefix') / get_option('libdir'))
mpi_places.set_quoted('PLUGIN_BUILD_FOLDER', meson.current_build_dir())
mpi_places.set_quoted('PLUGIN_SOURCE', get_option('prefix') / plugin_source_folder / 'plugin.c')
configure_file(output: 'mpi_places.h', configuration: mpi_places)

wants_mpi = get_option('mpi').disabled() ? get_option('mpi') : false
mpis = {
  'openmpi': dependency('ompi-c', required: wants_mpi, include_type: 'system'),
  'mpich': dependency('mpich', required: wants_mpi, include_type: 'system'),
}
if not mpis['openmpi'].found() and not mpis['mpich'].found()
  mpis += {'mpi': dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')}
endif
foreach name, mpi : mpis
  if mpi.found()
    shared_module('caprt-' + name, 'mpi/plugin.c', dependencies: mpi, gnu_symbol_visibility: 'hidden', install: true)
  endif
endforeach
parts += {
  'the plug-in for Open MPI': {'option': 'mpi', 'packages': {'libopenmpi-dev': mpis['openmpi']}},
  'the plug-in for MPICH': {'option': 'mpi', 'packages': {'libmpich-dev': mpis['mpich']}},
}
