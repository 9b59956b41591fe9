"""The native window: it starts the core, relays its frames and offers host services."""
