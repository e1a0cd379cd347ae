"""The only wrapper of pylsl."""
