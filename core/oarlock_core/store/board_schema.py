"""The board's tables."""

BOARD = "SELECT 1"
