"""One module for each name in the catalog, from readings to tables and figures."""
