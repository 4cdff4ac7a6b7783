"""What Triton programs import from `triton.tools`."""
