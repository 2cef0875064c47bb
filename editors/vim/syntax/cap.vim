" Vim syntax for CAP: C, and CAP's words only where they stand in a construct, since none is reserved.
if exists('b:current_syntax')
  finish
endif

" A token or process looks like a brace in the wrong place to C's error checks.
let s:c_settings = !exists('g:c_no_curly_error')
if s:c_settings
  let g:c_no_curly_error = 1
endif
runtime! syntax/c.vim
if s:c_settings
  unlet g:c_no_curly_error
endif

syntax match capStructure '\<\%(token\|process\)\ze\s\+\h\w*\_s*{'
syntax match capStructure '\<\%(subprocesses\|variables\|operations\)\ze\s*:'
syntax match capStructure '\<on_\%(start\|stop\|restart\)\ze\s*:\_s*{'
syntax match capStructure '\<\%(leaf\s\+\)\=operation\ze\s\+\h\w*\s*::'
syntax match capStructure '\<shared\%(\s\+m\%(in\|ax\)\)\=\ze\s\+\h\w*[ *]\+\h'
syntax match capDirection '\<\%(in\|out\)\ze\s\+\%(const\s\+\)\=\h\w*\s*\*'
syntax match capDirection '\<\%(in\|out\|inout\)\ze\s\+(\h\w*\s\+\h'
syntax match capDirection '\<reduce\ze\s*(\s*\%([-+*&|^]\+\|min\|max\)\s*:'
syntax match capConstruct '\<parallel\ze\s\+\%(for\>\|while\>\|(\)'
syntax match capConstruct '\<indexed\ze\s*(\h[A-Za-z0-9_ ]*\s\h\w*\s*='
syntax match capConstruct '\<\%(ordered\|reduce\)\ze\s\+\%(ordered\|reduce\|retry\|team\|flow_control\|indexed\|parallel\|allreduce\)\>'
syntax match capConstruct '\<\%(retry\|team\)\ze\s\+(.*)\s*\%($\|\%(ordered\|reduce\|retry\|team\|flow_control\|indexed\|parallel\|allreduce\)\>\)'
syntax match capConstruct '\<\%(flow_control\ze\s*(\|\%(ifelse\|allreduce\)\ze\s\+[(a]\)'
syntax match capConstruct '\<exchange\ze\s*(\s*\%($\|(from\>\|indexed\>\)'
syntax match capConstruct '(\@1<=from\ze\s\+[A-Za-z0-9_(]'
syntax match capConstruct '\%(\<\%(if\|ifelse\|while\) \)\@7<=\%(any\|all\)\ze\s*('
syntax match capConstruct '\%([A-Za-z0-9_)] \)\@2<=on\ze \h'
syntax match capConstruct '\%(\w \)\@2<!\<\%(caller\|here\|member\)\ze,\s*\%(void\>\|\h\w*\s\+\h\w*[()]\)'
syntax match capConstruct '\<member\ze\.\u'
syntax match capConstruct '\%([)] (\|>-> \)\@4<=drop\ze)'
syntax match capConstruct '\<every\ze\s\+([^)]*)\_s*{'
syntax match capConstruct '>->'
syntax match capBuiltin '\<cap_\w\+'
syntax keyword capBuiltin self thisTokenP

" C would take `operations:` and the `Type:` of `Type::Name` for labels.
syntax clear cUserCont

syntax cluster capExpression contains=cComment,cCommentL,cString,cCharacter,cNumbers,cType,cConstant,cOperator,capBuiltin
syntax region capCall matchgroup=capStatement start='\<call\ze\s\+\h\w*\s*\.' matchgroup=NONE end='\ze\%(;\|\<else\>\|\<every\s*(\)'
      \ contains=@capExpression,capCallDirection
syntax match capCallDirection contained '\%([.>]\|\<\%(in\|out\)\s\+\)\@8<!\<\%(in\|out\)\ze\_s'
syntax cluster cParenGroup add=capCallDirection,capStructure,capCall
syntax cluster cPreProcGroup add=capConstruct,capCallDirection,capCall
syntax cluster cMultiGroup add=capCallDirection
syntax sync minlines=100

highlight default link capStructure Structure
highlight default link capDirection Keyword
highlight default link capCallDirection Keyword
highlight default link capStatement Statement
highlight default link capConstruct Statement
highlight default link capBuiltin Function

let b:current_syntax = 'cap'
