pytest_files += ['released/test_released.py']
