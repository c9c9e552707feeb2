"""What a good consultant would notice. `of_spec` needs no data; `rules` read a study."""
