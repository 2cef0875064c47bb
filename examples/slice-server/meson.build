slice_feature = get_option('slice')
microhttpd = dependency('libmicrohttpd', version: '>=0.9.73', required: slice_feature)
parts += {'cap-slice': {'option': 'slice',
                        'packages': {'libmicrohttpd-dev': microhttpd, 'libjansson-dev': jansson} + volume_packages}}
has_slice = microhttpd.found() and jansson.found() and volumes.found()
if not has_slice
  assert(not slice_feature.enabled(), 'cap-slice needs Jansson and the libraries of imaging/')
  subdir_done()
endif

# Everything that knows neither CAP nor HTTP.
slice_kernels = declare_dependency(
  link_with: static_library('slice-kernels',
    'cut/avx2.c', 'cut/blend.c', 'cut/colours.c', 'cut/errand.c', 'cut/plane.c',
    'cut/portable.c', 'cut/resample.c',
    'store/affine.c', 'store/beam.c', 'store/cache.c', 'store/census.c', 'store/disk.c',
    'store/import.c', 'store/layout.c',
    'store/manifest.c', 'store/phantom.c', 'store/source.c', 'store/spool.c', 'store/stripe.c', 'store/tiler.c',
    'scene.c', 'view.c',
    c_args: '-ftree-vectorize',
    dependencies: [volumes, isal, libm]),
  include_directories: '.',
  dependencies: [volumes, libm])

page_files = []
foreach name : ['index.html', 'style.css', 'icon.svg', 'address.js', 'contrast.js', 'controls.js', 'dom.js',
                'gestures.js', 'keys.js', 'latest.js', 'layers.js', 'locator.js', 'main.js', 'pane.js', 'readouts.js',
                'surface.js', 'vector.js', 'view.js', 'viewer.js', 'volume.js']
  page_files += 'web/page' / name
endforeach
page = custom_target(input: page_files, output: 'page.c', command: [embed, 'page_files', '@INPUT@'], capture: true)

cap_slice = executable('cap-slice', capc_translate.process('importer.pc', 'schedule.pc'), page,
  'main.c', 'opening.c', 'web/budget.c', 'web/facts.c', 'web/server.c', 'web/site.c', 'web/slices.c',
  dependencies: [caprt, slice_kernels, microhttpd, jansson, threads], install: true)
