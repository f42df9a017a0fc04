"""One target's rates."""
