"""The tabs, one to a file. Each owns its loading, keys, sort, filter, export and footer."""
