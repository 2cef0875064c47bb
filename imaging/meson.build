# `pictures` needs libpng, libjpeg and ISA-L; `volumes` needs libnifti too. Each is not found if a library is missing.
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

if pictures.found() and libnifti.found() and cc.has_header('nifti2_io.h', args: nifti_include)
  volumes_library = static_library('volumes',
    'dicom.c', 'file_source.c', 'float_volume.c', 'nifti_reader.c', 'nifti_writer.c', 'raw.c', 'sections.c',
    'block_source.c', 'description.c', 'lattice.c', 'text_lines.c', 'mask.c', 'volume_options.c', 'volume_open.c', 'volume_read.c', 'voxels.c',
    c_args: nifti_include, dependencies: [pictures, libnifti, zlib, libm])
  volumes = declare_dependency(link_with: volumes_library, dependencies: pictures)
endif
