libcsv = cc.find_library('csv', has_headers: 'csv.h', required: false)
parts += {'cap-haralick': {'option': 'haralick',
                           'packages': {'libcsv-dev': libcsv, 'libjansson-dev': jansson} + volume_packages}}
haralick_enabled = get_option('haralick').require(volumes.found() and libcsv.found() and jansson.found(),
  error_message: 'cap-haralick needs libcsv, Jansson and the libraries of imaging/').allowed()
if not haralick_enabled
  subdir_done()
endif

# The kernels count on the vectoriser, and every CPU must give the same bits, so nothing is fused or reordered.
texture_arguments = ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math'] + cc.get_supported_arguments('-Wno-psabi')
texture_options = get_option('optimization') == '2' and get_option('b_sanitize') == 'none' ? ['optimization=3'] : []

# texture.c chooses among these at run time.
full_sweeps = []
foreach suffix : host_machine.cpu_family() == 'x86_64' ? ['', '_avx2'] : ['']
  foreach bits : ['16', '32']
    name = 'full_sweep_' + bits + suffix
    full_sweeps += static_library(name, 'texture/full.c', override_options: texture_options,
      c_args: texture_arguments + ['-DCOUNT_BITS=' + bits, '-DFULL_SWEEP=' + name] + (suffix == '' ? [] : ['-mavx2']))
  endforeach
endforeach

texture_library = static_library('texture',
  'texture/analysis.c', 'texture/band.c', 'texture/collector.c', 'texture/mcc.c', 'texture/quantise.c',
  'texture/single.c', 'texture/sparse.c', 'texture/sums.c', 'texture/texture.c', 'texture/whole.c',
  link_with: full_sweeps, c_args: texture_arguments, override_options: texture_options, dependencies: libm)

# All that knows nothing of CAP.
haralick_library = static_library('haralick',
  'boxes.c', 'help.c', 'options.c', 'plan.c',
  'study/case.c', 'study/case_list.c', 'study/labels.c', 'study/resample.c', 'study/table.c',
  'files/maps.c', 'files/unfinished.c', 'files/index.c', 'files/jpeg_series.c',
  'files/reader.c', 'files/results.c', 'files/settings_file.c', 'files/storage.c', 'files/unstitched.c',
  link_with: texture_library, dependencies: [volumes, libm, jansson, libcsv, zlib])
haralick_plain = declare_dependency(link_with: haralick_library, include_directories: '.',
  dependencies: [volumes, libm, jansson])

executable('cap-haralick', capc_translate.process('haralick.pc', 'routing.pc', 'run.pc', 'study.pc'), 'main.c',
  dependencies: [caprt, haralick_plain], install: true)
install_subdir('maps', install_dir: get_option('datadir') / 'cap' / 'haralick')
