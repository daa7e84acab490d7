"""One scorer for each benchmark. All are pure: rows in, a Result out."""
