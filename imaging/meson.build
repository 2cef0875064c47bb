# `pictures` needs libpng, libjpeg and ISA-L; `volumes` needs `volume_packages` too.
# Each is not found if a library is missing.
pictures = dependency('', required: false)
volumes = dependency('', required: false)

libpng = dependency('libpng', required: false)
libjpeg = dependency('libjpeg', required: false)
zlib = dependency('zlib', required: false)
isal = dependency('libisal', required: false)
picture_packages = {'libpng-dev': libpng, 'libjpeg-dev': libjpeg, 'zlib1g-dev': zlib, 'libisal-dev': isal}

if libpng.found() and libjpeg.found() and zlib.found() and isal.found()
  pictures_library = static_library('pictures',
    'jpeg_decoder.c', 'jpeg_encoder.c', 'jpeg_strips.c', 'picture_reader.c', 'picture_writer.c', 'png_decoder.c',
    'png_encoder.c', 'png_strips.c', 'pnm_encoder.c',
    c_args: '-ftree-vectorize', dependencies: [cli, libpng, libjpeg, zlib, isal])
  pictures = declare_dependency(include_directories: '.', link_with: pictures_library, dependencies: cli)
endif

# libnifti has no pkg-config file, and its headers include each other by bare name.
libnifti = cc.find_library('nifti2', required: false)
nifti_include = []
foreach folder : ['/usr/include/nifti', '/usr/local/include/nifti', get_option('prefix') / 'include/nifti']
  if import('fs').is_file(folder / 'nifti2_io.h')
    nifti_include = ['-isystem', folder]
  endif
endforeach

# DCMTK is C++, and its pkg-config file names all of its 27 libraries.
dcmtk = []
if add_languages('cpp', required: false, native: false)
  foreach name : ['dcmjpeg', 'dcmjpls', 'dcmimage', 'dcmimgle', 'dcmdata', 'oflog', 'ofstd']
    dcmtk += cc.find_library(name, required: false)
  endforeach
endif

volume_packages = {
  'libnifti2-dev': cc.has_header('nifti2_io.h', args: nifti_include) ? libnifti : volumes,
  'g++': dcmtk.length() > 0 ? threads : volumes,
  'libdcmtk-dev': cc.find_library('dcmdata', required: false),
  'libopenjp2-7-dev': dependency('libopenjp2', required: false, include_type: 'system'),
  'libteem-dev': cc.find_library('teem', has_headers: 'teem/nrrd.h', required: false),
  'libtiff-dev': dependency('libtiff-4', version: '>=4.5', required: false),
  'libexif-dev': dependency('libexif', required: false),
}
volume_libraries = [pictures, zlib, libm, dcmtk]
has_volume_libraries = pictures.found()
foreach package, library : volume_packages
  volume_libraries += library
  has_volume_libraries = has_volume_libraries and library.found()
endforeach
volume_packages += picture_packages

if has_volume_libraries
  volumes_library = static_library('volumes',
    'block_source.c', 'colours.c', 'description.c', 'dicom.c', 'dicom_file.cpp', 'dicom_list.c', 'dicom_series.c',
    'file_source.c', 'float_volume.c', 'geometry.c', 'jpeg_2000.c', 'lattice.c', 'mask.c', 'metaimage.c',
    'nifti_reader.c', 'nifti_writer.c', 'nrrd.c', 'raw.c', 'section.c', 'section_names.c', 'sections.c', 'text_lines.c',
    'tiff_pages.c', 'tiff_section.c', 'volume_open.c', 'volume_options.c', 'volume_read.c', 'voxels.c',
    c_args: nifti_include, cpp_args: '-std=c++17', dependencies: volume_libraries)
  volumes = declare_dependency(link_with: volumes_library, dependencies: pictures)
endif
