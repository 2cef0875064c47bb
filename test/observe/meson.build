test('observe/verdict', executable('test_verdict', 'test_verdict.c', include_directories: test_include,
    dependencies: runtime_internals),
  protocol: 'tap', suite: 'observe')
pytest_files += ['observe/test_observe.py', 'observe/test_constructs.py', 'observe/test_headline.py',
                 'observe/test_page.py']
