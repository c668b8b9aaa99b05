"""How a column becomes concepts. The same rules serve files and databases, as they look only at distinct values."""
