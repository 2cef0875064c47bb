foreach name : ['errors', 'plain_c', 'graph', 'mutations', 'globals', 'c23', 'slips', 'vectors']
  pytest_files += ['capc/test_@0@.py'.format(name)]
endforeach
fuzzers += {'capc/fuzz_translate.c': {'dependencies': translator,
  'seeds': ['test/capc/errors/*.pc', 'test/language/run/*.pc', 'examples/*.pc']}}
