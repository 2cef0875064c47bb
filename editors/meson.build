install_subdir('vim', install_dir: get_option('datadir') / 'vim' / 'vimfiles', strip_directory: true)

install_data('cap-gdb.py', install_dir: get_option('datadir') / 'cap')

# VS Code installs a zip file that holds a folder named `extension`.
custom_target(output: 'cap.vsix',
  command: [find_program('python3'), '-m', 'zipfile', '-c', '@OUTPUT@', meson.current_source_dir() / 'vscode/extension'],
  depend_files: files('vscode/extension/package.json', 'vscode/extension/language-configuration.json',
                      'vscode/extension/extension.js', 'vscode/extension/connection.js',
                      'vscode/extension/cap.tmLanguage.json', 'vscode/extension/capmap.tmLanguage.json'),
  install: true, install_dir: get_option('datadir') / 'cap')
