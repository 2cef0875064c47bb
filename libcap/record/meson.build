runtime_sources += files('cpu_time.c', 'record.c', 'transfer.c')
