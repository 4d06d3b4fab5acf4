"""bicaps."""
