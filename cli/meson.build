# What the programs share: arguments, messages, the progress bar and safe output files.
cli_library = static_library('cli',
  'arguments.c', 'durable.c', 'file_io.c', 'leftovers.c', 'output.c', 'parse.c', 'problem.c', 'progress.c',
  'temporary.c', 'text.c',
  dependencies: threads)
cli = declare_dependency(include_directories: '.', link_with: cli_library, dependencies: threads)
