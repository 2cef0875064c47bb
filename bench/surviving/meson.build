executable('farm', capc_translate.process('farm.pc'), dependencies: caprt)
