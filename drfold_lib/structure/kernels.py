"""How the small functions that Numba kernels call are compiled."""

from numba import njit

#: A function that a kernel calls is optimised once alone and once within the kernel. The process
#: that compiles runs the first copy, and later ones the second. Only strict arithmetic makes them
#: round alike, so fast arithmetic is for kernels that Python calls, and for code inlined in them.
strict = njit(cache=True, fastmath=False, error_model="numpy")
