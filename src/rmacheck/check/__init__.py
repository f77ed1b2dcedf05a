"""Turns buffers and histories into problems, and problems into verdicts."""
