runtime_sources += files(
  'control.c', 'crash.c', 'exit_gate.c', 'frame.c', 'interrupt.c', 'launch.c', 'origin.c', 'worker.c',
  'hosts/children.c', 'hosts/debugger.c', 'hosts/keeper.c', 'hosts/keepers.c', 'hosts/local.c', 'hosts/login.c',
  'hosts/parent.c', 'hosts/spawn.c',
  'mpi/frames.c', 'mpi/job.c', 'mpi/launcher.c', 'mpi/own_mpi.c', 'mpi/plugin_loader.c', 'mpi/site.c', 'mpi/tether.c',
  'supervisor/blame.c', 'supervisor/losses.c', 'supervisor/output.c', 'supervisor/restart.c', 'supervisor/shutdown.c',
  'supervisor/startup.c', 'supervisor/supervisor.c',
)
