runtime_sources += files('control.c', 'exit_gate.c', 'frame.c', 'interrupt.c', 'origin.c', 'output.c', 'spawn.c')
