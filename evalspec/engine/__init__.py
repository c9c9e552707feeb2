"""The row work: from a spec's tables to scored rows, and from those to sums. All of it is SQL."""
