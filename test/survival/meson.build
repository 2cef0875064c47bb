pytest_files += ['survival/test_checkpoints.py', 'survival/test_losses.py']
