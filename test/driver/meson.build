pytest_files += ['driver/test_driver.py', 'driver/test_like_cc.py']
