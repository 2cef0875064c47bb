test('map/parser', executable('test_map_parser', 'test_parser.c', include_directories: test_include,
    dependencies: runtime_internals),
  protocol: 'tap', suite: 'map')
pytest_files += ['map/test_maps.py']
fuzzers += {'map/fuzz_map.c': {'dependencies': runtime_internals, 'seeds': ['test/map/*.cnf']}}
