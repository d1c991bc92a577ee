"""Small parts that every other folder may use: errors, dopt's home, the error log, markers and display."""
