# How the shipped 3D networks were trained.
