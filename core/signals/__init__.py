"""What a heavy user watches: cache misses, plan limits, signs of harm, the trial, and the alerts that follow."""
