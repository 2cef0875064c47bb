foreach name : ['errors', 'plain_c', 'graph', 'mutations']
  pytest_files += ['capc/test_@0@.py'.format(name)]
endforeach
