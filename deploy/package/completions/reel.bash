# Given COMP_LINE, reel prints the choices. Where it has none, file names are offered.
complete -o default -C reel reel
