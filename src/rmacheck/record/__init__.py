"""Records how an application uses one-sided calls, and turns that recording into cases."""
