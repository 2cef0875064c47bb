scanner = custom_target(input: 'scan/scan.l', output: 'scan.c',
  command: [find_program('flex'), '-o', '@OUTPUT@', '@INPUT@'])
grammar = custom_target(input: 'parse/parse.y', output: ['parse.c', 'parse.h'],
  command: [find_program('bison', version: '>=3.6'), '-Wall', '--defines=@OUTPUT1@', '-o', '@OUTPUT0@', '@INPUT@'])

# The passes, from a source's text to diagnostics, C or DOT. They keep all their state in a `struct unit`.
translator_library = static_library('translator', scanner, grammar,
  '../libcap/map/nearest.c',
  'base/memory.c', 'base/names.c', 'base/files.c', 'base/source.c', 'base/unit.c', 'base/diagnostics.c',
  'scan/scanner.c', 'scan/directives.c', 'scan/brackets.c',
  'parse/find.c', 'parse/extents.c', 'parse/file_scope.c', 'parse/feed.c', 'parse/keywords.c', 'parse/shared.c',
  'parse/c_declarations.c', 'parse/c_statements.c', 'parse/syntax_errors.c', 'parse/habits.c', 'parse/openmp.c',
  'check/resolve.c', 'check/resolve_paths.c', 'check/check.c', 'check/data.c', 'check/paths.c', 'check/schedule.c',
  'check/constructs.c', 'check/teams.c', 'check/headers.c', 'check/expressions.c', 'check/helpers.c',
  'check/parallel_for.c', 'check/clauses.c', 'check/jumps.c', 'check/locals.c', 'check/access.c', 'check/reach.c',
  'check/shared.c', 'check/globals.c',
  'emit/emitter.c', 'emit/source.c', 'emit/declarations.c', 'emit/operations.c', 'emit/schedule.c',
  'emit/functions.c', 'emit/constructs.c', 'emit/loops.c', 'emit/loop_bodies.c', 'emit/shared.c',
  'emit/statements.c', 'emit/graph.c',
  dependencies: cli)
translator = declare_dependency(link_with: translator_library, include_directories: '.', dependencies: cli)

subdir('driver')

# Tells the capc beside it that it is in a build tree, and where the headers are.
configure_file(output: 'runtime-headers.txt', capture: true,
  command: ['echo', meson.project_source_root() / 'libcap' / 'include'])

driver = static_library('driver', driver_sources, dependencies: translator)
capc = executable('capc', 'driver/main.c', link_with: driver, dependencies: translator, install: true)
meson.override_find_program('capc', capc)

if not meson.is_subproject()
  parts += {'cap-lsp': {'packages': {'libjansson-dev': jansson}}}
  if jansson.found()
    executable('cap-lsp', 'lsp/main.c', 'lsp/protocol.c', 'lsp/places.c', 'lsp/documents.c', 'lsp/messages.c',
      'lsp/compiler.c', 'lsp/symbols.c', 'lsp/built_ins.c', 'lsp/features.c', 'lsp/outline.c',
      link_with: driver, dependencies: [translator, jansson], install: true)
  endif
endif

# executable('x', capc_translate.process('x.pc'), dependencies: caprt). Folders of .ph headers go in extra_args.
capc_translate = generator(capc, output: '@PLAINNAME@.c', depfile: '@PLAINNAME@.d',
  arguments: ['--emit-c', '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@', '@EXTRA_ARGS@'])
