# The programs of docs/tutorial.md. They are not installed.

if get_option('examples').allowed()
  foreach name : ['loop', 'hello', 'farm', 'pipeline', 'reduction', 'search', 'heat', 'where', 'race', 'survey',
                  'mandelbrot', 'balance', 'integral', 'sort']
    # A fused multiply-add would change the pixels of the paper's picture.
    executable(name, capc_translate.process(name + '.pc'), c_args: '-ffp-contract=off', dependencies: [caprt, libm])
  endforeach

  example_zlib = dependency('zlib', required: get_option('examples'))
  if example_zlib.found()
    executable('gzip', capc_translate.process('gzip.pc'), dependencies: [caprt, example_zlib])
  endif
endif
