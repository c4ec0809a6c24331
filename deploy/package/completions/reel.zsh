#compdef reel
local -a choices=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" reel)"})
compadd -a choices || _files
