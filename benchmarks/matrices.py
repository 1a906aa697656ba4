"""How many labelled steps with matrices are decided, and in how much CPU time."""

from benchmarks.integrals import print_reach

if __name__ == "__main__":
    print_reach({"Tuned to": ["matrices", "matrix_models"], "Sealed": ["sealed.matrices"]})
