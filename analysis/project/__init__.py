"""A report project on disk: making one, rendering it, and keeping its stored results true."""
