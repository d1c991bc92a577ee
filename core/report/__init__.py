"""All spending, from the hosts' logs and dopt's own store, by way of an index that is kept up to date."""
