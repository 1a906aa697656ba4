"""How many labelled inequalities and optima are decided, and in how much CPU time."""

from benchmarks.integrals import print_reach

if __name__ == "__main__":
    print_reach({"Tuned to": ["bounds", "compound_bounds"], "Sealed": ["sealed.bounds"]})
