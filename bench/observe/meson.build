executable('subject', capc_translate.process('subject.pc'), dependencies: caprt)
executable('wire', 'wire.c')
