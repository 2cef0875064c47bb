runtime_sources += files('cpu_time.c', 'incidents.c', 'record.c', 'transfer.c')
