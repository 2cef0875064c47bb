if pictures.found()
  test('imaging/pictures',
    executable('test_pictures', 'test_pictures.c', dependencies: pictures, include_directories: test_include),
    protocol: 'tap', suite: 'imaging')
endif

if volumes.found()
  test('imaging/boxes',
    executable('test_boxes', 'test_boxes.c', dependencies: [volumes, zlib], include_directories: test_include),
    protocol: 'tap', suite: 'imaging')
  executable('convert', 'convert.c', dependencies: volumes)
  pytest_files += ['imaging/test_volumes.py', 'imaging/test_sections.py', 'imaging/test_headers.py',
    'imaging/test_dicom.py']
  fuzzers += {'imaging/fuzz_volume.c': {'dependencies': volumes,
    'seeds': ['test/haralick/released/*.nii', 'docs/images/mandelbrot.jpg', 'docs/images/haralick.png']}}
endif
