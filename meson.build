project('cap', 'c',
  version: '2.0.0',
  meson_version: '>=0.61.0',
  default_options: ['c_std=c11', 'warning_level=2', 'optimization=2', 'debug=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DPROJECT_VERSION="@0@"'.format(meson.project_version()), language: 'c')
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: ['c', 'cpp'])
endif
threads = dependency('threads')
libm = cc.find_library('m')
jansson = dependency('jansson', required: false)

# objcopy and ar for the machine that the programs run on: the cross file's, or else the compiler's own.
binary_tools = []
foreach name : ['objcopy', 'ar']
  tool = find_program(name)
  if meson.is_cross_build() and tool.full_path() == find_program(name, native: true).full_path()
    tool = find_program(run_command(cc.cmd_array(), '-print-prog-name=' + name, check: true).stdout().strip())
  endif
  binary_tools += tool
endforeach

embed = find_program('scripts/embed')

# The runtime's threads outlive a dlclose, and point into the code and tables of whatever uses them.
stay_loaded = '-Wl,-z,nodelete'

# Each optional part enters itself here for the summary, built or not, with the Debian packages that it needs:
#   parts += {'cap-life': {'option': 'life', 'packages': {'zlib1g-dev': zlib} + picture_packages}}
parts = {}
picture_packages = {}
volume_packages = {}

subdir('libcap')
subdir('cli')
subdir('capc')

# A project that uses this one wants only the translator and the runtime.
if not meson.is_subproject()
  subdir('imaging')
  subdir('mandelbrot')
  subdir('life')
  subdir('haralick')
  subdir('examples')
  subdir('examples/slice-server')

  subdir('man')
  subdir('editors')

  list_areas = ['sh', '-c', 'cd "$0" && dirname */meson.build']
  subdir('bench')
  subdir('test')
endif

foreach name, part : parts
  missing = []
  foreach package, library : part['packages']
    missing += library.found() ? [] : [package]
  endforeach
  if part.has_key('option') and get_option(part['option']).disabled()
    summary(name, 'the option @0@ is disabled'.format(part['option']), section: 'Will not be built')
  elif missing.length() > 0
    summary(name, 'install ' + ' '.join(missing), section: 'Will not be built')
  else
    summary(name, true, bool_yn: true, section: 'Will be built')
  endif
endforeach
