foreach name : ['loops', 'gradients']
  executable(name, capc_translate.process(name + '.pc'), c_args: vectorising, dependencies: caprt)
  openmp_peers += {name: files(name + '_openmp.c')}
endforeach
