function __reel_choices
    COMP_LINE=(commandline --cut-at-cursor --current-process) reel
end
complete --command reel --condition 'count (__reel_choices) >/dev/null' --no-files --arguments '(__reel_choices)'
