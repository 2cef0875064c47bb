foreach name : ['errors', 'plain_c', 'graph', 'mutations', 'globals', 'c23', 'slips']
  pytest_files += ['capc/test_@0@.py'.format(name)]
endforeach
