report_page = custom_target(input: ['page/report.html', 'page/report.css', 'page/common.js', 'page/timeline.js',
                                    'page/pointing.js', 'page/report.js', 'page/predictions.js'],
  output: 'page_files.c', command: [embed, 'report_files', '@INPUT@'], capture: true)

runtime_sources += [report_page] + files('analysis.c', 'arrays.c', 'gather.c', 'graph.c', 'mishaps.c', 'page.c',
                                         'placement.c', 'replay.c', 'report.c', 'stats.c', 'text.c', 'timeline.c',
                                         'trace.c', 'verdict.c')
