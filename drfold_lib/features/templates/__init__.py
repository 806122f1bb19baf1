"""Known structures as templates: a library of them, and threading a target onto it."""
