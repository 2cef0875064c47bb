runtime_sources += files('cpus.c', 'host_list.c', 'layout.c', 'layout_print.c', 'layout_wire.c', 'map_names.c', 'map_parse.c',
                         'machine.c', 'map_text.c', 'nearest.c', 'options.c', 'placing.c', 'sizes.c')
