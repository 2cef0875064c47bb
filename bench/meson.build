# The programs that bench/run needs, beside the products themselves. A peer whose library is missing is left out.
if not get_option('bench').enabled()
  subdir_done()
endif

openmp = dependency('openmp', required: false)

foreach suite : run_command(list_areas, meson.current_source_dir(), check: true).stdout().split()
  subdir(suite)
endforeach
