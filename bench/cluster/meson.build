executable('growth', capc_translate.process('growth.pc'), dependencies: caprt)
