"""How many labelled steps about expectations are decided, and in how much CPU time."""

from benchmarks.integrals import print_reach

if __name__ == "__main__":
    print_reach({"Tuned to": ["expectations"], "Sealed": ["sealed.expectations"]})
