runtime_sources += files(
  'crash.c', 'launch.c', 'worker.c',
  'hosts/children.c', 'hosts/debugger.c', 'hosts/keeper.c', 'hosts/keepers.c', 'hosts/local.c', 'hosts/login.c',
  'hosts/parent.c',
  'mpi/frames.c', 'mpi/job.c', 'mpi/launcher.c', 'mpi/output.c', 'mpi/own_mpi.c', 'mpi/plugin_loader.c', 'mpi/site.c',
  'mpi/tether.c',
  'supervisor/blame.c', 'supervisor/losses.c', 'supervisor/restart.c', 'supervisor/shutdown.c', 'supervisor/startup.c',
  'supervisor/supervisor.c',
)
