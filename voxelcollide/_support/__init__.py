"""What every layer may use: argument checks, errors, threads, files and the terminal."""
