"""Programs that nobody wrote: generating, steering and shrinking them."""
