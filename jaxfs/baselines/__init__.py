"""The comparison methods of the four papers."""
