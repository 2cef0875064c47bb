executable('exchange', 'exchange.c', include_directories: test_include, dependencies: runtime_internals)
executable('comeback', 'comeback.c', dependencies: runtime_internals)
executable('hasty_exit', 'hasty_exit.c', dependencies: runtime_internals, link_args: '-Wl,--wrap=pthread_create')
executable('resume', capc_translate.process('resume.pc'), dependencies: caprt)
executable('subject', capc_translate.process('subject.pc'), 'deeds.c', dependencies: caprt)

shared_module('tamper', 'tamper.c', override_options: 'b_sanitize=none')

foreach name : ['local', 'faults', 'comeback', 'strangers', 'remote_shell', 'hosts', 'mpi', 'slurm',
                'sending', 'options', 'encryption', 'arm64']
  pytest_files += ['cluster/test_' + name + '.py']
endforeach

fuzzers += {'cluster/fuzz_links.c': {'dependencies': runtime_internals, 'seeds': []}}
