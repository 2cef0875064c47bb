parts += {'cap-mandelbrot': {'option': 'mandelbrot', 'packages': picture_packages}}
build_mandelbrot = get_option('mandelbrot').require(pictures.found(),
  error_message: 'cap-mandelbrot needs libpng and libjpeg').allowed()
if not build_mandelbrot
  subdir_done()
endif

# Fusing a multiplication with an addition would change pixels. The other flags let the shading be vectorised.
mandelbrot_library = static_library('mandelbrot',
  'canvas.c', 'orbit_avx2.c', 'orbit_portable.c', 'orbit_scalar.c', 'shade.c', 'strips.c',
  c_args: ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', '-ftree-vectorize'],
  dependencies: [pictures, libm])
mandelbrot_kernels = declare_dependency(include_directories: '.', link_with: mandelbrot_library,
  dependencies: [pictures, libm])

executable('cap-mandelbrot', capc_translate.process('mandelbrot.pc'), 'main.c',
  dependencies: [caprt, mandelbrot_kernels], install: true)
