pytest_files += ['executor/test_surroundings.py', 'executor/test_turns.py']
