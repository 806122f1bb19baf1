cores: 1
# The default solver costs more than it saves on jobs of one core each.
scheduler: greedy
keep-going: true
