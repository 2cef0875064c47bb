pytest_files += ['constructs/test_corners.py', 'constructs/test_loops.py', 'constructs/test_teams.py',
                 'constructs/test_values.py']
