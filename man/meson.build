install_man('capc.1', 'cap.cnf.5', 'cap.7')

foreach page, is_built : {'cap-lsp.1': jansson.found(), 'cap-mandelbrot.1': build_mandelbrot, 'cap-life.1': life_enabled,
                          'cap-haralick.1': haralick_enabled, 'cap-slice.1': has_slice}
  if is_built
    install_man(page)
  endif
endforeach
