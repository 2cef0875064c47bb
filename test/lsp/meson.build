pytest_files += ['lsp/test_server.py', 'lsp/test_clients.py', 'lsp/test_gdb.py']
