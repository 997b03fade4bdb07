"""The soak of cargo: items, crates, walkers, arrows and their children, among machines and aboard vehicles."""
