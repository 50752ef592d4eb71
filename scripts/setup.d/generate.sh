# The solver.
debian z3
