"""pi. dopt reads its logs."""
